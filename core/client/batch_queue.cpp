#include "core/client/batch_queue.h"

#include <algorithm>

namespace headgate {

template <typename Change>
void BatchQueue::change(std::size_t lane, Change apply) {
    Lane& changed = lanes_[lane];
    if (!changed.rows.empty()) {
        ready_.erase(changed.rows.back());
    }
    if (changed.pausedUntil) {
        paused_.erase({*changed.pausedUntil, lane});
    }
    apply(changed);
    if (changed.pausedUntil) {
        paused_.emplace(*changed.pausedUntil, lane);
    } else if (!changed.rows.empty() && changed.inFlight < changed.width) {
        ready_.insert(changed.rows.back());
    }
}

BatchQueue::BatchQueue(const std::vector<std::size_t>& laneOfRow, const BatchPace& pace)
    : laneOfRow_(laneOfRow), pace_(pace), left_(laneOfRow.size()) {
    lanes_.resize(laneOfRow.empty() ? 0 : std::ranges::max(laneOfRow) + 1, {.width = pace.concurrency});
    for (std::size_t row = laneOfRow.size(); row-- > 0;) {
        change(laneOfRow[row], [row](Lane& lane) { lane.rows.push_back(row); });
    }
}

std::optional<std::size_t> BatchQueue::next(Duration now) {
    while (!paused_.empty() && paused_.begin()->first <= now) {
        change(paused_.begin()->second, [](Lane& lane) { lane.pausedUntil.reset(); });
    }
    // A paused lane keeps its place, or a limit on everyone would be met once for each user in the file.
    if (ready_.empty() || now < nextTurn_ || inFlight_ + std::ssize(paused_) >= pace_.concurrency) {
        return std::nullopt;
    }
    const std::size_t row = *ready_.begin();
    change(laneOfRow_[row], [](Lane& lane) {
        lane.rows.pop_back();
        ++lane.inFlight;
    });
    ++inFlight_;
    if (pace_.perMinute) {
        nextTurn_ = now + Duration(1min) / *pace_.perMinute;
    }
    return row;
}

void BatchQueue::ended(std::size_t row, bool hadToWait) {
    --inFlight_;
    --left_;
    change(laneOfRow_[row], [hadToWait](Lane& lane) {
        --lane.inFlight;
        lane.width += hadToWait ? 0 : 1;
    });
}

void BatchQueue::throttled(std::size_t row, Duration until) {
    --inFlight_;
    change(laneOfRow_[row], [&](Lane& lane) {
        lane.rows.push_back(row);
        lane.width = std::max<std::int64_t>(--lane.inFlight, 1);
        lane.pausedUntil = std::max(until, lane.pausedUntil.value_or(until));
    });
}

std::optional<Duration> BatchQueue::wakeAt(Duration now) const {
    std::optional<Duration> wake = nextTurn_ > now ? std::optional(nextTurn_) : std::nullopt;
    if (!paused_.empty()) {
        wake = std::min(wake.value_or(Duration::max()), paused_.begin()->first);
    }
    return wake;
}

} // namespace headgate
