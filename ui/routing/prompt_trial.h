#pragma once

#include "core/monitor/routing.h"
#include "core/monitor/status.h"
#include "ui/draft/policy_draft.h"
#include "ui/widgets/parts.h"

#include <QCheckBox>

namespace headgate::ui {

/// Shows where a typed prompt would go under the draft, and why. It sends nothing.
class PromptTrial : public QFrame {
    Q_OBJECT

public:
    explicit PromptTrial(PolicyDraft& draft);

    void present(double budgetUsed);

private:
    void answer();

    PolicyDraft& draft_;
    double budgetUsed_ = 0;
    QLineEdit* prompt_ = lineEdit(tr("A prompt to try"), tr("Type a prompt to see where it would go"));
    QComboBox* plan_ = comboBox(tr("The caller's plan"));
    QComboBox* priority_ = comboBox(tr("The call's priority"), stringList(priorityWords.all));
    QCheckBox* hasTools_ = new QCheckBox(tr("with tools"));
    Line* destination_ = new Line("name");
    QLabel* reasons_ = paragraph("note");
};

} // namespace headgate::ui
