#include "core/watch/watch_adoption.h"

namespace headgate {

bool canAdopt(const WatchRule& rule) {
    return rule.capacity && (rule.window || rule.refillPerSecond);
}

Limit adoptedLimit(const WatchRule& rule, Unit unit) {
    const auto quantity = [&](double figure) {
        const double amount = unit == Unit::Requests ? figure / rule.costPerCall : figure;
        const Quantity rounded =
            Quantity::parse(unit, fmt::format("{:.{}f}", amount, unit == Unit::Usd ? 6 : 0));
        if (rounded.count == 0) {
            throw BadInput("In {}, its figures come to nothing; check its unit and its cost per call.",
                           unitWords[unit]);
        }
        return rounded;
    };
    const Duration period = rule.window.value_or(1min);
    const double capacity = rule.capacity.value_or(0);
    Limit limit{.amount = quantity(capacity),
                .per = Period::parse(durationText(period)),
                .algorithm = algorithmWords.parse(watchKindWords[rule.kind]),
                .mode = Mode::Watch};
    if (rule.kind == WatchKind::TokenBucket) {
        limit.burst = limit.amount;
        limit.amount = quantity(rule.refillPerSecond.value_or(0) * toSeconds(period));
    }
    return limit;
}

std::optional<Owner> likelyOwner(const WatchRuleUse& use, const Policy& policy) {
    const bool isPerUser = use.rule->keys.contains("{user}");
    const std::string plan = use.labels.plan.empty() && isPerUser ? policy.defaultPlan : use.labels.plan;
    if (!use.rule->labels.user.empty()) {
        return Owner{{Subject::Kind::User, use.labels.user}};
    }
    if (policy.plans.find(plan) != nullptr) {
        return Owner{{Subject::Kind::Plan, plan}, isPerUser};
    }
    if (const std::string model = policy.modelKnownAs(use.labels.model);
        !use.labels.model.empty() && !model.empty()) {
        return Owner{{Subject::Kind::Model, model}};
    }
    return std::nullopt;
}

} // namespace headgate
