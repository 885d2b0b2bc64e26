#include "ui/widgets/parts.h"

#include "ui/widgets/format.h"

#include <QAbstractItemView>
#include <QAction>
#include <QPainter>
#include <QStyle>
#include <QStyledItemDelegate>
#include <QWheelEvent>

namespace headgate::ui {

Line::Line(const char* role, const QString& content) {
    setTextFormat(Qt::PlainText);
    setText(content);
    setProperty("role", role);
}

void Line::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.setPen(palette().color(foregroundRole()));
    painter.drawText(contentsRect(), static_cast<int>(alignment()) | Qt::TextSingleLine,
                     fontMetrics().elidedText(text(), Qt::ElideRight, contentsRect().width() + 1));
}

void Line::setFigure(const QString& rounded, const QString& exact) {
    setText(rounded);
    rounded_ = rounded;
    exact_ = exact;
}

bool Line::event(QEvent* event) {
    if (event->type() == QEvent::ToolTip) {
        const QString uncut = sizeHint().width() > width() ? text() : QString();
        setToolTip(Format::toolTip(text() == rounded_ && !exact_.isEmpty() ? exact_ : uncut));
    }
    return QLabel::event(event);
}

QLabel* paragraph(const char* role, const QString& content) {
    auto* label = new QLabel;
    label->setTextFormat(Qt::PlainText);
    label->setText(content);
    label->setWordWrap(true);
    label->setMinimumWidth(1); // One long word must not widen the page.
    label->setTextInteractionFlags(Qt::TextSelectableByMouse);
    label->setProperty("role", role);
    return label;
}

ProblemLabel::ProblemLabel() {
    setObjectName("problem");
    setTextFormat(Qt::PlainText);
    setWordWrap(true);
    setMinimumWidth(1);
    setTextInteractionFlags(Qt::TextSelectableByMouse);
    setTone(this, Tone::Over);
    hide();
}

void ProblemLabel::report(const QString& problem) {
    setText(problem);
    setVisible(!problem.isEmpty());
}

void setCaption(QPushButton* target, const QString& caption) {
    target->setText(QString(caption).replace('&', "&&")); // A lone one would mark a shortcut.
    target->setAccessibleName(caption);
}

QPushButton* button(const QString& caption, QAction* command, const char* role) {
    QPushButton* made = button(caption, role);
    made->setIcon(command->icon());
    made->setEnabled(command->isEnabled());
    QObject::connect(made, &QPushButton::clicked, command, &QAction::trigger);
    QObject::connect(command, &QAction::enabledChanged, made, &QWidget::setEnabled);
    return made;
}

QPushButton* button(const QString& caption, const char* role) {
    auto* made = new QPushButton;
    made->setProperty("role", role);
    setCaption(made, caption);
    made->setIconSize({19, 16});
    made->setAutoDefault(false);
    made->setFocusPolicy(Qt::TabFocus);
    made->setCursor(Qt::PointingHandCursor);
    return made;
}

QPushButton* iconButton(Icon glyph, const QString& name) {
    QPushButton* made = withIcon(button({}, "quiet"), glyph);
    made->setIconSize({16, 16});
    made->setAccessibleName(name);
    made->setToolTip(Format::toolTip(name));
    return made;
}

QPushButton* withIcon(QPushButton* target, Icon glyph) {
    const bool isPrimary = target->property("role") == "primary";
    target->setIcon(icon(glyph, isPrimary ? &Theme::card : &Theme::dim));
    return target;
}

QAction* withIcon(QAction* command, Icon glyph) {
    command->setIcon(icon(glyph));
    return command;
}

QPushButton* destructive(QPushButton* target) {
    setTone(target, Tone::Over);
    return target;
}

QLineEdit* lineEdit(const QString& accessibleName, const QString& placeholder) {
    auto* edit = new QLineEdit;
    edit->setAccessibleName(accessibleName);
    edit->setPlaceholderText(placeholder);
    return edit;
}

QComboBox* comboBox(const QString& accessibleName, const QStringList& items) {
    /// Scrolling a form must not change the values that pass under the pointer.
    struct SteadyBox : QComboBox {
        void wheelEvent(QWheelEvent* event) override { event->ignore(); }
    };
    auto* box = new SteadyBox;
    box->setAccessibleName(accessibleName);
    box->setFocusPolicy(Qt::StrongFocus);
    box->setItemDelegate(new QStyledItemDelegate(box));
    box->setInsertPolicy(QComboBox::NoInsert);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(4);
    box->view()->setMinimumWidth(150);
    box->addItems(items);
    return box;
}

QFrame* frame(const char* role) {
    auto* made = new QFrame;
    made->setProperty("role", role);
    return made;
}

QHBoxLayout* row(std::initializer_list<QWidget*> widgets, int spacing) {
    auto* layout = new QHBoxLayout;
    layout->setContentsMargins({});
    layout->setSpacing(spacing);
    for (QWidget* widget : widgets) {
        if (widget == nullptr) {
            layout->addStretch(1);
        } else {
            layout->addWidget(widget);
        }
    }
    return layout;
}

QVBoxLayout* captioned(QWidget* field) {
    auto* layout = new QVBoxLayout;
    layout->setSpacing(4);
    layout->addWidget(new Line("note", field->accessibleName()));
    layout->addWidget(field);
    return layout;
}

QVBoxLayout* column(QWidget* parent, int margin, int spacing) {
    auto* layout = new QVBoxLayout(parent);
    layout->setContentsMargins(margin, margin, margin, margin);
    layout->setSpacing(spacing);
    return layout;
}

QVBoxLayout* scrollingColumn(QScrollArea* area, int spacing) {
    auto* content = new QWidget;
    content->setObjectName("scrolled");
    QVBoxLayout* layout = column(content, 0, spacing);
    layout->setContentsMargins(0, 0, 4, 0); // Keeps clear of the scroll bar.
    area->setWidget(content);
    area->setWidgetResizable(true);
    area->setFocusPolicy(Qt::NoFocus);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    return layout;
}

void clear(QLayout* layout) {
    while (const std::unique_ptr<QLayoutItem> item{layout->takeAt(0)}) {
        if (QWidget* widget = item->widget()) {
            widget->hide();
            widget->deleteLater(); // It may be the sender of the signal that is being handled.
        } else if (item->layout() != nullptr) {
            clear(item->layout());
        }
    }
}

void setItems(QComboBox* box, const QStringList& items) {
    QStringList shown;
    for (int index = 0; index < box->count(); ++index) {
        shown.append(box->itemText(index));
    }
    if (shown != items && !box->view()->isVisible()) {
        const QSignalBlocker quiet(box);
        const QString current = box->currentText();
        box->clear();
        box->addItems(items);
        if (!shown.isEmpty()) {
            box->setCurrentText(current);
        }
    }
}

void setTone(QWidget* widget, Tone tone) {
    constexpr std::array<const char*, 4> names{"", "good", "near", "over"};
    const QString name = names.at(static_cast<std::size_t>(tone));
    if (widget->property("tone").toString() != name) {
        widget->setProperty("tone", name);
        widget->style()->unpolish(widget);
        widget->style()->polish(widget);
        widget->update();
    }
}

} // namespace headgate::ui
