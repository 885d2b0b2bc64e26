#include "core/spend/effects.h"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace headgate {
namespace {

/// Below this share, a price has only been rounded, or met another mix of long and short calls.
constexpr double leastPriceChange = 0.02;
constexpr std::int64_t negligibleBesideLargest = 200;

double per(std::int64_t part, std::int64_t whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 0;
}

Money roundedNanos(double nanos) {
    return Money::fromNanos(std::llround(nanos));
}

struct AverageCall {
    double input;
    double cachedShare;
    double writtenShare;
    double output;
    double fees;
    double forTokens;

    explicit AverageCall(const Totals& totals)
        : input(per(totals.input, totals.requests)), cachedShare(per(totals.cached, totals.input)),
          writtenShare(per(totals.cacheWrite, totals.input)), output(per(totals.output, totals.requests)),
          fees(per(totals.fees.nanos(), totals.requests)),
          forTokens(per((totals.spent - totals.fees).nanos(), totals.requests)) {}

    double inputRate(const Rates& rates) const {
        return (1 - cachedShare - writtenShare) * rates.input.dollars() +
               cachedShare * rates.cachedInput.value_or(rates.input).dollars() +
               writtenShare * rates.cacheWrite.value_or(rates.input).dollars();
    }

    double weight(const Rates& rates) const {
        return input * inputRate(rates) + output * rates.output.dollars();
    }
};

/// For a model that the policy no longer prices, the usual proportions.
Rates ratesOf(const Policy& policy, const std::string& model) {
    const Model* listed = policy.models.find(model);
    if (listed != nullptr && listed->price.rates.input + listed->price.rates.output > Money()) {
        return listed->price.rates;
    }
    return {Money::fromDollars(10), Money::fromDollars(40), Money::fromDollars(1)};
}

void addEffectsPerCall(std::vector<Effect>& effects, Effect effect, const Rates& rates) {
    using enum Cause::Reason;
    const AverageCall before(effect.use.earlier);
    const AverageCall after(effect.use.later);
    const auto add = [&](Cause::Reason reason, double nanosPerCall) {
        effect.reason = reason;
        effect.amount = roundedNanos(nanosPerCall * static_cast<double>(effect.use.later.requests));
        effects.push_back(effect);
    };
    add(CallFees, after.fees - before.fees);
    const auto priceOf = [&](const AverageCall& call) { return call.forTokens / call.weight(rates); };
    if (before.weight(rates) <= 0 && after.weight(rates) <= 0) {
        return;
    }
    const double price = priceOf(before.weight(rates) > 0 ? before : after);
    add(Prompts, price * (after.input - before.input) * before.inputRate(rates));
    add(Caching, price * after.input * (after.inputRate(rates) - before.inputRate(rates)));
    add(Replies, price * (after.output - before.output) * rates.output.dollars());
    if (const double repriced = after.forTokens - price * after.weight(rates);
        std::abs(repriced) > leastPriceChange * after.forTokens) {
        effect.priceFactor = price > 0 ? priceOf(after) / price : 0;
        add(Cause::Reason::Price, repriced);
    }
}

/// A model that is new to the spender counts at what its calls cost now.
Effect moveBetweenModels(Effect whole) {
    const ModelUse& all = whole.use;
    double nanos = 0;
    double mostGained = 0;
    double mostLost = 0;
    for (const auto& [model, use] : whole.spender->models) {
        const double gained =
            per(use.later.requests, all.later.requests) - per(use.earlier.requests, all.earlier.requests);
        const Totals& priced = use.earlier.requests > 0 ? use.earlier : use.later;
        nanos +=
            gained * static_cast<double>(all.later.requests) * per(priced.spent.nanos(), priced.requests);
        if (gained > mostGained) {
            std::tie(mostGained, whole.model) = std::tie(gained, model);
        } else if (gained < mostLost) {
            std::tie(mostLost, whole.formerModel) = std::tie(gained, model);
        }
    }
    whole.reason = Cause::Reason::Model;
    whole.amount = roundedNanos(nanos);
    return whole;
}

} // namespace

void ModelUse::add(const ModelUse& other, std::int64_t sign) {
    earlier.add(other.earlier, sign);
    later.add(other.later, sign);
    days.resize(std::max(days.size(), other.days.size()));
    for (const auto& [day, others] : std::views::zip(days, other.days)) {
        day.requests += sign * others.requests;
        day.spent += Money::fromNanos(sign * others.spent.nanos());
    }
}

std::vector<Effect> effectsOn(const Spender& spender, const Policy& policy) {
    Effect whole{.spender = &spender};
    for (const ModelUse& use : spender.models | std::views::values) {
        whole.use.add(use);
    }
    const Totals& earlier = whole.use.earlier;
    const Totals& later = whole.use.later;
    const Money change = later.spent - earlier.spent;
    if (earlier.requests <= 0 || later.requests <= 0) {
        whole.reason = later.requests > 0 ? Cause::Reason::New : Cause::Reason::Stopped;
        whole.amount = change;
        return change == Money() ? std::vector<Effect>() : std::vector{whole};
    }

    whole.amount = roundedNanos(static_cast<double>(later.requests - earlier.requests) *
                                per(earlier.spent.nanos(), earlier.requests));
    std::vector<Effect> effects{whole, moveBetweenModels(whole)};
    for (const auto& [model, use] : spender.models) {
        if (use.earlier.requests > 0 && use.later.requests > 0) {
            addEffectsPerCall(effects, {.spender = &spender, .model = model, .use = use},
                              ratesOf(policy, model));
        }
    }

    // The largest effect takes up the rounding, and the effects that are too small to speak of.
    const auto size = [](const Effect& effect) { return std::abs(effect.amount.nanos()); };
    std::ranges::stable_sort(effects, std::greater(), size);
    const std::int64_t negligible = size(effects.front()) / negligibleBesideLargest;
    while (effects.size() > 1 && size(effects.back()) <= negligible) {
        effects.pop_back();
    }
    effects.front().amount = change;
    for (const Effect& effect : effects | std::views::drop(1)) {
        effects.front().amount = effects.front().amount - effect.amount;
    }
    std::erase_if(effects, [](const Effect& effect) { return effect.amount == Money(); });
    return effects;
}

} // namespace headgate
