#include "ui/limits/subject_form.h"

#include "core/policy/policy_edits.h"
#include "ui/draft/draft_dialogs.h"
#include "ui/limits/alert_editor.h"
#include "ui/limits/subject_settings.h"
#include "ui/widgets/format.h"

namespace headgate::ui {

SubjectForm::SubjectForm(PolicyDraft& draft, Subject subject)
    : draft_(draft), subject_(std::move(subject)), layout_(column(this, 0, 4)) {
    const QString name = text(subject_.shownName());
    layout_->addWidget(problem_);
    switch (subject_.kind) {
    case Subject::Kind::Key: // Its limits are not the policy's, so it has no form.
        return;
    case Subject::Kind::Everyone:
        addHeading(tr("Everyone"), tr("All calls together count against these limits."));
        break;
    case Subject::Kind::Plan:
        addHeading(
            tr("Plan: %1").arg(name),
            draft.policy().defaultPlan == subject_.name
                ? tr("Each of its users gets these limits separately. Users who are not listed are on it.")
                : tr("Each of its users gets these limits separately."),
            entryButtons());
        addList(true);
        layout_->addSpacing(20);
        addHeading(tr("Shared"), tr("All of the plan's users together count against these."));
        break;
    case Subject::Kind::Model:
        addHeading(tr("Model: %1").arg(name), tr("All calls to it count against these limits."),
                   entryButtons());
        break;
    case Subject::Kind::Team:
        addHeading(tr("Team: %1").arg(name), tr("Its members share these limits."), entryButtons());
        break;
    case Subject::Kind::User:
        if (!lists(draft.policy(), subject_) && draft.policy().users.find(subject_.name) != nullptr) {
            addHeading(tr("User: %1").arg(name), tr("The policy lists another user %1, and a name is listed "
                                                    "only once. Rename that user, or have "
                                                    "%2 give this one a plan.")
                                                     .arg(text(subject_.name), text(subject_.service)));
            layout_->addStretch(1);
            return;
        }
        addHeading(tr("User: %1").arg(name),
                   tr("A limit here replaces the plan's of the same kind; the plan's others still apply."),
                   lists(draft.policy(), subject_) ? entryButtons() : QList<QWidget*>());
        addMembership();
        break;
    }
    addList();
    addSettings();
    layout_->addStretch(1);
}

SettingFields& SubjectForm::addSection(const QString& title, const QString& note,
                                       const QList<QWidget*>& tools) {
    auto* fields = new SettingFields(draft_);
    layout_->addSpacing(20);
    addHeading(title, note, tools);
    layout_->addWidget(editors_.emplace_back(fields));
    return *fields;
}

void SubjectForm::addSettings() {
    const Policy& policy = draft_.policy();
    if (subject_.kind == Subject::Kind::Everyone) {
        addWorkspaceFields(
            addSection(tr("Workspace"), tr("Days, weeks and months follow the time zone. Users who are not "
                                           "listed are on the default plan.")),
            policy);
        addQueueFields(
            addSection(
                tr("Queue"),
                tr("The longest that a call may wait for a limit, such as 10s. The more urgent go first.")),
            policy);
        layout_->addSpacing(20);
        addHeading(tr("Alerts"), tr("They show in every console, and go to the gateways' webhook."));
        layout_->addWidget(editors_.emplace_back(new AlertEditor(draft_)));
    } else if (subject_.kind == Subject::Kind::Plan) {
        addPlanFields(
            addSection(tr("What it allows"), tr("A tier skips the models that the plan does not have.")),
            policy, subject_.name);
    } else if (subject_.kind == Subject::Kind::Model) {
        addModelSettings();
    }
}

QPushButton* SubjectForm::editButton(const QString& caption, PolicyDraft::Edit change) {
    QPushButton* pressed = button(caption, "quiet");
    connect(pressed, &QPushButton::clicked, this, [this, change = std::move(change)] {
        try {
            Policy edited = draft_.policy();
            change(edited);
            draft_.replace(std::move(edited));
        } catch (const BadInput& error) {
            problem_->report(error.what());
        }
    });
    return pressed;
}

void SubjectForm::addTariff(const TariffName& tariff) {
    constexpr TokenCount usualLongContext = 200'000;
    const Policy& policy = draft_.policy();
    const bool hasLongContext = tariff.in(policy).above.has_value();
    const bool isStandard = tariff.variant.empty();
    const auto title = [&](const QString& words) {
        return isStandard ? words : words + ": " + text(tariff.variant);
    };
    QPushButton* toggle = editButton(
        hasLongContext ? tr("Remove these prices") : tr("+ Long-context prices"), [tariff](Policy& edited) {
            tariff.edit(edited, [](Tariff& rates) {
                rates.above =
                    rates.above ? std::nullopt : std::optional(Tariff::Above{usualLongContext, rates.rates});
            });
        });
    setTone(toggle, hasLongContext ? Tone::Over : Tone::Plain);
    QList<QWidget*> tools = hasLongContext ? QList<QWidget*>() : QList<QWidget*>{toggle};
    if (!isStandard) {
        tools.append(destructive(editButton(tr("Remove this variant"), [tariff](Policy& edited) {
            edited.models[tariff.model].price.removeVariant(tariff.variant);
        })));
    }
    addPriceFields(addSection(title(tr("Prices")), tr("USD per million tokens."), tools), policy, tariff);
    if (hasLongContext) {
        addLongContextFields(addSection(title(tr("Long-context prices")),
                                        tr("For the whole of a call whose input is that long."), {toggle}),
                             policy, tariff);
    }
}

void SubjectForm::addModelSettings() {
    const Policy& policy = draft_.policy();
    const std::string& name = subject_.name;
    const Price& price = policy.models.find(name)->price;
    addTariff({name});
    QPushButton* addVariant = button(tr("+ Variant…"), "quiet");
    connect(addVariant, &QPushButton::clicked, this,
            [this] { askForVariant(window(), draft_, subject_.name); });
    addMultipleFields(addSection(tr("Service variants"),
                                 tr("For calls that ask for another speed, service tier or region."),
                                 {addVariant}),
                      policy, name);
    for (const auto& variant : price.variants) {
        if (!price.multiples.contains(variant.first)) {
            addTariff({name, variant.first});
        }
    }
    addFeeFields(addSection(tr("Fees"), tr("USD for each use of a tool that the relay runs.")), policy, name);
    addSizeFields(addSection(tr("Sizes"), tr("In tokens. They bound what a call holds of a budget.")), policy,
                  name);
    addRelayFields(
        addSection(tr("At its relay"),
                   tr("A gateway is told each relay's address when it starts. Aliases may have * and ?.")),
        policy, name);
    addAdaptiveFields(
        addSection(tr("When its relay pushes back"),
                   tr("It slows down, and then climbs back, within this share of its rate limits.")),
        policy, name);
}

QList<QWidget*> SubjectForm::entryButtons() {
    QPushButton* rename = button(tr("Rename…"), "quiet");
    connect(rename, &QPushButton::clicked, this, &SubjectForm::renameRequested);
    return {rename, destructive(editButton(tr("Remove this %1").arg(text(subjectWords[subject_.kind])),
                                           [this](Policy& edited) { removeSubject(edited, subject_); }))};
}

void SubjectForm::addHeading(const QString& title, const QString& note, const QList<QWidget*>& tools) {
    QHBoxLayout* heading = row({new Line("heading", title), nullptr});
    for (QWidget* tool : tools) {
        heading->addWidget(tool);
    }
    layout_->addLayout(heading);
    layout_->addWidget(paragraph("note", note));
    layout_->addSpacing(10);
}

void SubjectForm::addList(bool perUser) {
    layout_->addWidget(
        editors_.emplace_back(lists_.emplace_back(new LimitList(draft_, {subject_, perUser}))));
}

QComboBox* SubjectForm::nameChooser(const QString& caption, const QString& none, const QStringList& names,
                                    std::string User::* field) {
    QComboBox* box = comboBox(caption, QStringList{none} + names);
    box->setFixedWidth(170);
    const User* listed = entryOf(draft_.policy(), subject_);
    box->setCurrentIndex(listed == nullptr ? 0 : static_cast<int>(names.indexOf(text(listed->*field))) + 1);
    connect(box, &QComboBox::currentIndexChanged, this, [this, box, field](int index) {
        draft_.edit([&](Policy& policy) {
            listUser(policy, subject_).*field = index == 0 ? "" : box->currentText().toStdString();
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

void SubjectForm::present(const BucketList& buckets) {
    for (LimitList* list : lists_) {
        list->present(buckets);
    }
}

void SubjectForm::retire() {
    for (const QWidget* editor : editors_) {
        draft_.setProblem(editor, {});
    }
    hide();
    deleteLater();
}

} // namespace headgate::ui
