#include "ui/routing/ordered_list.h"

#include "ui/widgets/format.h"

#include <QDropEvent>
#include <QListWidget>
#include <QPainter>
#include <QShortcut>
#include <QStyledItemDelegate>

namespace headgate::ui {
namespace {

constexpr int rowHeight = 30;

class DraggableList : public QListWidget {
public:
    std::function<void(int from, int to)> onDrop;

protected:
    void dropEvent(QDropEvent* event) override {
        const int gap = std::clamp((event->position().toPoint().y() + rowHeight / 2) / rowHeight, 0, count());
        const int from = currentRow();
        event->setDropAction(Qt::IgnoreAction); // Or Qt would remove the dragged item itself.
        event->accept();
        setState(NoState);
        QMetaObject::invokeMethod(
            this, [this, from, gap] { onDrop(from, gap > from ? gap - 1 : gap); }, Qt::QueuedConnection);
    }
};

constexpr int noteRole = Qt::AccessibleDescriptionRole;

class NoteDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        painter->save();
        painter->setPen(theme().dim);
        painter->drawText(option.rect.adjusted(0, 0, -8, 0), Qt::AlignRight | Qt::AlignVCenter,
                          index.data(noteRole).toString());
        painter->restore();
    }

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        if (const QString note = index.data(noteRole).toString(); !note.isEmpty()) {
            const int room = option->rect.width() - option->fontMetrics.horizontalAdvance(note) - 32;
            option->text = option->fontMetrics.elidedText(option->text, Qt::ElideRight, room);
        }
    }
};

} // namespace

OrderedList::OrderedList(const QString& accessibleName) {
    auto* list = new DraggableList;
    list->onDrop = std::bind_front(&OrderedList::move, this);
    list_ = list;
    list_->setAccessibleName(accessibleName);
    list_->setItemDelegate(new NoteDelegate(list_));
    list_->setDragDropMode(QAbstractItemView::InternalMove);
    list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    column(this, 0, 0)->addWidget(list_);
    addControl(Icon::Up, tr("Move up"), tr("Alt+Up"), -1);
    addControl(Icon::Down, tr("Move down"), tr("Alt+Down"), 1);
    addControl(Icon::Close, tr("Remove"), QKeySequence::Delete, 0);
    connect(list_, &QListWidget::currentRowChanged, this, [this] {
        enableControls();
        Q_EMIT currentChanged();
    });
}

void OrderedList::addControl(Icon glyph, const QString& name, const QKeySequence& keys, int offset) {
    QPushButton* control = iconButton(glyph, name);
    control->setToolTip(tr("%1 (%2)").arg(name, keys.toString(QKeySequence::NativeText)));
    controls_->addWidget(control);
    buttons_.append({control, offset});
    connect(new QShortcut(keys, list_, nullptr, nullptr, Qt::WidgetShortcut), &QShortcut::activated, control,
            &QPushButton::click);
    connect(control, &QPushButton::clicked, this, [this, offset] {
        if (offset == 0) {
            Q_EMIT removeRequested(current());
        } else {
            move(current(), current() + offset);
        }
    });
}

void OrderedList::move(int from, int to) {
    if (from != to && from >= 0) {
        Q_EMIT moveRequested(from, to);
        setCurrent(to);
    }
}

void OrderedList::enableControls() {
    for (const auto& [control, offset] : buttons_) {
        control->setEnabled(current() >= 0 && current() + offset >= 0 && current() + offset < list_->count());
    }
}

void OrderedList::setItems(const QStringList& items) {
    const QSignalBlocker quiet(list_);
    const int selected = std::min(current(), static_cast<int>(items.size()) - 1);
    list_->clear();
    for (const QString& caption : items) {
        auto* item =
            new QListWidgetItem(QStringLiteral("%1.  %2").arg(list_->count() + 1).arg(caption), list_);
        item->setSizeHint({0, rowHeight});
        item->setToolTip(Format::toolTip(caption));
    }
    list_->setCurrentRow(selected);
    list_->setFixedHeight(list_->count() * rowHeight + 2);
    enableControls();
}

void OrderedList::setNotes(const QStringList& notes) {
    for (int index = 0; index < list_->count(); ++index) {
        list_->item(index)->setData(noteRole, notes.value(index));
    }
}

int OrderedList::current() const {
    return list_->currentRow();
}

void OrderedList::setCurrent(int index) {
    list_->setCurrentRow(index);
}

} // namespace headgate::ui
