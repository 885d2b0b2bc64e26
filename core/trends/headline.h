#pragma once

#include "core/limiter/readings.h"

namespace headgate {

struct BucketStatus {
    BucketReading reading;
    bool isRefusing = false;
    /// By the forecast, if that is before it resets.
    std::optional<Instant> runsOutAt;
};

/// The figures at the top of the Overview.
struct Headline {
    Totals lastMinute;
    Totals today;
    Money held;
    std::int64_t inFlight = 0;
    std::int64_t waiting = 0;
    Duration longestWait{};
    std::optional<BucketStatus> dailyBudget; ///< Everyone's.
    std::optional<Duration> medianLatency;
    std::optional<Duration> p99Latency;

    Subject topSpender; ///< Of the last ten minutes, if anything was spent.
    double topSpenderShare = 0;

    /// Of the last minute's calls, by a limit or by the relay.
    std::optional<double> refusedShare() const;
};

} // namespace headgate
