#pragma once

#include "ui/widgets/parts.h"

#include <QDialog>
#include <QListWidget>
#include <QPlainTextEdit>

namespace headgate::ui {

/// Prompts by name, each with its system prompt and parameters. They are kept in the user's settings.
class SavedPromptsDialog : public QDialog {
    Q_OBJECT

public:
    /// `current` is what can be saved; its text is under "prompt". The dialog deletes itself.
    SavedPromptsDialog(QWidget* parent, QVariantMap current);

Q_SIGNALS:
    void chosen(const QVariantMap& saved);

private:
    void list(const QString& selected = {});
    QString selectedName() const;
    void showSelected();
    void save();
    void remove();
    void use();

    QVariantMap current_;
    QListWidget* names_ = new QListWidget;
    QPlainTextEdit* preview_ = new QPlainTextEdit;
    QLineEdit* name_ = lineEdit(tr("Name"), tr("A name for the prompt that is typed now"));
    ProblemLabel* problem_ = new ProblemLabel;
    QPushButton* delete_ = destructive(button(tr("Delete")));
    QPushButton* use_ = button(tr("Use"), "primary");
};

} // namespace headgate::ui
