#include "core/gateway/routing.h"

#include "core/gateway/stored_input.h"
#include "core/limiter/inspection.h"

namespace headgate {
namespace {

void noteCaller(Call& call, const Credential& credential, const CallOptions& options) {
    const Caller& caller = call.request.caller;
    call.request.keyExpiresAt = credential.key->expiresAt;
    call.known.caller = caller.service + '\n' + caller.user + '\n';
    CallStory& story = call.story;
    story.service = caller.service;
    story.givenPlan = caller.givenPlan;
    story.ceiling = options.ceiling;
    story.maxWait = options.maxWait;
}

void notePlan(Call& call) {
    call.request.priority = call.story.priority = call.plan.priority;
    call.request.route = call.plan.routeText;
    call.story.tier = call.plan.tier;
    call.story.route = call.plan.route;
    call.offer = {call.plan.candidates.front().target.name}; // A refusal is booked to this model.
}

/// Counts the pages of the PDFs that are not part of a conversation whose count is known.
Task<> countPages(Call& call) {
    std::size_t next = call.demand.pdfs.size();
    for (const Candidate& candidate : call.plan.candidates) {
        next = std::min(next, candidate.input.pdfsSeen);
    }
    for (const Stopwatch counting; next < call.demand.pdfs.size(); ++next) {
        if (call.known.pages.contains(next)) {
            continue;
        }
        const std::optional<std::int64_t> pages =
            co_await call.context.pageCounter.count(call.demand.pdfs[next].base64(), counting);
        if (!pages) {
            break; // One without a size is enough for the loose bound.
        }
        call.known.pages[next] = *pages;
    }
    estimateInputs(call.plan, call.demand, call.context.estimator, call.known);
}

Task<> planUnderLoadedRules(Call& call) {
    CallContext& context = call.context;
    Workspace& workspace = context.limiter.workspace();
    const Policy& policy = call.policy();
    const Headers& headers = call.exchange.request().headers;

    if (call.credential.checkedUnder != call.request.rules) {
        call.credential = co_await context.authenticate(call.exchange);
    }
    const Credential& credential = call.credential;
    call.request.isTest = call.story.fromTestClient =
        credential.isConsole || !headers["x-headgate-test"].empty();
    call.story.policyVersion = call.request.rules->version;
    Caller caller = identifyCaller(policy, credential, headers, call.demand.named);
    if (credential.isConsole) {
        caller = co_await standInFor(workspace, policy, caller.subject());
    }
    call.request.caller = std::move(caller);
    call.request.tag = tagIn(headers);
    const CallOptions options = CallOptions::of(headers);
    noteCaller(call, credential, options);
    refuseIfBlocked(*call.request.rules, workspace.now(), call.request.caller);

    double budgetUsed = 0;
    call.request.budgetGuess.reset();
    if (dependsOnBudget(policy, call.demand) && !context.limiter.letsCallsThrough()) {
        budgetUsed = context.limiter.guessBudgetUsed(call.request);
    }
    call.plan = routeCall(policy, call.request.caller, options, call.demand, budgetUsed);
    notePlan(call);
    dropBlockedModels(*call.request.rules, workspace.now(), call.plan);

    if (!call.demand.storedIds.empty() && !context.limiter.letsCallsThrough()) {
        co_await findStoredInput(workspace, call.demand, call.known);
    }
    estimateInputs(call.plan, call.demand, context.estimator, call.known);
    if (!call.demand.pdfs.empty() && !call.demand.isFree) {
        co_await countPages(call);
    }
    if (const Candidate& first = call.plan.candidates.front(); hasSlack(first.input)) {
        co_await countInput(call, first.target.name);
    }
    renewOffers(call);
    call.choose(call.plan.offers.front());
}

} // namespace

// Redis rejects an admission made under old rules. A refusal made here never reaches Redis, so the rules are
// reloaded first, and the call is routed again if they have changed. The same goes for a guess at its
// budgets.
Task<> route(Call& call) {
    Limiter& limiter = call.context.limiter;
    for (bool knowsBudgets = false;;) {
        call.plan = {}; // The old plan points into the old rules.
        call.request.rules = limiter.workspace().rules();
        std::exception_ptr refusal;
        try {
            co_await planUnderLoadedRules(call);
            co_return;
        } catch (const ApiError&) {
            refusal = std::current_exception();
        } catch (const BadInput&) {
            refusal = std::current_exception();
        }
        if (!limiter.letsCallsThrough()) {
            co_await limiter.workspace().loadRules();
        }
        if (limiter.workspace().rules() != call.request.rules) {
            knowsBudgets = false;
        } else if (call.request.budgetGuess && !std::exchange(knowsBudgets, true)) {
            co_await limiter.refreshBudgetUsed(call.request);
        } else {
            std::rethrow_exception(refusal);
        }
    }
}

Task<bool> countInput(Call& call, const std::string& model) {
    CallContext& context = call.context;
    if (!hasSlack(call.plan.candidate(model).input)) {
        co_return false;
    }
    Candidate candidate = call.plan.candidate(model);
    const std::string& relayName = candidate.target.model->relay;
    const auto relay = context.relays.find(relayName);
    if (call.apiRequest == nullptr || call.modelsCounted.contains(model) || relay == context.relays.end() ||
        !context.tokenCounter.mayCount(*call.apiRequest, relayName) || call.exchange.serverIsStopping()) {
        co_return false;
    }
    context.budgets.fill(candidate, call.request.rules->stamp, context.limiter.workspace().now());
    const std::optional<Offer> offer = offerFor(candidate, call.demand, call.plan.holdRules);
    if (!isWorthCounting(candidate, offer ? &*offer : nullptr)) {
        co_return false;
    }
    call.modelsCounted.insert(model);
    const Headers headers =
        headersToPassOn(call.exchange.request().headers, call.apiRequest->dialect->vendor);
    const std::optional<TokenCount> count = co_await context.tokenCounter.count(
        *call.apiRequest, candidate.target.upstreamName, relayName, relay->second, headers);
    if (count) {
        call.known.counted[model] = *count;
        estimateInputs(call.plan, call.demand, context.estimator, call.known);
    }
    co_return count.has_value();
}

void renewOffers(Call& call) {
    const Instant now = call.context.limiter.workspace().now();
    for (Candidate& candidate : call.plan.candidates) {
        call.context.budgets.fill(candidate, call.request.rules->stamp, now);
    }
    makeOffers(call.plan, call.demand);
}

} // namespace headgate
