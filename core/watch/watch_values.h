#pragma once

#include "core/base/time.h"
#include "core/redis/connection.h"

#include <optional>

// What other programs store, read without trusting it.
namespace headgate {

/// The number may be infinite, but is never NaN.
std::optional<double> storedNumber(const Reply& reply);

struct StoredTime {
    Instant at;
    double ticksPerSecond = 1;
};

/// A Unix time since 2001 in seconds, milliseconds, microseconds or nanoseconds; its size tells which.
std::optional<StoredTime> storedTime(const Reply& reply);

/// Whether it is a time within a year of now, which a number of another kind hardly ever is.
bool isRecentTime(const Reply& reply, Instant now);

/// The name itself if it is text; otherwise with \xNN for each byte that is not plain ASCII.
std::string shownName(const std::string& storedName);

} // namespace headgate
