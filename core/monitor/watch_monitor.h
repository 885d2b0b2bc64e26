#pragma once

#include "core/monitor/watch_history.h"
#include "core/watch/watcher.h"

namespace headgate {

/// The part of a monitor that follows other programs' limiter keys.
class WatchMonitor {
public:
    WatchMonitor(RedisConnection& redis, WatchRules rules) : redis_(redis), newRules_(std::move(rules)) {}

    /// Takes effect at the next reading.
    void setRules(WatchRules rules) { newRules_ = std::move(rules); }

    /// Adds what the view shows of them. The snapshot's time, state and chart range are set already.
    Task<> read(Snapshot& snapshot, const View& view);

private:
    Task<> refresh(Instant now);

    /// Puts the keys' lines in place of any others. They have no tokens and no spend.
    void addCharts(Charts& charts) const;

    RedisConnection& redis_;
    std::optional<WatchRules> newRules_;
    std::optional<Watcher> watcher_;
    WatchHistory history_;
    std::vector<WatchedKey> keys_;
    WatchFindings summary_; ///< All but the keys.
    Instant readAt_;
    Instant nextDiscovery_;
};

} // namespace headgate
