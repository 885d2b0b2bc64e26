#include "core/monitor/chart_query.h"

#include <algorithm>

namespace headgate {

std::pair<Instant, Instant> TimeRange::at(Instant now, const Calendar& calendar) const {
    const QDate today = calendar.dateAt(now);
    const QDate first = today.addDays(1 - today.day());
    switch (kind) {
    case Kind::ThisMonth:
        return {std::min(calendar.startOf(first), now - 1min), now};
    case Kind::LastMonth:
        return {calendar.startOf(first.addMonths(-1)), calendar.startOf(first)};
    case Kind::Fixed:
        return {end - length, end};
    case Kind::Last:
        break;
    }
    return {now - length, now};
}

} // namespace headgate
