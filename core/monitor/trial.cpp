#include "core/monitor/trial.h"

#include "core/gateway/api_error.h"
#include "core/gateway/call_plan.h"
#include "core/limiter/inspection.h"
#include "core/relay/api_request.h"

namespace headgate {
namespace {

Task<Verdict> dryRun(Workspace& workspace, const AdmitRequest& request) {
    static const Script script("trial");
    const step::Admit admit(request, nullptr);
    const Workspace::PackArguments pack = [&admit](Packer& out, LimitLists& lists) {
        admit.pack(out, lists);
    };
    const ScriptReply reply = co_await workspace.runWithLimits(script, pack);
    co_return admit.verdictIn(reply.results);
}

Task<std::optional<Trial>> tryUnder(Workspace& workspace, RulesPtr rules, const TrialCall& call) {
    const Policy& policy = *rules->policy;
    const ApiRequest demand(call.body);
    AdmitRequest request{.rules = rules};
    request.caller = co_await standInFor(workspace, policy, call.user);
    refuseIfBlocked(*rules, workspace.now(), request.caller);
    const double budgetUsed = co_await budgetUsedBy(workspace, rules->policy, request.caller);
    CallPlan plan = routeCall(policy, request.caller, {call.priority, {}, call.maxCost}, demand, budgetUsed);
    request.priority = plan.priority;
    dropBlockedModels(*rules, workspace.now(), plan);
    estimateInputs(plan, demand, Estimator());

    // The first verdict tells how the budgets stand, by which a gateway would size the cap.
    Verdict verdict;
    for (const bool knowsBudgets : {false, true}) {
        if (knowsBudgets && verdict.budgets.empty()) {
            break;
        }
        for (Candidate& candidate : plan.candidates) {
            candidate.take(verdict.budgets);
        }
        makeOffers(plan, demand);
        request.offers = plan.offers;
        verdict = co_await dryRun(workspace, request);
    }
    if (verdict.kind == Verdict::Kind::StaleRules) {
        co_return std::nullopt;
    }
    const Offer& offer = request.offers.at(verdict.offer);
    Trial trial{offer.model, offer.mostCost(), verdict.kind == Verdict::Kind::Admitted};
    if (!trial.goesNow) {
        trial.obstacle = refusalFor(verdict, plan, offer, demand, workspace.now()).what();
    }
    co_return trial;
}

} // namespace

Task<Trial> tryCall(Workspace& workspace, TrialCall call) {
    checkName(call.user);
    std::optional<Trial> trial;
    while (!trial) {
        const RulesPtr rules = co_await workspace.loadRules();
        try {
            trial = co_await tryUnder(workspace, rules, call);
        } catch (const ApiError& refusal) {
            trial.emplace().obstacle = refusal.what();
        }
    }
    co_return *trial;
}

} // namespace headgate
