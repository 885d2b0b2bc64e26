#include "app/ctl/changes.h"
#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/edits.h"
#include "core/demo/story.h"
#include "core/policy/policy_file.h"

namespace headgate::ctl {

void policyInit(const Arguments& arguments) {
    printOut("{}", arguments.demo ? demoPolicyText() : starterPolicyText());
}

void policyCheck(const Arguments& arguments) {
    const Policy policy = readFile(arguments.file, readPolicy).policy;
    std::size_t limits = 0;
    for (const Owner& owner : limitOwners(policy)) {
        limits += limitsOf(policy, owner).size();
    }
    printOut("The policy is valid. Models: {}, plans: {}, users: {}, limits: {}, tiers: {}, routes: {}.\n",
             policy.models.size(), policy.plans.size(), policy.users.size(), limits, policy.tiers.size(),
             policy.routes.size());
}

void policyApply(const Arguments& arguments) {
    PolicyFile file = readFile(arguments.file, readPolicy);
    Store store(arguments, Store::Access::Writes);
    try {
        const PolicyVersion version = store.wait(applyPolicy(
            store.workspace(), {std::move(file.policy), arguments.force ? std::nullopt : file.baseVersion,
                                currentOperator(), arguments.message}));
        mentionChangesIn(store, version);
        printDone(fmt::format("Applied as version {}.", version));
    } catch (const PolicyConflict& conflict) {
        throw Error("{} Start again from 'headgatectl policy show', or overwrite it with --force.",
                    conflict.what());
    }
}

void policyShow(const Arguments& arguments) {
    Store store(arguments, Store::Access::Reads);
    const RulesPtr rules = store.wait(store.workspace().loadRules());
    const PolicyPtr policy =
        arguments.version ? store.wait(store.workspace().loadPolicy(*arguments.version)) : rules->policy;
    printOut("{}", (arguments.json ? writePolicyAsJson : writePolicy)(*policy, rules->version));
}

} // namespace headgate::ctl
