#pragma once

#include "core/watch/watch_history.h"
#include "core/watch/watcher.h"

namespace headgate {

/// Follows other programs' limiter keys for a console, at a pace that Redis can bear.
class WatchMonitor {
public:
    WatchMonitor(RedisConnection& redis, WatchRules rules) : redis_(redis), newRules_(std::move(rules)) {}

    /// Takes effect at the next reading.
    void setRules(WatchRules rules) { newRules_ = std::move(rules); }

    /// Searches on, and reads the keys again if that is due.
    Task<> refresh(Instant now);

    const WatchFindings& findings() const { return findings_; }

    /// The emptiest first.
    const std::vector<WatchedKey>& keys() const { return keys_; }

    /// Adds the keys' lines over the charts' range. Watched keys have no tokens and no spend.
    void addLines(Charts& charts) const { history_.addLines(charts); }

private:
    RedisConnection& redis_;
    std::optional<WatchRules> newRules_;
    std::optional<Watcher> watcher_;
    WatchHistory history_;
    std::vector<WatchedKey> keys_;
    WatchFindings findings_;
    Instant readAt_;
    Instant nextDiscovery_;
};

} // namespace headgate
