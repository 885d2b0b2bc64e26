#pragma once

#include "ui/theme/icons.h"
#include "ui/theme/theme.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QScrollArea>

// The plain parts that pages are made of. A role is a name by which resources/theme.qss styles a part.
namespace headgate::ui {

/// One line of plain text, which is cut short rather than widen its place.
class Line : public QLabel {
public:
    explicit Line(const char* role = "", const QString& content = {});
    QSize minimumSizeHint() const override { return {0, QLabel::minimumSizeHint().height()}; }

    /// Sets a rounded text, whose exact form goes in the tool tip.
    void setFigure(const QString& rounded, const QString& exact);

protected:
    void paintEvent(QPaintEvent* event) override;
    bool event(QEvent* event) override;

private:
    QString rounded_;
    QString exact_;
};

/// Plain text that wraps.
QLabel* paragraph(const char* role = "", const QString& content = {});

/// Shows a problem in place, and takes no room while there is none.
class ProblemLabel : public QLabel {
public:
    ProblemLabel();
    void report(const QString& problem);
};

/// The role is "primary" for the one action that completes a form, "link" for one that leads elsewhere,
/// "quiet" for one inside a card, and empty for any other.
QPushButton* button(const QString& caption, const char* role = "");

/// The button gives the command, has its icon, and is enabled when the command is.
QPushButton* button(const QString& caption, QAction* command, const char* role = "");

/// A quiet button that shows only an icon.
QPushButton* iconButton(Icon glyph, const QString& name);

QPushButton* withIcon(QPushButton* target, Icon glyph);
QAction* withIcon(QAction* command, Icon glyph);

/// Makes a button of any role red, for an action that removes something or cuts someone off.
QPushButton* destructive(QPushButton* target);

void setCaption(QPushButton* target, const QString& caption);
QLineEdit* lineEdit(const QString& accessibleName, const QString& placeholder = {});
QComboBox* comboBox(const QString& accessibleName, const QStringList& items = {});
QFrame* frame(const char* role);

/// A null widget is a stretch.
QHBoxLayout* row(std::initializer_list<QWidget*> widgets, int spacing = 8);

/// The field under its accessible name.
QVBoxLayout* captioned(QWidget* field);

/// Gives `parent` a column with this margin around it.
QVBoxLayout* column(QWidget* parent, int margin, int spacing);

/// Fills `area` with a column that scrolls up and down, and returns it.
QVBoxLayout* scrollingColumn(QScrollArea* area, int spacing);

/// Removes and deletes all that a layout holds.
void clear(QLayout* layout);

/// Replaces the items if they differ, keeping the current text where that is possible.
void setItems(QComboBox* box, const QStringList& items);

void setTone(QWidget* widget, Tone tone);

template <typename Names>
QStringList stringList(const Names& names) {
    QStringList list;
    for (const std::string_view name : names) {
        list.append(QString::fromUtf8(name));
    }
    return list;
}

} // namespace headgate::ui
