#include "ui/limits/subject_form.h"

#include "ui/limits/subject_settings.h"
#include "ui/widgets/format.h"

namespace headgate::ui {

SubjectForm::SubjectForm(PolicyDraft& draft, Subject subject)
    : draft_(draft), subject_(std::move(subject)), layout_(column(this, 0, 4)) {
    const QString name = text(subject_.name);
    switch (subject_.kind) {
    case Subject::Kind::Everyone:
        addHeading(tr("Everyone"), tr("All calls together count against these limits."));
        break;
    case Subject::Kind::Plan:
        addHeading(
            tr("Plan: %1").arg(name),
            draft.policy().defaultPlan == subject_.name
                ? tr("Each of its users gets these limits separately. Users who are not listed are on it.")
                : tr("Each of its users gets these limits separately."));
        addList(true);
        layout_->addSpacing(20);
        addHeading(tr("Shared"), tr("All of the plan's users together count against these."));
        break;
    case Subject::Kind::Model:
        addHeading(tr("Model: %1").arg(name), tr("All calls to it count against these limits."));
        break;
    case Subject::Kind::Team:
        addHeading(tr("Team: %1").arg(name), tr("Its members share these limits."));
        break;
    case Subject::Kind::User:
        addHeading(tr("User: %1").arg(name),
                   tr("A limit here replaces the plan's of the same kind; the plan's others still apply."));
        addMembership();
        break;
    }
    addList();
    addSettings();
    layout_->addStretch(1);
}

SettingFields& SubjectForm::addSection(const QString& title, const QString& note) {
    layout_->addSpacing(20);
    addHeading(title, note);
    layout_->addWidget(settings_.emplace_back(new SettingFields(draft_)));
    return *settings_.last();
}

void SubjectForm::addSettings() {
    const Policy& policy = draft_.policy();
    const std::string& name = subject_.name;
    if (subject_.kind == Subject::Kind::Everyone) {
        addQueueFields(
            addSection(
                tr("Queue"),
                tr("The longest that a call may wait for a limit, such as 10s. The more urgent go first.")),
            policy);
    } else if (subject_.kind == Subject::Kind::Plan) {
        addPlanFields(
            addSection(tr("What it allows"), tr("A tier skips the models that the plan does not have.")),
            policy, name);
    } else if (subject_.kind == Subject::Kind::Model) {
        addAdaptiveFields(
            addSection(tr("When its relay pushes back"),
                       tr("It slows down, and then climbs back, within this share of its rate limits.")),
            policy, name);
        addPriceFields(
            addSection(tr("Prices"),
                       policy.models.find(name)->price.above
                           ? tr("USD per million tokens. Its long-context rates are set in the policy file.")
                           : tr("USD per million tokens.")),
            policy, name);
    }
}

void SubjectForm::addHeading(const QString& title, const QString& note) {
    layout_->addWidget(new Line("heading", title));
    layout_->addWidget(paragraph("note", note));
    layout_->addSpacing(10);
}

void SubjectForm::addList(bool perUser) {
    layout_->addWidget(lists_.emplace_back(new LimitList(draft_, {subject_, perUser})));
}

QComboBox* SubjectForm::nameChooser(const QString& caption, const QString& none, const QStringList& names,
                                    std::string User::*field) {
    QComboBox* box = comboBox(caption, QStringList{none} + names);
    box->setFixedWidth(170);
    const User* listed = draft_.policy().users.find(subject_.name);
    box->setCurrentIndex(listed == nullptr ? 0 : static_cast<int>(names.indexOf(text(listed->*field))) + 1);
    connect(box, &QComboBox::currentIndexChanged, this, [this, box, field](int index) {
        draft_.edit([&](Policy& policy) {
            policy.users[subject_.name].*field = index == 0 ? "" : box->currentText().toStdString();
            dropIfBlank(policy, draft_.base(), subject_);
        });
    });
    return box;
}

void SubjectForm::addMembership() {
    const Policy& policy = draft_.policy();
    QComboBox* plan = nameChooser(
        tr("Plan"),
        policy.defaultPlan.empty() ? tr("none") : tr("default (%1)").arg(text(policy.defaultPlan)),
        stringList(policy.plans.names()), &User::plan);
    QComboBox* team = nameChooser(tr("Team"), tr("none"), stringList(policy.teams.names()), &User::team);
    layout_->addLayout(row({new Line("dim", tr("Plan")), plan, new Line("dim", tr("Team")), team, nullptr}));
    layout_->addSpacing(10);
}

void SubjectForm::present(const Snapshot& snapshot) {
    for (LimitList* list : lists_) {
        list->present(snapshot);
    }
}

void SubjectForm::retire() {
    for (const LimitList* list : lists_) {
        draft_.setProblem(list, {});
    }
    for (const SettingFields* fields : settings_) {
        draft_.setProblem(fields, {});
    }
    hide();
    deleteLater();
}

} // namespace headgate::ui
