#pragma once

#include "core/policy/calendar.h"
#include "core/trends/charts.h"

namespace headgate {

/// The time that charts cover.
struct TimeRange {
    enum class Kind { Last, ThisMonth, LastMonth, Fixed };

    Kind kind = Kind::Last;
    Duration length = 15min;
    Instant end; ///< For Kind::Fixed.

    std::pair<Instant, Instant> at(Instant now, const Calendar& calendar) const;
    bool operator==(const TimeRange&) const = default;
};

struct ChartQuery {
    TimeRange range;
    Grouping grouping = Grouping::ByModel;
    Subject subject; ///< Whose calls are charted.
    /// Whether refusals by limit and latency are wanted. Only the journal has them.
    bool needsJournal = false;
    bool hasAllModels = false; ///< Otherwise only the leading ones have lines.
    bool isService =
        false; ///< The subject is a service, and the journal's calls are those for its end users.

    bool operator==(const ChartQuery&) const = default;
};

} // namespace headgate
