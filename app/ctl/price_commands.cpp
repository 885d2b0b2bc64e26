#include "app/ctl/changes.h"
#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/edits.h"
#include "core/policy/catalogue.h"
#include "core/policy/policy_file.h"
#include "core/policy/price_import.h"

namespace headgate::ctl {
namespace {

struct PriceOptions : ReportOptions {
    std::vector<std::string> models;
    bool apply = false;
};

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

ReportRow rowOf(const PriceFinding& finding) {
    const char* change = finding.before ? "changed" : "added";
    if (!finding.after || finding.after == finding.before) {
        change = finding.after ? "same" : "kept";
    }
    return {{"model", finding.model},
            {"change", change},
            {"entry", finding.entry},
            {"before", ifAny(finding.before, &Price::text)},
            {"after", ifAny(finding.after, &Price::text)},
            {"note", finding.note}};
}

void printFindings(const ReportOptions& options, const std::vector<PriceFinding>& findings) {
    Table table(options, {});
    for (const PriceFinding& finding : findings) {
        const ReportRow row = rowOf(finding);
        table.add(row);
        if (!options.json) {
            printOut("{}: {}\n", finding.model, plainText(valueIn(row, "change")));
            for (const char* field : {"entry", "before", "after", "note"}) {
                if (const std::string text = plainText(valueIn(row, field)); !text.empty()) {
                    printOut("  {:7} {}\n", field, printableLine(text));
                }
            }
        }
    }
    if (options.json) {
        table.print();
    }
}

/// Runs `edit`, which shows what it does, on the current policy. The result is applied only with --apply.
void previewOrApply(const PriceOptions& options, const std::string& reason,
                    const std::function<void(Policy&)>& edit) {
    Store store(options, options.apply ? Store::Access::Writes : Store::Access::Reads);
    const RulesPtr rules = store.wait(store.workspace().loadRules());
    Policy policy = *rules->policy;
    edit(policy);
    if (policy == *rules->policy) {
        printErr("No price changes.\n");
    } else if (options.apply) {
        const PolicyVersion version = store.wait(
            applyPolicy(store.workspace(), {std::move(policy), rules->version, currentOperator(), reason}));
        printErr("Applied as version {}.\n", version);
    } else {
        printErr("This is a preview; add --apply to make these the policy's prices.\n");
    }
}

void importPrices(const PriceOptions& options, const PriceSource& source, const std::string& sourceName) {
    previewOrApply(options, "Imported prices from " + sourceName, [&](Policy& policy) {
        printFindings(options, importInto(policy, source, options.models));
    });
}

struct ImportPricesOptions : PriceOptions {
    std::string file;

    void declare(CLI::App& command) {
        command.add_option("FILE", file, "model_prices_and_context_window.json; default: the catalogue")
            ->check([](const std::string& path) { return path.empty() ? "The file's name is empty" : ""; });
        command.add_option("--model", models, "Only this model, which is added if it is new")
            ->type_name("NAME[=ENTRY]")
            ->allow_extra_args(false);
        command.add_flag("--apply", apply, "Make them the policy's prices");
    }
};

void policyImportPrices(const ImportPricesOptions& options) {
    if (options.file.empty()) {
        importPrices(options, Catalogue::builtIn(), "the catalogue of " + Catalogue::builtIn().dateText());
    } else {
        importPrices(options, readFile(options.file, [](const std::string& json) { return PriceList(json); }),
                     "LiteLLM's list");
    }
}

struct AddModelOptions : PriceOptions {
    void declare(CLI::App& command) {
        command.add_option("NAME", models, "As callers and the relay know it")->required();
        command.add_flag("--apply", apply, "Add them to the policy");
    }
};

void policyAddModel(const AddModelOptions& options) {
    const Catalogue& catalogue = Catalogue::builtIn();
    previewOrApply(options, "Added models from the catalogue of " + catalogue.dateText(),
                   [&](Policy& policy) {
                       const Policy before = policy;
                       for (const std::string& name : options.models) {
                           catalogue.addTo(policy, name);
                       }
                       printChanges(options, diffPolicies(before, policy));
                   });
}

} // namespace

void addPriceCommands(const CommandGroup& policy) {
    policy.add("import-prices", "Preview or apply the prices in the catalogue, or in LiteLLM's list",
               policyImportPrices);
    policy.add("add-model", "Preview or add models of the catalogue", policyAddModel);
}

} // namespace headgate::ctl
