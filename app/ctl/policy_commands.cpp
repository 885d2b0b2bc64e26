#include "app/ctl/changes.h"
#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/edits.h"
#include "core/demo/cast.h"
#include "core/policy/policy_file.h"

namespace headgate::ctl {
namespace {

struct InitOptions : CommonOptions {
    bool demo = false;

    void declare(CLI::App& command) { command.add_flag("--demo", demo, "Print the Demo's policy instead"); }
};

void policyInit(const InitOptions& options) {
    printOut("{}", options.demo ? demoPolicyText() : starterPolicyText());
}

struct CheckOptions : CommonOptions {
    std::string file;

    void declare(CLI::App& command) { command.add_option("FILE", file)->required(); }
};

void policyCheck(const CheckOptions& options) {
    const Policy policy = readFile(options.file, readPolicy).policy;
    std::size_t limits = 0;
    for (const Owner& owner : limitOwners(policy)) {
        limits += limitsOf(policy, owner).size();
    }
    printOut("The policy is valid. Models: {}, plans: {}, users: {}, limits: {}, tiers: {}, routes: {}.\n",
             policy.models.size(), policy.plans.size(), policy.users.size(), limits, policy.tiers.size(),
             policy.routes.size());
}

struct ApplyOptions : CommonOptions {
    std::string file;
    std::string message;
    bool force = false;
    bool refill = false;

    void declare(CLI::App& command) {
        command.add_option("FILE", file, "YAML or JSON; - is standard input")->required();
        declareMessage(command, message);
        command.add_flag("--force", force, "Apply even if its base_version is stale");
        command.add_flag("--refill", refill, "Apply even if a used budget starts again under another name");
    }
};

std::string renameAdvice(const std::vector<Rename>& renames) {
    if (renames.empty()) {
        return {};
    }
    const auto& [kind, from, to] = renames.front();
    return fmt::format("To keep the usage, write 'formerly: [{1}]' under {2}, or run 'headgatectl policy "
                       "rename {0} {1} {2}'. ",
                       subjectWords[kind], from, to);
}

void policyApply(const ApplyOptions& options) {
    PolicyFile file = readFile(options.file, readPolicy);
    Store store(options, Store::Access::Writes);
    try {
        const PolicyVersion version = store.wait(applyPolicy(
            store.workspace(), {std::move(file.policy), options.force ? std::nullopt : file.baseVersion,
                                currentOperator(), options.message, options.refill}));
        printChangesIn(store, version);
        printDone(fmt::format("Applied as version {}.", version));
    } catch (const PolicyConflict& conflict) {
        throw Error("{} Start again from 'headgatectl policy show', or overwrite it with --force.",
                    conflict.what());
    } catch (const BudgetRefill& refill) {
        throw Error("{} Nothing was applied. {}To apply it as it is, add --refill.", refill.what(),
                    renameAdvice(refill.renames));
    }
}

struct RenameOptions : CommonOptions {
    std::string kind;
    std::string from;
    std::string to;
    std::string message;

    void declare(CLI::App& command) {
        command.add_option("KIND", kind, "team, plan, model or user")->required();
        command.add_option("OLD", from)->required();
        command.add_option("NEW", to)->required();
        declareMessage(command, message);
    }
};

void policyRename(const RenameOptions& options) {
    const Rename rename{subjectWords.parse(options.kind), options.from, options.to};
    Store store(options, Store::Access::Writes);
    const PolicyVersion version =
        store.wait(applyRename(store.workspace(), rename, {currentOperator(), options.message}));
    printChangesIn(store, version);
    printDone(fmt::format("Renamed {} to {}, as version {}.", Subject{rename.kind, rename.from}.text(),
                          rename.to, version));
}

struct ShowOptions : ReportOptions {
    std::optional<PolicyVersion> version;

    void declare(CLI::App& command) { command.add_option("VERSION", version, "Or that of this version"); }
};

void policyShow(const ShowOptions& options) {
    Store store(options, Store::Access::Reads);
    const RulesPtr rules = store.wait(store.workspace().loadRules());
    const PolicyPtr policy =
        options.version ? store.wait(store.workspace().loadPolicy(*options.version)) : rules->policy;
    printOut("{}", (options.json ? writePolicyAsJson : writePolicy)(*policy, rules->version));
}

} // namespace

void addPolicyCommands(const CommandGroup& policy) {
    policy.add("init", "Print the starter policy", policyInit);
    policy.add("check", "Check a policy file", policyCheck);
    policy.add("apply", "Make a file the policy; it binds the next call", policyApply);
    policy.add("rename", "Rename a team, plan, model or user, which keeps its usage", policyRename);
    policy.add("show", "Print the current policy", policyShow);
}

} // namespace headgate::ctl
