#include "core/policy/limit.h"

#include "core/base/decimal.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::int64_t largestCount = 1'000'000'000'000'000;
constexpr Duration longestPeriod = 366 * 24h;

constexpr Words<std::size_t, 6> periodWords{"a period or a duration such as 10s",
                                            {"second", "minute", "hour", "day", "week", "month"}};
constexpr std::array<Period, 6> namedPeriods{
    {{1s}, {1min}, {1h}, {24h, true}, {7 * 24h, true}, {30 * 24h, true}}};

std::string qualifiers(const Limit& limit) {
    return (limit.unit() == Unit::Concurrent ? "" : " per " + limit.per.text()) +
           (limit.model.empty() ? "" : " on " + limit.model) +
           (limit.mode == Mode::Watch ? " (watch only)" : "");
}

std::string noun(Unit unit, bool plural) {
    constexpr std::array<std::string_view, 4> singular{"request", "token", "USD", "concurrent call"};
    return std::string(singular.at(static_cast<std::size_t>(unit))) +
           (plural && unit != Unit::Usd ? "s" : "");
}

} // namespace

Quantity Quantity::parse(Unit unit, std::string_view text) {
    const bool isMoney = unit == Unit::Usd;
    const Quantity quantity{unit, isMoney ? Money::parse(text).nanos() : parseDecimal(text, 0)};
    const Quantity largest{unit, isMoney ? largestBudget.nanos() : largestCount};
    if (quantity.count > largest.count) {
        throw BadInput("'{}' is more than the largest limit, {}; to have no limit, leave it out.", text,
                       largest.text());
    }
    return quantity;
}

std::string Quantity::decimal() const {
    return unit == Unit::Usd ? money().decimal() : std::to_string(count);
}

std::string Quantity::text() const {
    return unit == Unit::Usd ? money().text() : groupThousands(decimal());
}

Period Period::parse(std::string_view text) {
    if (text.empty() || std::isdigit(static_cast<unsigned char>(text.front())) == 0) {
        return namedPeriods.at(periodWords.parse(text));
    }
    const Duration length = parseDuration(text);
    if (length < 1s || length > longestPeriod || length % 1s != 0s) {
        throw BadInput("'{}' is not a usable period; use whole seconds, from 1s to 366d.", text);
    }
    return {length};
}

std::string Period::text() const {
    const auto* named = std::ranges::find(namedPeriods, *this);
    return named == namedPeriods.end() ? durationText(length)
                                       : periodWords[static_cast<std::size_t>(named - namedPeriods.begin())];
}

std::vector<std::string> ScheduleEntry::dayWords() const {
    std::vector<std::string> words;
    for (std::size_t day = 0; day < days.size() && !days.all(); ++day) {
        if (days.test(day)) {
            words.push_back(weekdayWords[day]);
        }
    }
    return words;
}

bool ScheduleEntry::covers(WallTime time) const {
    const bool begun = days.test(time.weekday) && time.sinceMidnight >= from;
    if (from < to) {
        return begun && time.sinceMidnight < to;
    }
    return begun || (days.test((time.weekday + 6) % 7) && time.sinceMidnight < to);
}

Limit Limit::dailyBudget(Money budget) {
    return {
        .amount = {Unit::Usd, budget.nanos()}, .per = Period::parse("day"), .algorithm = Algorithm::Calendar};
}

Algorithm Limit::defaultAlgorithm() const {
    if (unit() == Unit::Concurrent) {
        return Algorithm::Concurrency;
    }
    if (burst) {
        return Algorithm::TokenBucket;
    }
    return per.onCalendar ? Algorithm::Calendar : Algorithm::SlidingWindow;
}

Quantity Limit::amountAt(WallTime time) const {
    const auto entry =
        std::ranges::find_if(schedule, [&](const ScheduleEntry& each) { return each.covers(time); });
    return entry == schedule.end() ? amount : entry->amount;
}

std::string Limit::bucketId() const {
    return fmt::format("{}{}{}{}{}", unitWords[unit()].front(),
                       unit() == Unit::Concurrent ? 0 : per.length / 1s, mode == Mode::Watch ? "w" : "",
                       model.empty() ? "" : "@", model);
}

std::string Limit::text() const {
    return amount.text() + (unit() == Unit::Usd ? "" : " " + noun(unit(), amount.count != 1)) +
           qualifiers(*this);
}

std::string Limit::kindText() const {
    return noun(unit(), true) + qualifiers(*this);
}

void Limit::check() const {
    if ((unit() == Unit::Concurrent) != (algorithm == Algorithm::Concurrency)) {
        throw BadInput("The algorithm {} cannot count {}; leave it out.", algorithmWords[algorithm],
                       noun(unit(), true));
    }
    if (algorithm == Algorithm::Calendar && !per.onCalendar) {
        throw BadInput("A calendar limit is per day, week or month; for {}, use fixed_window.", per.text());
    }
    if (burst && algorithm != Algorithm::TokenBucket) {
        throw BadInput("Only a token_bucket has a burst; remove the burst or change the algorithm.");
    }
    if (!countCached && unit() != Unit::Tokens) {
        throw BadInput("count_cached belongs on a limit in tokens; remove it here.");
    }
    if ((hold == HoldBasis::Estimate || pace) && unit() != Unit::Usd) {
        throw BadInput("hold and pace belong on a limit in usd; remove them here.");
    }
    if (pace && algorithm != Algorithm::Calendar) {
        throw BadInput("pace needs a calendar budget, per day, week or month; remove it here.");
    }
}

const Limit* findTwin(const Limits& limits, const Limit& like) {
    const auto twin = std::ranges::find(limits, like.bucketId(), &Limit::bucketId);
    return twin == limits.end() ? nullptr : &*twin;
}

} // namespace headgate
