#include "app/ctl/changes.h"
#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/edits.h"
#include "core/policy/catalogue.h"
#include "core/policy/policy_file.h"
#include "core/policy/price_import.h"

namespace headgate::ctl {
namespace {

std::vector<PriceFinding> importInto(Policy& policy, const PriceSource& source,
                                     const std::vector<std::string>& choices) {
    if (choices.empty()) {
        return source.updateAll(policy);
    }
    std::vector<PriceFinding> findings;
    for (const std::string& choice : choices) {
        const std::size_t equals = choice.find('=');
        const std::string model = choice.substr(0, equals);
        checkName(model);
        findings.push_back(
            source.update(policy, model, equals == std::string::npos ? "" : choice.substr(equals + 1)));
        if (!findings.back().after) {
            throw BadInput("There is no price for '{}': {}.", choice, findings.back().note);
        }
    }
    return findings;
}

QJsonObject rowOf(const PriceFinding& finding) {
    const auto priceCell = [](const std::optional<Price>& price) {
        return price ? cell(price->text()) : QJsonValue();
    };
    const char* change = finding.before ? "changed" : "added";
    if (!finding.after || finding.after == finding.before) {
        change = finding.after ? "same" : "kept";
    }
    return {{"model", cell(finding.model)},      {"change", change},
            {"entry", nameCell(finding.entry)},  {"before", priceCell(finding.before)},
            {"after", priceCell(finding.after)}, {"note", nameCell(finding.note)}};
}

void printFindings(const Arguments& arguments, const std::vector<PriceFinding>& findings) {
    Table table(arguments, {});
    for (const PriceFinding& finding : findings) {
        const QJsonObject row = rowOf(finding);
        table.add(row);
        if (!arguments.json) {
            printOut("{}: {}\n", finding.model, row["change"].toString().toStdString());
            for (const char* field : {"entry", "before", "after", "note"}) {
                if (row[field].isString()) {
                    printOut("  {:7} {}\n", field, printableLine(row[field].toString().toStdString()));
                }
            }
        }
    }
    if (arguments.json) {
        table.print();
    }
}

/// Runs `edit`, which shows what it does, on the current policy. The result is applied only with --apply.
void previewOrApply(const Arguments& arguments, const std::string& reason,
                    const std::function<void(Policy&)>& edit) {
    Store store(arguments, arguments.apply ? Store::Access::Writes : Store::Access::Reads);
    const RulesPtr rules = store.wait(store.workspace().loadRules());
    Policy policy = *rules->policy;
    edit(policy);
    if (policy == *rules->policy) {
        printErr("No price changes.\n");
    } else if (arguments.apply) {
        const PolicyVersion version = store.wait(
            applyPolicy(store.workspace(), {std::move(policy), rules->version, currentOperator(), reason}));
        printErr("Applied as version {}.\n", version);
    } else {
        printErr("This is a preview; add --apply to make these the policy's prices.\n");
    }
}

void importPrices(const Arguments& arguments, const PriceSource& source, const std::string& sourceName) {
    previewOrApply(arguments, "Imported prices from " + sourceName, [&](Policy& policy) {
        printFindings(arguments, importInto(policy, source, arguments.models));
    });
}

} // namespace

void policyImportPrices(const Arguments& arguments) {
    if (arguments.file.empty()) {
        importPrices(arguments, Catalogue::builtIn(), "the catalogue of " + Catalogue::builtIn().dateText());
    } else {
        importPrices(arguments,
                     readFile(arguments.file, [](const std::string& json) { return PriceList(json); }),
                     "LiteLLM's list");
    }
}

void policyAddModel(const Arguments& arguments) {
    const Catalogue& catalogue = Catalogue::builtIn();
    previewOrApply(arguments, "Added models from the catalogue of " + catalogue.dateText(),
                   [&](Policy& policy) {
                       const Policy before = policy;
                       for (const std::string& name : arguments.models) {
                           catalogue.addTo(policy, name);
                       }
                       printChanges(arguments, diffPolicies(before, policy));
                   });
}

} // namespace headgate::ctl
