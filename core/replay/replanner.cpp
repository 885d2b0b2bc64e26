#include "core/replay/replanner.h"

#include "core/gateway/api_error.h"

#include <set>
#include <unordered_map>
#include <unordered_set>

namespace headgate {
namespace {

bool readsPrompt(const Route& route) {
    return !route.has.empty() || route.matches;
}

bool readAlike(const Route& one, const Route& other) {
    return one.has == other.has && one.matches == other.matches;
}

Demand demandOf(const RecordedCall& call) {
    const CallStory& story = call.story;
    return {.model = story.asked,
            .input = {.tokens = story.inputLikely,
                      .doubtfulTokens =
                          std::max<TokenCount>(story.inputAtMost - story.inputLikely, 0) + story.allowance},
            .isFramed = false,
            .hasOutput = story.endpoint != Dialect::at("/v1/embeddings")->path,
            .cap = story.cap,
            .budgetMayLowerCap = story.endpoint != "/admit",
            .choices = story.choices};
}

} // namespace

Caller callerUnder(const Policy& policy, const CallRecord& call) {
    return callerThrough(policy, call.story.service, call.belongsToService ? EndUsers::Own : EndUsers::Shared,
                         call.user, call.story.givenPlan);
}

std::string callerKey(const CallRecord& call) {
    return call.subject().key() + '\t' + call.story.service + '\n' + call.story.givenPlan.value_or("\n");
}

std::vector<Scope> scopesCalledOn(const Recording& recording, const Policy& policy) {
    std::map<Subject, Scope> scopes;
    std::unordered_set<std::string> callers;
    for (const RecordedCall& call : recording.calls) {
        if (callers.insert(callerKey(call)).second) {
            for (const Scope& scope : scopesOf(policy, callerUnder(policy, call))) {
                scopes[scope.subject] = scope;
            }
        }
    }
    std::vector<Scope> all;
    all.reserve(scopes.size() + policy.models.size());
    for (auto& entry : scopes) {
        all.push_back(std::move(entry.second));
    }
    for (const auto& entry : policy.models) {
        all.push_back(scopeOf(policy, {Subject::Kind::Model, entry.first}));
    }
    return all;
}

Replanner::Replanner(const Recording& recording, const Policy& policy)
    : recording_(recording), policy_(policy) {
    std::set<double> shares;
    for (const Route& route : policy_.routes) {
        Route& blind = routesBlindToPrompts_.emplace_back(route);
        blind.has.clear();
        blind.matches.reset();
        if (route.budgetUsedOver) {
            shares.insert(*route.budgetUsedOver);
        }
    }
    budgetShares_.insert(budgetShares_.end(), shares.begin(), shares.end());
}

// No prompt is recorded. What is known of one is that it met the conditions of the route that it took, and
// not those of earlier routes that it would otherwise have taken.
const Route* Replanner::routeFor(const RecordedCall& call, const CallTraits& traits) {
    const std::vector<Route>& recorded = recording_.policyOf(call).routes;
    const auto passed = std::span(recorded).first(
        std::min(static_cast<std::size_t>(call.story.route.value_or(0)), recorded.size()));
    for (std::size_t index = 0; index < routesBlindToPrompts_.size(); ++index) {
        const Route& route = policy_.routes[index];
        if (!routesBlindToPrompts_[index].accepts(traits)) {
            continue;
        }
        if (!readsPrompt(route) || (!passed.empty() && readAlike(route, passed.back()))) {
            return &route;
        }
        hasGuessedRoutes_ =
            hasGuessedRoutes_ || std::ranges::none_of(passed, std::bind_front(readAlike, std::cref(route)));
    }
    return nullptr;
}

ReplayOffer Replanner::replayed(const RecordedCall& call, const Demand& demand, Offer offer) const {
    // The journal does not tell every kind of token apart, so a recorded cost is better than a new sum.
    const Price& price = policy_.models.find(offer.model)->price;
    const Model* then = recording_.policyOf(call).models.find(offer.model);
    const bool costsTheSame =
        !call.wasRefused() && offer.model == call.model && then != nullptr && then->price == price;
    Money cost = costsTheSame ? call.cost : price.cost(call.usage, call.story.variants) + call.story.fees;
    const TokenCount output = (call.usage.output + demand.choices - 1) / demand.choices;
    if (offer.capBinds && output > offer.cap) {
        cost = std::min(cost, offer.mostCost());
    }

    // One script run plays thousands of calls, so their caps cannot follow the budgets. A gateway would
    // lower a cap before it refused the call, so each holds the least that would still let it have its
    // recorded reply.
    offer.cap = std::clamp(output, leastCap(demand, offer.cap), offer.cap);
    return {.inputAtLeast = offer.inputAtLeast.value_or(offer.input),
            .tokens = offer.tokens(),
            .mostUsd = offer.mostCost(),
            .estimate = offer.estimate(),
            .likelyUsd = offer.likelyCost.value_or(offer.held()),
            .input = call.usage.input,
            .output = call.usage.output,
            .cached = call.usage.cached,
            .usd = cost};
}

// Finding the candidates takes longer than sizing their holds, and gives the same for most calls.
CallPlan& Replanner::candidatesFor(const Caller& caller, const CallOptions& options, const Demand& demand) {
    const bool hasOwnLimits = !limitsOf(policy_, {caller.subject()}).empty();
    CallKind kind{caller.plan,  caller.team,      caller.service,  hasOwnLimits ? caller.user : "",
                  demand.model, options.priority, options.maxWait, options.ceiling};
    if (const auto known = candidates_.find(kind); known != candidates_.end()) {
        return known->second;
    }
    return candidates_.emplace(std::move(kind), routeCall(policy_, caller, options, demand, 0)).first->second;
}

Replan Replanner::planWith(const RecordedCall& call, const Caller& caller, const Demand& demand,
                           const Route* route) {
    Replan replan;
    if (const auto& given = call.story.givenPlan;
        given && !given->empty() && policy_.plans.find(*given) == nullptr) {
        replan.refusal = fmt::format("The policy has no plan '{}'.", *given);
        return replan;
    }
    if (demand.model == autoModel && route == nullptr) {
        replan.refusal = "No route matches the call.";
        return replan;
    }
    try {
        Demand routed = demand;
        routed.model = route == nullptr ? demand.model : route->tier;
        CallPlan& plan =
            candidatesFor(caller, {call.story.priority, call.story.maxWait, call.story.ceiling}, routed);
        estimateInputs(plan, routed, estimator_);
        makeOffers(plan, routed);
        replan.choices.reserve(plan.offers.size());
        for (const Offer& offer : plan.offers) {
            replan.choices.emplace_back(offer.model, replayed(call, demand, offer));
        }
        replan.priority = plan.priority;
        replan.patience = plan.patience;
        replan.patienceForHolds = demand.budgetMayLowerCap ? plan.patienceForHolds : plan.patience;
    } catch (const ApiError& refusal) {
        replan.refusal = refusal.what();
    }
    return replan;
}

std::vector<Replan> Replanner::plan(const RecordedCall& call, const Caller& caller) {
    const Demand demand = demandOf(call);
    std::vector<Replan> plans;
    if (demand.model != autoModel) {
        plans.push_back(planWith(call, caller, demand, nullptr));
    } else {
        CallTraits traits{
            allowedPriority(policy_, caller, call.story.priority), caller.plan, {}, call.story.inputLikely};
        const Route* last = nullptr;
        for (const double share : budgetShares_) {
            traits.budgetUsed = plans.empty() ? 0 : std::nextafter(share, 2);
            if (const Route* route = routeFor(call, traits);
                std::exchange(last, route) != route || plans.empty()) {
                plans.emplace_back(planWith(call, caller, demand, route)).budgetUsedOver = share;
            }
        }
    }
    if (const Model* model = policy_.models.find(call.model);
        model != nullptr && call.outcome == Outcome::Reported) {
        estimator_.learn({call.model, model}, demand, {}, {}, {.usage = call.usage}, {});
    }
    return plans;
}

Replanned replan(const Recording& recording, const Policy& policy) {
    Replanner replanner(recording, policy);
    Replanned replanned;
    replanned.calls.reserve(recording.calls.size());
    std::unordered_map<std::string, std::size_t> callerNumbers;
    for (const RecordedCall& call : recording.calls) {
        const auto [caller, isNew] = callerNumbers.try_emplace(callerKey(call), replanned.callers.size());
        if (isNew) {
            replanned.callers.push_back(callerUnder(policy, call));
        }
        replanned.calls.emplace_back(caller->second, replanner.plan(call, replanned.callers[caller->second]));
    }
    replanned.hasGuessedRoutes = replanner.hasGuessedRoutes();
    return replanned;
}

} // namespace headgate
