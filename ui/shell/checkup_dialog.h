#pragma once

#include "core/session/jobs.h"
#include "core/session/session.h"
#include "ui/widgets/parts.h"

#include <QDialog>

namespace headgate::ui {

/// What `headgatectl doctor` finds. It deletes itself when it closes.
class CheckupDialog : public QDialog {
    Q_OBJECT

public:
    CheckupDialog(QWidget* parent, Session& session);

private:
    void check();
    void list(const std::vector<Finding>& findings);

    Session& session_;
    QVBoxLayout* findings_ = nullptr;
    QPushButton* again_ = button(tr("Check again"));
};

} // namespace headgate::ui
