#pragma once

#include "core/ledger/usage_query.h"
#include "core/spend/cause.h"
#include "core/spend/day_span.h"
#include "core/trends/headline.h"

namespace headgate {

/// The one name that each of some dimensions must have. A user's is its qualified name.
using SpendFilters = std::map<Dimension, std::string>;

struct SpendQuery {
    std::string period = "this month"; ///< See DaySpan::parse.
    std::string against = "previous";  ///< See earlierSpan.
    std::vector<Dimension> by{Dimension::Team, Dimension::User};
    SpendFilters filters;

    bool operator==(const SpendQuery&) const = default;
};

/// Whether the ledger has the two together.
bool arePaired(Dimension one, Dimension other);

/// The query with more filters. What it groups by gives way to the next finer thing where a filter has made
/// that a single row, or does not pair with it.
SpendQuery narrowed(SpendQuery query, const SpendFilters& filters);

/// The user, model, team, plan or key of that name.
std::optional<Subject> subjectNamed(Dimension dimension, const std::string& name);

/// "42 of shop", "no team".
std::string labelOf(Dimension dimension, const std::string& name);

/// What will have been spent when the period ends.
struct SpendForecast {
    Money expected;
    std::optional<std::pair<Money, Money>> range; ///< Holds the outcome nine times in ten.
    std::vector<Money> toCome;                    ///< For each bar. Only the largest rows have it.
};

struct SpendRow {
    std::string name;
    std::string label;
    bool isRest = false; ///< Stands for all of its parent that no other row has.
    Totals totals;
    Totals compared; ///< On the report's compared days.
    std::optional<Totals> earlier;
    std::vector<Money> bars; ///< Empty if they are not known.
    std::optional<SpendForecast> forecast;
    std::optional<BucketStatus> budget; ///< Its budget whose period is most like the report's, as of now.
    std::vector<SpendRow> rows;         ///< The dearest first. They add up to this row.

    std::optional<Money> change() const {
        return earlier ? std::optional(compared.spent - earlier->spent) : std::nullopt;
    }
};

struct SpendBar {
    DaySpan days;
    Instant from;
    Instant to;
    /// In the earlier period, on the nearest such weekday, in that hour or in that month.
    std::optional<Money> earlier;
};

struct SpendReport {
    /// How far the reading has come. A report of each stage is right, and lacks only what comes later.
    enum class Stage { Totals, Groups, Causes, Whole };
    enum class Step { Hour, Day, Month };

    /// So many rows have a part of their own in the bars.
    static constexpr std::size_t mostStacked = 6;

    SpendQuery query;
    Stage stage = Stage::Totals;
    Instant at;
    QDate today;
    DaySpan period;
    /// The period's days that are over, since half a day would look like a fall. Just today is compared as it
    /// is.
    DaySpan compared;
    DaySpan earlierPeriod;
    /// As many days of that period. Nothing, if the ledger no longer has them.
    std::optional<DaySpan> earlier;

    Step step = Step::Day;
    std::vector<SpendBar> bars;
    SpendRow total;
    Money savedByCache; ///< At today's prices.
    /// The largest first. With the last, which is everything else, they add up to the total's change.
    std::vector<Cause> causes;
    std::string noForecast; ///< Why a period that is not over has none.
    std::string note;       ///< What the rows lack, if anything.

    bool isOver() const { return period.last < today; }
};

using SpendReportPtr = std::shared_ptr<const SpendReport>;

} // namespace headgate
