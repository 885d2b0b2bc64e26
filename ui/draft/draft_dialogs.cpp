#include "ui/draft/draft_dialogs.h"

#include "core/policy/policy_edits.h"
#include "ui/widgets/form_dialog.h"
#include "ui/widgets/format.h"
#include "ui/widgets/typed.h"

namespace headgate::ui {

void askForGroup(QWidget* parent, PolicyDraft& draft, Subject::Kind kind,
                 std::function<void(Subject)> onAdded) {
    const bool isPlan = kind == Subject::Kind::Plan;
    auto* dialog =
        new FormDialog(parent, isPlan ? PolicyDraft::tr("Add a plan") : PolicyDraft::tr("Add a team"),
                       isPlan ? PolicyDraft::tr("Each of a plan's users gets its limits separately.")
                              : PolicyDraft::tr("A team's members share its limits."),
                       PolicyDraft::tr("Add"));
    QLineEdit* name = dialog->add(lineEdit(PolicyDraft::tr("Name")));
    dialog->ask([=, &draft, onAdded = std::move(onAdded)] {
        Policy policy = draft.policy();
        const Subject group{kind, typedIn(name)};
        addGroup(policy, group);
        draft.replace(std::move(policy));
        dialog->accept();
        onAdded(group);
    });
}

void askForModel(QWidget* parent, PolicyDraft& draft, const std::string& name,
                 std::function<void(Subject)> onAdded) {
    auto* dialog = new FormDialog(
        parent, PolicyDraft::tr("Add a model"),
        PolicyDraft::tr("Prices are USD per million tokens. It goes into the draft, for you to review."),
        PolicyDraft::tr("Add"));
    QLineEdit* named =
        dialog->add(lineEdit(PolicyDraft::tr("Name"), PolicyDraft::tr("As callers and the relay know it")));
    QLineEdit* input = dialog->add(lineEdit(PolicyDraft::tr("Input price")));
    QLineEdit* output = dialog->add(lineEdit(PolicyDraft::tr("Output price")));
    named->setText(text(name));
    dialog->ask([=, &draft, onAdded = std::move(onAdded)] {
        Policy policy = draft.policy();
        const std::string model = typedIn(named);
        checkName(model);
        if (policy.models.find(model) != nullptr) {
            throw BadInput("{}", PolicyDraft::tr("The policy has that model already.").toStdString());
        }
        policy.models[model].price.rates = {typedMoney(input->text()), typedMoney(output->text())};
        draft.replace(std::move(policy));
        dialog->accept();
        onAdded({Subject::Kind::Model, model});
    });
}

} // namespace headgate::ui
