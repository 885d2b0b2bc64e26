#pragma once

#include "ui/widgets/parts.h"

#include <QDialog>

#include <functional>

class QFormLayout;

namespace headgate::ui {

/// Asks for a few things before one action. It stays open, with what was typed, until that has succeeded.
class FormDialog : public QDialog {
    Q_OBJECT

public:
    /// It deletes itself when it closes.
    FormDialog(QWidget* parent, const QString& title, const QString& note, const QString& submitCaption);

    /// Its accessible name is its caption.
    template <typename Field>
    Field* add(Field* field) {
        addRow(field);
        return field;
    }

    /// For a dialog whose action is done already, so that nothing can be cancelled.
    void setWayOut(const QString& caption) { setCaption(cancel_, caption); }

    /// For an action that removes something or cuts someone off.
    void setDestructive() { destructive(submit_); }

    /// Shows it. `onSubmit` may throw BadInput, and otherwise sees to it that accept() or failure() is
    /// called.
    void ask(std::function<void()> onSubmit);

    std::function<void(const QString&)> failure();

    /// Closes the dialog, and shows the confirmation if there is one.
    std::function<void()> success(const QString& confirmation = {});

private:
    void addRow(QWidget* field);

    QFormLayout* form_;
    ProblemLabel* problem_ = new ProblemLabel;
    QPushButton* cancel_ = button(tr("Cancel"));
    QPushButton* submit_;
};

/// What is typed in a field, without the space around it.
inline std::string typedIn(const QLineEdit* field) {
    return field->text().trimmed().toStdString();
}

} // namespace headgate::ui
