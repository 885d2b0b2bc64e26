#pragma once

#include "core/base/time.h"

#include <QDate>

#include <array>
#include <optional>

// The one forecast, for the Spend page, the Overview and the alerts. The rest of today goes at the pace of
// the last minutes, and later days go as the last weeks' did. Amounts are in a unit's counts, such as
// nano-dollars.
namespace headgate {

/// What was used on each day of the last eight weeks. The last is yesterday.
struct PastDays {
    static constexpr std::size_t count = 56;

    std::array<double, count> used{};
    std::size_t first = count; ///< The first day with a call.

    /// What a subject used that is now blocked is history, but says nothing of the days to come.
    void add(std::size_t day, std::int64_t amount, bool isBlocked) {
        used.at(day) += isBlocked ? 0 : static_cast<double>(amount);
        first = std::min(first, day);
    }

    /// The day of the first call is left out, since it may have begun at any hour.
    std::size_t wholeDays() const { return first == 0 ? count : count - std::min(first + 1, count); }
};

/// A level, a trend and a factor for each weekday. After a clear step up or down, the level is that of the
/// days since.
class DayModel {
public:
    static constexpr std::size_t leastDays = 7;

    /// Nothing, with too little history.
    static std::optional<DayModel> fit(const PastDays& past, QDate today);

    /// Today is 0.
    double on(int daysAhead) const;

    /// How far the sum of the days up to `lastDay` can be off, nine times in ten.
    double margin(double shareOfToday, int lastDay) const;

private:
    double factorOn(int daysAhead) const { return factors_.at(static_cast<std::size_t>(daysAhead % 7)); }

    std::array<double, 7> factors_{}; ///< From today's weekday on.
    double level_ = 0;
    double centre_ = 0; ///< The day of which `level_` is the level.
    double slope_ = 0;
    double noise_ = 0; ///< A day's standard deviation, widened for a short history.
    /// As multiples of a day's variance.
    double levelVariance_ = 0;
    double slopeVariance_ = 0;
};

class Forecast {
public:
    /// `pace` is in counts a second. Without `days`, the pace goes on past midnight.
    Forecast(Instant now, Instant dayEnd, std::optional<double> pace, std::optional<DayModel> days)
        : now_(now), dayEnd_(dayEnd), pace_(pace), days_(days) {}

    /// Whether there is enough history to go by until then.
    bool reaches(Instant end) const { return days_ || (pace_ && end <= dayEnd_); }

    /// What will be used from now until then.
    double until(Instant end) const;

    /// How far that can be off, nine times in ten. `end` is the end of a day.
    std::optional<double> margin(Instant end) const;

    /// When so much more will have been used, if that is before `end`.
    std::optional<Instant> whenUsed(double amount, Instant end) const;

private:
    /// In counts a second.
    double rateOn(int daysAhead) const;

    Instant now_;
    Instant dayEnd_;
    std::optional<double> pace_;
    std::optional<DayModel> days_;
};

} // namespace headgate
