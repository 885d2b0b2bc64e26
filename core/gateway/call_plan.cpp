#include "core/gateway/call_plan.h"

#include "core/policy/model_facts.h"

#include <algorithm>

namespace headgate {
namespace {

/// The models that the call may go to, in order.
std::vector<std::string> chooseModels(const Policy& policy, const Demand& demand, const CallTraits& traits,
                                      CallPlan& plan) {
    if (demand.model == autoModel) {
        const Route* route = policy.routeFor(traits);
        if (route == nullptr) {
            throw ApiError(
                404, "model_not_found",
                "No route matches this call to 'auto'; name a model, or end the policy's routes with one "
                "that has no condition.");
        }
        plan.route = route - policy.routes.data() + 1;
        plan.routeText = route->text();
        plan.tier = route->tier;
    } else if (policy.tiers.find(demand.model) != nullptr) {
        plan.tier = demand.model;
    }
    if (const Tier* tier = policy.tiers.find(plan.tier)) {
        return *tier;
    }
    std::string model = policy.modelKnownAs(demand.model);
    if (model.empty() && catalogueHas(demand.model)) {
        throw ApiError(
            404, "model_not_found",
            "The policy has no model '{}'; an operator can add it from the catalogue, with this call in the "
            "console or with 'headgatectl policy add-model'.",
            demand.model);
    }
    if (model.empty()) {
        throw ApiError(404, "model_not_found", "The policy has no model '{}'; add it with its price, or {}",
                       demand.model, suggestion(demand.model, policy.models.names()));
    }
    return {std::move(model)};
}

std::optional<Money> lower(std::optional<Money> one, std::optional<Money> other) {
    if (!one && !other) {
        return std::nullopt;
    }
    return std::min({one.value_or(largestBudget), other.value_or(largestBudget), largestBudget});
}

/// Without such a plan, one that restricts nothing.
const Plan& planNamed(const Policy& policy, const std::string& name) {
    static const Plan none;
    const Plan* found = policy.plans.find(name);
    return found == nullptr ? none : *found;
}

void restrictToPlans(const Policy& policy, std::initializer_list<std::string> plans, const Demand& demand,
                     std::vector<std::string>& models, CallPlan& plan) {
    for (const std::string& name : plans) {
        const Plan& allowed = planNamed(policy, name);
        std::erase_if(models, [&](const std::string& model) {
            if (!allowed.allows(model)) {
                plan.outsidePlan.push_back(fmt::format("{} is not in the plan {}", model, name));
            }
            return !allowed.allows(model);
        });
        if (models.empty()) {
            throw ApiError(403, "model_not_in_plan", "The plan '{}' does not include {}'{}'; it has {}.",
                           name, plan.tier.empty() ? "" : "any model of the tier ",
                           plan.tier.empty() ? demand.model : plan.tier,
                           allowed.models->empty() ? "no models" : joined(*allowed.models));
        }
    }
}

bool isEnforcedOn(const Limit& limit, const std::string& model) {
    return limit.mode == Mode::Enforce && (limit.model.empty() || limit.model == model);
}

/// By the name under which the relay is asked for it.
std::string modelAtRelay(const Policy& policy, const std::string& name) {
    const auto found = std::ranges::find_if(
        policy.models, [&](const auto& entry) { return entry.second.upstreamName == name; });
    return found == policy.models.end() ? policy.modelKnownAs(name) : found->first;
}

/// The call is booked to its own model, so the limits on any other would not count it.
void refuseIfLimited(const PricedModel& other, const std::vector<Scope>& scopes) {
    bool isLimited =
        std::ranges::any_of(other.model->limits, [](const Limit& limit) { return isEnforcedOn(limit, ""); });
    for (const Scope& scope : scopes) {
        for (const Scope::Entry& entry : scope.limits) {
            isLimited = isLimited || (!entry.limit->model.empty() && isEnforcedOn(*entry.limit, other.name));
        }
    }
    if (isLimited) {
        throw ApiError(
            400, "invalid_request",
            "The model '{}' has limits of its own, which a call that names it in '{}' would get round; call "
            "it by name, or through a tier.",
            other.name, other.asked->field);
    }
}

void priceOtherModels(const Policy& policy, std::initializer_list<std::string> plans,
                      const std::vector<Scope>& scopes, const Demand& demand, CallPlan& plan) {
    for (const OtherModel& asked : demand.otherModels) {
        const std::string name = modelAtRelay(policy, asked.name);
        for (const std::string& planName : plans) {
            if (!planNamed(policy, planName).allows(name)) {
                throw ApiError(403, "model_not_in_plan",
                               "The plan '{}' does not include '{}', which '{}' names.", planName, asked.name,
                               asked.field);
            }
        }
        if (name.empty() && asked.role == OtherModel::Role::ToolOption) {
            continue; // Such as a model for images, which the tool's allowance and fee stand for.
        }
        if (name.empty()) {
            throw ApiError(
                404, "model_not_found",
                "The policy has no model '{}', which '{}' names; add it with its price, or leave it out.",
                asked.name, asked.field);
        }
        const PricedModel& other =
            plan.holdRules.others.emplace_back(PricedModel{&asked, name, policy.models.find(name)});
        if (plan.candidates.size() > 1 || plan.candidates.front().target.name != name) {
            refuseIfLimited(other, scopes);
        }
    }
}

Candidate candidateFor(const Policy& policy, const std::string& name, bool isAlias, const Demand& demand,
                       const std::vector<Scope>& scopes) {
    const Model& model = *policy.models.find(name);
    const std::string& atRelay = model.upstreamName.empty() ? name : model.upstreamName;
    Candidate candidate{{name, &model, isAlias ? demand.model : atRelay}};
    const auto addIfBudget = [&](const Subject& subject, const Limit& limit) {
        if (limit.unit() == Unit::Usd && isEnforcedOn(limit, name) && !demand.isFree) {
            candidate.budgets.push_back({budgetKey(limit.bucketId(), subject.key()), &limit});
        }
    };
    for (const Scope& scope : scopes) {
        for (const Scope::Entry& entry : scope.limits) {
            addIfBudget(scope.subject, *entry.limit);
        }
    }
    for (const Limit& limit : model.limits) {
        addIfBudget({Subject::Kind::Model, name}, limit);
        if (limit.unit() == Unit::Tokens && isEnforcedOn(limit, name)) {
            const TokenCount capacity = limit.burst.value_or(limit.amount).count;
            candidate.tokenLimit = std::min(candidate.tokenLimit.value_or(capacity), capacity);
        }
    }
    return candidate;
}

std::string sentenceOf(const std::string& advice, std::string_view otherwise) {
    return advice.empty() ? std::string(otherwise) : fmt::format("{}, or {}", advice, otherwise);
}

} // namespace

const Candidate& CallPlan::candidate(const std::string& model) const {
    return *std::ranges::find_if(candidates,
                                 [&](const Candidate& each) { return each.target.name == model; });
}

bool dependsOnBudget(const Policy& policy, const Demand& demand) {
    return demand.model == autoModel && std::ranges::any_of(policy.routes, [](const Route& route) {
               return route.budgetUsedOver.has_value();
           });
}

Priority allowedPriority(const Policy& policy, const Caller& caller, Priority asked) {
    return std::max(asked, planNamed(policy, caller.plan).maxPriority);
}

void refuseIfBlocked(const Rules& rules, Instant now, const Caller& caller) {
    for (const Scope& scope : rules.blocks.empty() ? std::vector<Scope>() : scopesOf(*rules.policy, caller)) {
        if (const Block* block = rules.blockOn(scope.subject, now)) {
            throw ApiError::blocked(scope.subject, *block);
        }
    }
}

void dropBlockedModels(const Rules& rules, Instant now, CallPlan& plan) {
    if (rules.blocks.empty()) {
        return;
    }
    const auto refuseIfOn = [&](const std::string& model) {
        const Subject subject{Subject::Kind::Model, model};
        if (const Block* block = rules.blockOn(subject, now)) {
            throw ApiError::blocked(subject, *block);
        }
    };
    const std::string first = plan.candidates.front().target.name;
    std::erase_if(plan.candidates, [&](const Candidate& candidate) {
        return rules.blockOn({Subject::Kind::Model, candidate.target.name}, now);
    });
    if (plan.candidates.empty()) {
        refuseIfOn(first);
    }
    for (const PricedModel& other : plan.holdRules.others) {
        refuseIfOn(other.name);
    }
}

CallPlan routeCall(const Policy& policy, const Caller& caller, const CallOptions& options,
                   const Demand& demand, double budgetUsed) {
    const std::string servicePlan = caller.service.empty() ? "" : serviceCaller(policy, caller.service).plan;
    const Duration callersPatience = options.maxWait.value_or(Duration::max());
    CallPlan plan;
    plan.priority = allowedPriority(policy, caller, options.priority);
    plan.patience = std::min(policy.longestWait(plan.priority), callersPatience);
    plan.patienceForHolds = std::min(policy.longestWaitForHolds(plan.priority), callersPatience);
    if (!demand.isFree) {
        plan.holdRules.ceiling = lower(options.ceiling, lower(planNamed(policy, caller.plan).maxCallCost,
                                                              planNamed(policy, servicePlan).maxCallCost));
    }

    const InputSize& input = demand.input;
    const CallTraits traits{
        plan.priority,   caller.plan,      demand.prompt, input.text.likely() + input.tokens,
        demand.hasTools, input.images > 0, budgetUsed};
    std::vector<std::string> models = chooseModels(policy, demand, traits, plan);
    restrictToPlans(policy, {caller.plan, servicePlan}, demand, models, plan);
    const std::vector<Scope> scopes = scopesOf(policy, caller);
    for (const std::string& name : models) {
        const bool isAlias = plan.tier.empty() && name != demand.model;
        plan.candidates.push_back(candidateFor(policy, name, isAlias, demand, scopes));
    }
    priceOtherModels(policy, {caller.plan, servicePlan}, scopes, demand, plan);
    return plan;
}

void estimateInputs(CallPlan& plan, const Demand& demand, const Estimator& estimator,
                    const KnownInput& known) {
    for (Candidate& candidate : plan.candidates) {
        candidate.habits = estimator.habits(candidate.target);
        candidate.input = estimator.input(candidate.target, demand, known);
    }
}

void makeOffers(CallPlan& plan, const Demand& demand) {
    plan.offers.clear();
    plan.withoutOffer.clear();
    std::optional<Offer> roomiest;
    TokenCount mostRoom = 0;
    for (const Candidate& candidate : plan.candidates) {
        const TokenCount room = candidate.target.model->maxInput.value_or(mostTokensPerCall) * demand.inputs;
        std::optional<Offer> offer = offerFor(candidate, demand, plan.holdRules);
        if (!offer) {
            plan.withoutOffer.push_back(candidate.target.name + " may cost more than one call is allowed");
        } else if (candidate.input.likely <= room) {
            plan.offers.push_back(std::move(*offer));
        } else {
            plan.withoutOffer.push_back(candidate.target.name + " is too small for the input");
            roomiest = room > mostRoom ? offer : roomiest;
            mostRoom = std::max(room, mostRoom);
        }
    }
    if (plan.offers.empty() && roomiest) { // The size is a guess, so one model is left to judge for itself.
        plan.offers.push_back(*roomiest);
    }
    if (plan.offers.empty()) {
        const Money ceiling = plan.holdRules.ceiling.value_or(largestBudget);
        throw ApiError(400, "request_too_large",
                       "This call may cost more than the {} that one call is allowed; {}.", ceiling.text(),
                       sentenceOf(adviceToFit(plan.candidates.front(), demand, plan.holdRules, ceiling),
                                  "raise the ceiling"));
    }
}

CallPlan planCall(const Policy& policy, const Caller& caller, const CallOptions& options,
                  const Demand& demand, const Estimator& estimator, double budgetUsed) {
    CallPlan plan = routeCall(policy, caller, options, demand, budgetUsed);
    estimateInputs(plan, demand, estimator);
    makeOffers(plan, demand);
    return plan;
}

ApiError refusalFor(const Verdict& verdict, const CallPlan& plan, const Offer& offer, const Demand& demand,
                    Instant now) {
    const Obstacle& obstacle = verdict.obstacle;
    const Money left = obstacle.capacity.money() - obstacle.used.money();
    return ApiError::refusal(verdict, now,
                             obstacle.limit.unit() == Unit::Usd
                                 ? adviceToFit(plan.candidate(offer.model), demand, plan.holdRules, left)
                                 : "");
}

} // namespace headgate
