#include "ui/draft/draft_dialogs.h"

#include "core/policy/catalogue.h"
#include "core/policy/policy_edits.h"
#include "ui/widgets/form_dialog.h"
#include "ui/widgets/format.h"
#include "ui/widgets/typed.h"

#include <QCompleter>

namespace headgate::ui {
namespace {

void completeWith(QLineEdit* field, const QStringList& names) {
    auto* completer = new QCompleter(names, field);
    completer->setFilterMode(Qt::MatchContains);
    field->setCompleter(completer);
}

/// Completes the catalogue's names, and shows the prices that the empty fields then stand for.
void offerCatalogue(QLineEdit* named, QLineEdit* input, QLineEdit* output) {
    QStringList ids;
    for (const CatalogueEntry& entry : Catalogue::builtIn().entries()) {
        ids.append(text(entry.id));
    }
    completeWith(named, ids);
    QObject::connect(named, &QLineEdit::textChanged, input, [=] {
        const CatalogueEntry* entry = Catalogue::builtIn().find(typedIn(named));
        for (const auto& [field, rate] : {std::pair(input, &Rates::input), {output, &Rates::output}}) {
            field->setPlaceholderText(
                entry == nullptr
                    ? QString()
                    : PolicyDraft::tr("%1, from the catalogue").arg(editable(entry->price.rates.*rate)));
        }
    });
}

} // namespace

Subject addFromCatalogue(PolicyDraft& draft, const std::string& name) {
    Policy policy = draft.policy();
    const std::string model = Catalogue::builtIn().addTo(policy, name);
    draft.replace(std::move(policy));
    return {Subject::Kind::Model, model};
}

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
        PolicyDraft::tr(
            "Prices are USD per million tokens. Leave them empty for a model of the catalogue, which then "
            "brings all its prices and sizes. The model goes into the draft, for you to review."),
        PolicyDraft::tr("Add"));
    QLineEdit* named =
        dialog->add(lineEdit(PolicyDraft::tr("Name"), PolicyDraft::tr("As callers and the relay know it")));
    QLineEdit* input = dialog->add(lineEdit(PolicyDraft::tr("Input price")));
    QLineEdit* output = dialog->add(lineEdit(PolicyDraft::tr("Output price")));
    offerCatalogue(named, input, output);
    named->setText(text(name));
    dialog->ask([=, &draft, onAdded = std::move(onAdded)] {
        Policy policy = draft.policy();
        const std::string model = typedIn(named);
        checkName(model);
        if (policy.models.find(model) != nullptr) {
            throw BadInput("{}", PolicyDraft::tr("The policy has that model already.").toStdString());
        }
        if (catalogueHas(model) && typedIn(input).empty() && typedIn(output).empty()) {
            const Subject added = addFromCatalogue(draft, model);
            dialog->accept();
            onAdded(added);
            return;
        }
        policy.models[model].price.rates = {typedMoney(input->text()), typedMoney(output->text())};
        draft.replace(std::move(policy));
        dialog->accept();
        onAdded({Subject::Kind::Model, model});
    });
}

void askToRename(QWidget* parent, PolicyDraft& draft, const Subject& subject,
                 std::function<void(Subject)> onRenamed) {
    auto* dialog =
        new FormDialog(parent, PolicyDraft::tr("Rename %1").arg(text(subject.text())),
                       PolicyDraft::tr("It keeps its usage, grants and blocks. The new name goes into the "
                                       "draft, for you to review."),
                       PolicyDraft::tr("Rename"));
    QLineEdit* name = dialog->add(lineEdit(PolicyDraft::tr("New name")));
    name->setText(text(subject.name));
    name->selectAll();
    dialog->ask([=, &draft, onRenamed = std::move(onRenamed)] {
        Policy policy = draft.policy();
        const Rename rename{subject.kind, subject.name, typedIn(name)};
        renameSubject(policy, rename);
        draft.replace(std::move(policy));
        dialog->accept();
        onRenamed({rename.kind, rename.to});
    });
}

void askAboutRefill(QWidget* parent, PolicyDraft& draft, const BudgetRefill& refill, const QString& reason) {
    auto* dialog = new FormDialog(parent, PolicyDraft::tr("This would refill a budget"),
                                  PolicyDraft::tr("%1 Nothing was applied.").arg(refill.what()),
                                  PolicyDraft::tr("Apply the edit"));
    QStringList ways{PolicyDraft::tr("Starts again from nothing")};
    if (!refill.renames.empty()) {
        ways.prepend(PolicyDraft::tr("Is kept: this is a rename"));
    }
    QComboBox* way = dialog->add(comboBox(PolicyDraft::tr("The usage"), ways));
    dialog->ask([=, &draft, renames = refill.renames] {
        const bool refills = way->currentIndex() == way->count() - 1;
        if (!refills) {
            Policy policy = draft.policy();
            for (const Rename& rename : renames) {
                noteFormerName(policy, rename);
            }
            draft.replace(std::move(policy));
        }
        dialog->accept();
        draft.apply(reason, refills);
    });
}

void askForVariant(QWidget* parent, PolicyDraft& draft, const std::string& model) {
    auto* dialog =
        new FormDialog(parent, PolicyDraft::tr("Add a service variant"),
                       PolicyDraft::tr("Leave the multiple empty to give the variant prices of its own."),
                       PolicyDraft::tr("Add the variant"));
    QLineEdit* named = dialog->add(
        lineEdit(PolicyDraft::tr("Name"), PolicyDraft::tr("priority, flex, fast, or a region such as us")));
    QLineEdit* factor = dialog->add(lineEdit(PolicyDraft::tr("Times the standard")));
    completeWith(named, {"priority", "flex", "fast", "us", "eu"});
    dialog->ask([=, &draft] {
        Policy policy = draft.policy();
        const std::string variant = typedIn(named);
        checkName(variant);
        Price& price = policy.models[model].price;
        if (typedIn(factor).empty()) {
            price.variants.try_emplace(variant, static_cast<const Tariff&>(price));
            price.multiples.erase(variant);
        } else {
            price.setMultiple(variant, parseFactor(plainNumber(factor->text(), Fractions::Possible)));
        }
        draft.replace(std::move(policy));
        dialog->accept();
    });
}

} // namespace headgate::ui
