#include "app/ctl/store.h"
#include "core/demo/story.h"
#include "core/limiter/edits.h"
#include "core/policy/policy_file.h"

namespace headgate::ctl {
namespace {

PolicyFile readChecked(const std::string& path) {
    PolicyFile file = readFile(path, readPolicy);
    if (const std::vector<std::string> inert = file.policy.inertFields(); !inert.empty()) {
        fmt::print(stderr, "Note: this version keeps these fields but does not act on them: {}.\n",
                   joined(inert));
    }
    return file;
}

} // namespace

void policyInit(const Arguments& arguments) {
    fmt::print("{}", arguments.demo ? demoPolicyText() : starterPolicyText());
}

void policyCheck(const Arguments& arguments) {
    const Policy policy = readChecked(arguments.file).policy;
    std::size_t limits = 0;
    for (const Owner& owner : limitOwners(policy)) {
        limits += limitsOf(policy, owner).size();
    }
    fmt::print("The policy is valid. Models: {}, plans: {}, users: {}, limits: {}, tiers: {}, routes: {}.\n",
               policy.models.size(), policy.plans.size(), policy.users.size(), limits, policy.tiers.size(),
               policy.routes.size());
}

void policyApply(const Arguments& arguments) {
    PolicyFile file = readChecked(arguments.file);
    Store store(arguments, Store::Access::Writes);
    try {
        const PolicyVersion version = store.wait(applyPolicy(
            store.workspace(), {std::move(file.policy), arguments.force ? std::nullopt : file.baseVersion,
                                currentOperator(), arguments.message}));
        fmt::print("Applied as version {}.\n", version);
    } catch (const PolicyConflict& conflict) {
        throw Error("{} Start again from 'headgatectl policy show', or overwrite it with --force.",
                    conflict.what());
    }
}

void policyShow(const Arguments& arguments) {
    Store store(arguments, Store::Access::Reads);
    const RulesPtr rules = store.wait(store.workspace().loadRules());
    fmt::print("{}", writePolicy(*rules->policy, rules->version));
}

} // namespace headgate::ctl
