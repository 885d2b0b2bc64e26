#pragma once

#include "core/policy/calendar.h"

namespace headgate {

/// The first and the last instant of the range that somebody typed; either end may be empty. An end is a day
/// ("2027-01-05", "today", "yesterday", "tuesday"), a day and a time, a time of today ("14:30"), an RFC 3339
/// time, or how long ago ("2h"). Days and times are the calendar's, and the last day or second is included.
/// Throws BadInput.
std::pair<Instant, Instant> parseTimeRange(const std::string& from, const std::string& to,
                                           const Calendar& calendar, Instant now);

} // namespace headgate
