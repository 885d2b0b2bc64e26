#include "core/gateway/call_plan.h"

#include "core/gateway/api_error.h"
#include "core/policy/decimal.h"

#include <QByteArray>

#include <algorithm>

namespace headgate {
namespace {

constexpr TokenCount likelyOutput = 400;
constexpr TokenCount leastUsefulCap = 16;

/// Names the header in whatever `parser` objects to.
template <typename Parser>
auto parseHeader(const Headers& headers, std::string_view name, Parser parser)
    -> std::optional<decltype(parser(name))> {
    try {
        const std::string_view value = headers[name];
        return value.empty() ? std::nullopt : std::optional(parser(value));
    } catch (const BadInput& error) {
        throw BadInput("In the header {}: {}", name, error.what());
    }
}

// A header cannot carry every name as it is.
std::string parseName(std::string_view value) {
    std::string name = QByteArray::fromPercentEncoding({value.data(), std::ssize(value)}).toStdString();
    checkName(name);
    return name;
}

Priority parsePriority(std::string_view value) {
    return value == "1" || value == "2" || value == "3" ? static_cast<Priority>(value.front() - '1')
                                                        : priorityWords.parse(value);
}

Duration parseSeconds(std::string_view value) {
    return Duration(parseDecimal(value, 6));
}

/// The models that the call may go to, in order.
std::vector<std::string> chooseModels(const Policy& policy, const ChatRequest& request,
                                      const CallTraits& traits, CallPlan& plan) {
    if (request.model == autoModel) {
        const Route* route = policy.routeFor(traits);
        if (route == nullptr) {
            throw ApiError(
                404, "model_not_found",
                "No route matches this call to 'auto'; name a model, or end the policy's routes with one "
                "that has no condition.");
        }
        plan.route = route - policy.routes.data() + 1;
        plan.tier = route->tier;
    } else if (policy.tiers.find(request.model) != nullptr) {
        plan.tier = request.model;
    }
    if (const Tier* tier = policy.tiers.find(plan.tier)) {
        return *tier;
    }
    std::string model = policy.modelKnownAs(request.model);
    if (model.empty()) {
        throw ApiError(404, "model_not_found", "The policy has no model '{}'; add it with its price, or {}",
                       request.model, suggestion(request.model, policy.models.names()));
    }
    return {std::move(model)};
}

/// Nothing if the ceiling cannot pay for the input and a few tokens of output.
std::optional<Offer> offerFor(const std::string& name, const Model& model, const ChatRequest& request,
                              std::optional<Money> ceiling) {
    const TokenCount inputAtMost = request.inputAtMost(model);
    const Price dearest = model.price.dearestUpTo(inputAtMost);
    Offer offer{.model = name,
                .input = std::min(request.inputLikely(model), inputAtMost),
                .cap = request.cap().value_or(model.maxOutput),
                .capIsOpen = !request.cap(),
                .inputAtWorst = dearest.cost({.input = inputAtMost}),
                .perCapToken = dearest.cost({.output = request.choices})};
    offer.inputEstimate = model.price.cost({.input = offer.input});

    const Money spare = ceiling.value_or(largestBudget) - offer.inputAtWorst;
    const TokenCount affordable =
        offer.perCapToken == Money() ? offer.cap : spare.nanos() / offer.perCapToken.nanos();
    if (spare < Money() || affordable < (ceiling ? std::min(offer.cap, leastUsefulCap) : offer.cap)) {
        return std::nullopt;
    }
    offer.cap = std::min(offer.cap, affordable);
    offer.expectedOutput = std::min(offer.cap, likelyOutput) * request.choices;
    return offer;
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

} // namespace

Caller identifyCaller(const Policy& policy, const Credential& credential, const Headers& headers,
                      const std::string& userInBody) {
    const ClientKey& key = credential.key;
    if (credential.isConsole) {
        return callerFor(policy, parseHeader(headers, "x-headgate-user", parseName).value_or(key.user));
    }
    if (!key.isService) {
        return callerFor(policy, key.user);
    }
    const std::string user = parseHeader(headers, "x-headgate-user", parseName)
                                 .value_or(userInBody.empty() ? key.user : userInBody);
    checkName(user);
    const std::optional<std::string> plan = parseHeader(headers, "x-headgate-plan", parseName);
    if (plan && policy.plans.find(*plan) == nullptr) {
        throw BadInput("The policy has no plan '{}'; {}", *plan, suggestion(*plan, policy.plans.names()));
    }
    if (user == key.user) {
        return serviceCaller(policy, user);
    }
    Caller caller = callerFor(policy, user, plan);
    caller.service = key.user;
    caller.team = caller.team.empty() ? serviceCaller(policy, key.user).team : caller.team;
    return caller;
}

bool dependsOnBudget(const Policy& policy, const ChatRequest& request) {
    return request.model == autoModel && std::ranges::any_of(policy.routes, [](const Route& route) {
               return route.budgetUsedOver.has_value();
           });
}

CallPlan planCall(const Policy& policy, const Caller& caller, const Headers& headers,
                  const ChatRequest& request, double budgetUsed) {
    const std::string servicePlan = caller.service.empty() ? "" : serviceCaller(policy, caller.service).plan;
    CallPlan plan;
    plan.priority = std::max(parseHeader(headers, "x-priority", parsePriority).value_or(Priority::Normal),
                             planNamed(policy, caller.plan).maxPriority);
    plan.patience =
        std::min(policy.longestWait(plan.priority),
                 parseHeader(headers, "x-headgate-max-wait", parseSeconds).value_or(Duration::max()));
    const std::optional<Money> ceiling =
        lower(parseHeader(headers, "x-headgate-max-cost", Money::parse),
              lower(planNamed(policy, caller.plan).maxCallCost, planNamed(policy, servicePlan).maxCallCost));
    plan.hasCeiling = ceiling.has_value();

    const CallTraits traits{plan.priority,    caller.plan,       request.prompt, request.text.likely(),
                            request.hasTools, request.hasImages, budgetUsed};
    std::vector<std::string> models = chooseModels(policy, request, traits, plan);
    for (const std::string& name : {caller.plan, servicePlan}) {
        const Plan& allowed = planNamed(policy, name);
        std::erase_if(models, [&](const std::string& model) { return !allowed.allows(model); });
        if (models.empty()) {
            throw ApiError(403, "model_not_in_plan", "The plan '{}' does not include {}'{}'; it has {}.",
                           name, plan.tier.empty() ? "" : "any model of the tier ",
                           plan.tier.empty() ? request.model : plan.tier,
                           allowed.models->empty() ? "no models" : joined(*allowed.models));
        }
    }
    for (const std::string& name : models) {
        const Model& model = *policy.models.find(name);
        // The size is a guess, so the last model is left to judge for itself.
        const bool tooSmall =
            name != models.back() && request.inputLikely(model) > model.maxInput.value_or(mostTokensPerCall);
        if (auto offer = tooSmall ? std::nullopt : offerFor(name, model, request, ceiling)) {
            plan.offers.push_back(std::move(*offer));
        }
    }
    if (plan.offers.empty()) {
        throw ApiError(
            400, "request_too_large",
            "This call may cost more than the {} that one call is allowed; shorten it, or raise the ceiling.",
            ceiling.value_or(largestBudget).text());
    }
    return plan;
}

} // namespace headgate
