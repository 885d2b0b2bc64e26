#include "core/spend/causes.h"

#include "core/base/decimal.h"
#include "core/spend/spend_report.h"

#include <QLocale>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace headgate {
namespace {

using Reason = Cause::Reason;

constexpr std::size_t mostCauses = 5;
// Both are shares of all effects' sizes together.
constexpr double standsAlone = 0.04;
constexpr double worthNaming = 0.015;

double sizeOf(Money amount) {
    return std::abs(amount.dollars());
}

double ratio(std::int64_t part, std::int64_t whole) {
    return static_cast<double>(part) / static_cast<double>(std::max<std::int64_t>(whole, 1));
}

/// Effects of one reason.
struct Pool {
    std::vector<const Effect*> effects;
    Money amount;

    void add(const Effect& effect) {
        effects.push_back(&effect);
        amount += effect.amount;
    }

    const Effect& largest() const {
        return *std::ranges::max(effects, {}, [](const Effect* effect) { return sizeOf(effect->amount); });
    }

    template <typename Projection>
    bool agreesOn(Projection projection) const {
        return std::ranges::all_of(effects, [&](const Effect* effect) {
            return projection(*effect) == projection(*effects.front());
        });
    }
};

std::vector<Pool> poolsOf(const std::vector<Effect>& effects, double allSizes) {
    std::vector<Pool> pools;
    std::map<std::string, Pool> prices;
    std::map<std::pair<Reason, std::string>, Pool> teams;
    for (const Effect& effect : effects) {
        if (effect.reason == Reason::Price) {
            prices[effect.model].add(effect);
        } else if (!effect.spender->user.empty() && sizeOf(effect.amount) >= standsAlone * allSizes) {
            pools.emplace_back().add(effect);
        } else {
            teams[{effect.reason, effect.spender->team}].add(effect);
        }
    }
    std::map<Reason, Pool> everyone;
    for (auto& [place, pool] : teams) {
        if (sizeOf(pool.amount) >= standsAlone * allSizes) {
            pools.push_back(std::move(pool));
        } else {
            for (const Effect* effect : pool.effects) {
                everyone[place.first].add(*effect);
            }
        }
    }
    pools.append_range(prices | std::views::values);
    pools.append_range(everyone | std::views::values);
    return pools;
}

/// "3.1 times as long", "24% longer", "30% shorter".
std::string comparedWords(double factor, std::string_view as, std::string_view more, std::string_view less) {
    if (factor >= 2) {
        return fmt::format("{:.{}f} times as {}", factor, factor < 10 ? 1 : 0, as);
    }
    const double percent = std::abs(factor - 1) * 100;
    return fmt::format("{:.{}f}% {}", percent, percent < 1 ? 1 : 0, factor > 1 ? more : less);
}

/// Of each effect's own change, by its calls, so that a shift of calls between users is no part of it.
template <typename Measure>
std::pair<double, double> meanChange(const Pool& pool, Measure measure) {
    double before = 0;
    double after = 0;
    double calls = 0;
    for (const Effect* effect : pool.effects) {
        const auto weight = static_cast<double>(effect->use.later.requests);
        before += weight * measure(effect->use.earlier);
        after += weight * measure(effect->use.later);
        calls += weight;
    }
    return {before / calls, after / calls};
}

std::string lengthWords(const Pool& pool, std::string_view what, TokenCount Totals::* tokens) {
    const auto [before, after] =
        meanChange(pool, [=](const Totals& totals) { return ratio(totals.*tokens, totals.requests); });
    return fmt::format("{} {}", what,
                       before > 0 ? comparedWords(after / before, "long", "longer", "shorter") : "longer");
}

std::string cachingWords(const Pool& pool) {
    const auto [before, after] =
        meanChange(pool, [](const Totals& totals) { return 100 * ratio(totals.cached, totals.input); });
    if (std::lround(before) == std::lround(after) || (after < before) != (pool.amount > Money())) {
        return pool.amount > Money() ? "More written to cache" : "Less written to cache";
    }
    return fmt::format("Read from cache {} from {:.0f}% to {:.0f}%", after < before ? "fell" : "rose", before,
                       after);
}

std::string explain(const Pool& pool, const ModelUse& use, bool knowsAllEarlierUsers) {
    const Effect& largest = pool.largest();
    const bool rose = pool.amount > Money();
    switch (largest.reason) {
    case Reason::Calls:
        if (rose != (use.later.requests > use.earlier.requests)) {
            return rose ? "More of the dearer calls" : "Fewer of the dearer calls";
        }
        return comparedWords(ratio(use.later.requests, use.earlier.requests), "many", "more", "fewer") +
               " calls";
    case Reason::Prompts:
        return lengthWords(pool, "Prompts", &Totals::input);
    case Reason::Replies:
        return lengthWords(pool, "Replies", &Totals::output);
    case Reason::Caching:
        return cachingWords(pool);
    case Reason::CallFees:
        return rose ? "More fees for each call" : "Fewer fees for each call";
    case Reason::Model:
        if (pool.agreesOn([](const Effect& effect) { return std::tie(effect.model, effect.formerModel); })) {
            return fmt::format("Calls moved from {} to {}", largest.formerModel, largest.model);
        }
        return rose ? "Calls moved to dearer models" : "Calls moved to cheaper models";
    case Reason::Price:
        return largest.priceFactor > 0 || !rose
                   ? "A new price: tokens " + comparedWords(largest.priceFactor, "dear", "dearer", "cheaper")
                   : "A new price: tokens were free";
    case Reason::New:
        return fmt::format("{}, with {} call{}", knowsAllEarlierUsers ? "New" : "New among the top spenders",
                           groupThousands(std::to_string(use.later.requests)),
                           use.later.requests == 1 ? "" : "s");
    default:
        return "No calls any more";
    }
}

/// The day that best parts the calls by their cost, unless they had changed from the first day on.
std::optional<std::size_t> firstChangedDay(const ModelUse& use, Reason reason) {
    if (reason == Reason::New) {
        const auto first = std::ranges::find_if(use.days, [](const auto& day) { return day.requests > 0; });
        const auto day = static_cast<std::size_t>(first - use.days.begin());
        return day > 0 && first != use.days.end() ? std::optional(day) : std::nullopt;
    }
    if (reason == Reason::Calls || reason == Reason::Stopped) {
        return std::nullopt;
    }
    ModelUse::Day before{use.earlier.requests, use.earlier.spent};
    ModelUse::Day after{use.later.requests, use.later.spent};
    std::optional<std::size_t> best;
    double clearest = 0;
    for (std::size_t day = 0; day < use.days.size() && after.requests > 0; ++day) {
        const double gap =
            ratio(after.spent.nanos(), after.requests) - ratio(before.spent.nanos(), before.requests);
        const double evidence =
            gap * gap * static_cast<double>(before.requests) * static_cast<double>(after.requests);
        if (use.days[day].requests > 0 && evidence > clearest) {
            clearest = evidence;
            best = before.requests > use.earlier.requests ? std::optional(day) : std::nullopt;
        }
        before = {before.requests + use.days[day].requests, before.spent + use.days[day].spent};
        after = {after.requests - use.days[day].requests, after.spent - use.days[day].spent};
    }
    return best;
}

/// `isBesideOthers` if another cause has the same reason and concerns a part of the same callers.
std::string titleOf(const Cause& cause, const Pool& pool, bool isBesideOthers) {
    const std::string onModel =
        cause.model.empty() || cause.reason == Reason::Model ? "" : " on " + cause.model;
    if (cause.reason == Reason::Price) {
        return cause.model;
    }
    if (!cause.user.empty()) {
        return labelOf(Dimension::User, cause.user) + onModel;
    }
    const bool areAllUsers = std::ranges::none_of(
        pool.effects, [](const Effect* effect) { return effect->spender->user.empty(); });
    if (areAllUsers && (cause.reason == Reason::New || cause.reason == Reason::Stopped)) {
        return fmt::format("{} {}users{}", pool.effects.size(), cause.reason == Reason::New ? "new " : "",
                           cause.team.value_or("").empty() ? "" : " in " + *cause.team);
    }
    if (!cause.team) {
        return (isBesideOthers ? "Other teams" : "Several teams") + onModel;
    }
    if (cause.team->empty()) {
        return (isBesideOthers ? "Other users in no team" : "Users in no team") + onModel;
    }
    return (isBesideOthers ? "The rest of team " : "Team ") + *cause.team + onModel;
}

Cause causeOf(const Pool& pool, const Comparison& comparison, std::span<const Pool> named) {
    const Effect& largest = pool.largest();
    Cause cause{largest.reason, pool.amount};
    if (cause.reason != Reason::Price) {
        if (pool.agreesOn([](const Effect& effect) { return effect.spender; })) {
            cause.user = largest.spender->user;
        }
        if (pool.agreesOn([](const Effect& effect) { return effect.spender->team; })) {
            cause.team = largest.spender->team;
        }
    }
    if (pool.agreesOn([](const Effect& effect) { return effect.model; })) {
        cause.model = largest.model;
    }
    ModelUse use;
    for (const Effect* effect : pool.effects) {
        use.add(effect->use);
    }
    cause.title = titleOf(cause, pool, std::ranges::any_of(named, [&](const Pool& other) {
                              const Effect& its = other.largest();
                              return &other != &pool && its.reason == cause.reason &&
                                     its.spender->team == cause.team.value_or(its.spender->team);
                          }));
    cause.explanation = explain(pool, use, comparison.knowsAllEarlierUsers);
    // Among several spenders, the cost of a call also moves with who makes the calls.
    const bool isAlone = pool.effects.size() == 1;
    if (const auto day =
            firstChangedDay(isAlone || cause.reason == Reason::New ? use : largest.use, cause.reason);
        day && (isAlone || cause.reason == Reason::New || cause.reason == Reason::Price)) {
        cause.since = comparison.firstDay.addDays(static_cast<qint64>(*day));
        cause.explanation += " since " + QLocale::c().toString(cause.since, "d MMMM").toStdString();
    }
    return cause;
}

} // namespace

std::vector<Cause> findCauses(const Comparison& comparison, const Policy& policy) {
    std::vector<Effect> effects;
    for (const Spender& spender : comparison.spenders) {
        effects.append_range(effectsOn(spender, policy) | std::views::as_rvalue);
    }
    Cause rest{.title = "Everything else"};
    double allSizes = 0;
    for (const Effect& effect : effects) {
        rest.amount += effect.amount;
        allSizes += sizeOf(effect.amount);
    }
    std::vector<Pool> pools = poolsOf(effects, allSizes);
    std::erase_if(pools, [&](const Pool& pool) { return sizeOf(pool.amount) < worthNaming * allSizes; });
    std::ranges::stable_sort(pools, std::greater(), [](const Pool& pool) { return sizeOf(pool.amount); });
    pools.resize(std::min(pools.size(), mostCauses));

    std::vector<Cause> causes;
    for (const Pool& pool : pools) {
        causes.push_back(causeOf(pool, comparison, pools));
        rest.amount = rest.amount - pool.amount;
    }
    causes.push_back(rest);
    return causes;
}

} // namespace headgate
