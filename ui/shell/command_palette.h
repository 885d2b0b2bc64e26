#pragma once

#include "core/monitor/status.h"
#include "ui/widgets/parts.h"

#include <QDialog>

class QListWidget;

namespace headgate::ui {

/// Finds a page, a command, a model or a user by part of its name.
class CommandPalette : public QDialog {
    Q_OBJECT

public:
    /// It deletes itself when it closes.
    CommandPalette(QWidget* parent, QList<QAction*> commands, StatusPtr status);

Q_SIGNALS:
    void subjectChosen(const headgate::Subject& subject);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void search();
    void offer(const QString& caption, std::function<void()> action);
    void choose();

    QList<QAction*> commands_;
    StatusPtr status_;
    QLineEdit* query_ = lineEdit(tr("Find"), tr("A page, a command, a model or a user"));
    QListWidget* matches_;
    std::vector<std::function<void()>> actions_;
};

} // namespace headgate::ui
