#include "ui/routing/prompt_trial.h"

#include "ui/widgets/format.h"

namespace headgate::ui {

PromptTrial::PromptTrial(PolicyDraft& draft) : draft_(draft) {
    setProperty("role", "card");
    plan_->setFixedWidth(130);
    priority_->setFixedWidth(100);
    priority_->setCurrentIndex(static_cast<int>(Priority::Normal));
    QVBoxLayout* layout = column(this, 14, 6);
    layout->addLayout(row({prompt_, plan_, priority_, hasTools_}));
    layout->addWidget(destination_);
    layout->addWidget(reasons_);
    connect(prompt_, &QLineEdit::textChanged, this, &PromptTrial::answer);
    connect(plan_, &QComboBox::currentIndexChanged, this, &PromptTrial::answer);
    connect(priority_, &QComboBox::currentIndexChanged, this, &PromptTrial::answer);
    connect(hasTools_, &QCheckBox::toggled, this, &PromptTrial::answer);
    connect(&draft, &PolicyDraft::changed, this, &PromptTrial::answer);
}

void PromptTrial::present(double budgetUsed) {
    budgetUsed_ = budgetUsed;
    setItems(plan_, QStringList{tr("no plan")} + stringList(draft_.policy().plans.names()));
    answer();
}

void PromptTrial::answer() {
    const Policy& policy = draft_.policy();
    const bool isAsked = !prompt_->text().isEmpty();
    destination_->setVisible(isAsked);
    reasons_->setVisible(isAsked);
    if (!isAsked || !isVisible()) {
        return;
    }
    const auto priority = static_cast<Priority>(priority_->currentIndex());
    const RoutingAnswer found =
        previewRouting(policy, {prompt_->text().toStdString(),
                                plan_->currentIndex() > 0 ? plan_->currentText().toStdString() : "", priority,
                                hasTools_->isChecked(), budgetUsed_});
    setTone(destination_, found.route ? Tone::Plain : Tone::Over);
    if (!found.route) {
        destination_->setText(tr("It would be refused"));
        reasons_->setText(text(found.refusal));
        return;
    }
    destination_->setText(tr("It would go to %1, and cost at most %2")
                              .arg(text(found.models.front()), Format::money(found.mostCost)));
    QStringList reasons{tr("Route %1 takes it: %2.")
                            .arg(*found.route)
                            .arg(text(policy.routes.at(static_cast<std::size_t>(*found.route - 1)).text()))};
    if (found.priority != priority) {
        reasons.append(tr("Its plan lowers its priority to %1.").arg(text(priorityWords[found.priority])));
    }
    for (const std::string& reason : found.passedOver) {
        reasons.append(text(reason) + '.');
    }
    if (found.models.size() > 1) {
        reasons.append(tr("If that model is at a limit or failing: %1.")
                           .arg(stringList(found.models).mid(1).join(tr(", then "))));
    }
    reasons_->setText(reasons.join(' '));
}

} // namespace headgate::ui
