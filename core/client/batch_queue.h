#pragma once

#include "core/base/time.h"

#include <map>
#include <optional>
#include <set>
#include <vector>

namespace headgate {

struct BatchPace {
    std::int64_t concurrency = 4;
    std::optional<std::int64_t> perMinute;
};

/// Decides which row goes when. It has no clock: times are since the run began.
///
/// Rows of one user and model meet the same limits, and form a lane. A throttle pauses its lane, which then
/// widens by one call for each that passes, so that a limit is not stormed and other lanes go on.
class BatchQueue {
public:
    /// Rows are known by their places in `laneOfRow`, and lanes are numbered from 0.
    BatchQueue(const std::vector<std::size_t>& laneOfRow, const BatchPace& pace);

    /// A row to send now. Its sender calls `ended` or `throttled`.
    std::optional<std::size_t> next(Duration now);

    void ended(std::size_t row, bool hadToWait = false);
    void throttled(std::size_t row, Duration until);

    /// When to ask again, unless a call ends first.
    std::optional<Duration> wakeAt(Duration now) const;

    std::int64_t inFlight() const { return inFlight_; }
    bool isPaused() const { return !paused_.empty(); }
    bool isDone() const { return left_ == 0; }

private:
    struct Lane {
        std::vector<std::size_t> rows; ///< The next is the last.
        std::int64_t inFlight = 0;
        std::int64_t width = 0;
        std::optional<Duration> pausedUntil;
    };

    template <typename Change>
    void change(std::size_t lane, Change apply);

    std::vector<std::size_t> laneOfRow_;
    std::vector<Lane> lanes_;
    std::set<std::size_t> ready_; ///< The next row of each lane that may send.
    std::set<std::pair<Duration, std::size_t>> paused_;
    BatchPace pace_;
    Duration nextTurn_{};
    std::int64_t inFlight_ = 0;
    std::size_t left_;
};

} // namespace headgate
