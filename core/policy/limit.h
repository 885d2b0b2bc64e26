#pragma once

#include "core/base/money.h"
#include "core/base/time.h"
#include "core/base/words.h"

#include <bitset>
#include <optional>

namespace headgate {

// Units and algorithms are stored in Redis by their position here.
enum class Unit { Requests, Tokens, Usd, Concurrent };
enum class Algorithm { TokenBucket, SlidingWindow, FixedWindow, LeakyBucket, Calendar, Concurrency };
enum class Mode { Enforce, Watch };
enum class HoldBasis { WorstCase, Estimate };

constexpr Words<Unit, 4> unitWords{"a unit", {"requests", "tokens", "usd", "concurrent"}};
constexpr Words<Algorithm, 6> algorithmWords{
    "an algorithm",
    {"token_bucket", "sliding_window", "fixed_window", "leaky_bucket", "calendar", "concurrency"}};
constexpr Words<Mode, 2> modeWords{"a mode", {"enforce", "watch"}};
constexpr Words<HoldBasis, 2> holdWords{"a way to hold", {"worst_case", "estimate"}};
constexpr Words<std::size_t, 7> weekdayWords{"a day", {"mon", "tue", "wed", "thu", "fri", "sat", "sun"}};

/// So much of a unit. USD counts in nano-dollars.
struct Quantity {
    Unit unit = Unit::Requests;
    std::int64_t count = 0;

    /// Throws BadInput, also for an amount too large to be counted exactly.
    static Quantity parse(Unit unit, std::string_view text);

    Money money() const { return Money::fromNanos(count); }

    /// Exact and plain, as parse reads it: "1500", "0.25".
    std::string decimal() const;

    /// Exact, for sentences: "1,500", "$0.25".
    std::string text() const;

    bool operator==(const Quantity&) const = default;
};

/// The `per` of a limit.
struct Period {
    /// For algorithms other than the calendar, a month is 30 days.
    Duration length = 1min;
    /// Written as day, week or month, so that it can follow the calendar.
    bool onCalendar = false;

    static Period parse(std::string_view text);
    std::string text() const;

    bool operator==(const Period&) const = default;
};

/// A minute of the week on the policy's wall clock.
struct WallTime {
    std::size_t weekday = 0; ///< Monday is 0.
    std::chrono::minutes sinceMidnight{};
};

/// Another amount for part of the week. If `to` is not after `from`, it runs into the next day.
struct ScheduleEntry {
    std::bitset<7> days;
    std::chrono::minutes from{};
    std::chrono::minutes to{};
    Quantity amount;

    bool covers(WallTime time) const;

    /// None if it is for every day.
    std::vector<std::string> dayWords() const;

    bool operator==(const ScheduleEntry&) const = default;
};

struct Limit {
    Quantity amount;
    Period per; ///< Unused by a concurrency limit.
    Algorithm algorithm = Algorithm::SlidingWindow;
    std::optional<Quantity> burst;
    std::string model; ///< Empty for all models.
    Mode mode = Mode::Enforce;
    std::vector<ScheduleEntry> schedule;
    bool countCached = true;
    HoldBasis hold = HoldBasis::WorstCase;
    bool pace = false;

    static Limit dailyBudget(Money budget);

    Unit unit() const { return amount.unit; }
    bool isDailyBudget() const {
        return unit() == Unit::Usd && per.length == 24h && algorithm == Algorithm::Calendar &&
               model.empty() && mode == Mode::Enforce;
    }
    Algorithm defaultAlgorithm() const;
    Quantity amountAt(WallTime time) const;

    /// Tells a subject's buckets apart: unit, period, mode and model, but never the amount.
    std::string bucketId() const;

    /// "20 requests per minute", "$5 per month on gpt-4.1".
    std::string text() const;

    /// The same without the amount: "requests per minute".
    std::string kindText() const;

    /// Throws BadInput if the fields contradict each other.
    void check() const;

    bool operator==(const Limit&) const = default;
};

using Limits = std::vector<Limit>;

/// The limit in `limits` that governs the same bucket as `like`, or null.
const Limit* findTwin(const Limits& limits, const Limit& like);

} // namespace headgate
