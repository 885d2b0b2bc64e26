#include "core/monitor/trial.h"

#include "core/gateway/api_error.h"
#include "core/gateway/call_plan.h"
#include "core/limiter/admit.h"
#include "core/limiter/inspection.h"
#include "core/limiter/openings.h"
#include "core/relay/api_request.h"
#include "core/store/linker.h"

namespace headgate {
namespace {

Task<Verdict> dryRun(Workspace& workspace, const AdmitRequest& request) {
    static const Script script = linkScript("trial");
    Admit admit(request);
    const Workspace::MakeOrder order = [&admit](LimitLists& lists) {
        return ScriptOrder{pack(admit.step(lists))};
    };
    for (int round = 0; round < mostOpeningRounds; ++round) {
        auto verdict = unpack<VerdictRow>((co_await workspace.runWithLimits(script, order)).results);
        if (verdict.kind != Verdict::Kind::Unopened) {
            co_return admit.verdictOf(verdict);
        }
        admit.openings.append_range(co_await openingsFor(workspace, std::move(verdict.unopened)));
    }
    throw Error("The totals in Redis keep changing; try again.");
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
    checkName(call.user.name);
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
