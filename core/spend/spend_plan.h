#pragma once

#include "core/limiter/usage_scan.h"
#include "core/spend/spend_report.h"

namespace headgate {

/// What one of the ledger's days or months counts towards in a report.
struct PeriodRoles {
    bool isInPeriod = false;
    bool isCompared = false;
    bool isEarlier = false;
    std::optional<std::size_t> bar;
    std::vector<std::size_t> earlierOfBars;
    std::optional<std::size_t> comparedDay; ///< Counted from the first.
    std::optional<std::size_t> pastDay;     ///< Of PastDays.

    bool isInComparison() const { return isCompared || isEarlier; }
};

/// The days and months to read for one purpose, each once.
struct SpendPlan {
    enum class Purpose {
        Ranking,  ///< Only the period.
        Causes,   ///< The compared days and the earlier ones.
        Rows,     ///< All that a row shows.
        Total,    ///< That, and the earlier line of the bars.
        Forecast, ///< Only the past days.
    };

    SpendPlan(const SpendReport& report, Purpose purpose, Book book);

    std::vector<std::string> periods;
    std::vector<PeriodRoles> roles; ///< For each of them.

    bool anyHas(const std::set<std::size_t>& places, bool PeriodRoles::* role) const;
};

/// The book that the query's filters need, or at least that of groups.
Book filteredBook(const SpendFilters& filters);

/// A report with its periods and empty bars. Throws BadInput for a query that the ledger cannot answer.
SpendReport outlineReport(const SpendQuery& query, const Calendar& calendar, Instant now);

} // namespace headgate
