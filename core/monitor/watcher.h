#pragma once

#include "core/monitor/watch_rules.h"
#include "core/redis/connection.h"

#include <deque>
#include <map>

namespace headgate {

/// Another program's limiter key as of now. What the key and its rule cannot tell is left unset.
struct WatchedKey {
    std::string key;
    WatchKind kind = WatchKind::TokenBucket;
    WatchLabels labels;
    std::optional<double> capacity;
    std::optional<double> used;
    std::optional<double> remaining;
    std::optional<Duration> untilFull;
    std::optional<double> callsPerMinute; ///< An estimate, from how the key has moved.
    std::string note;                     ///< Why something is unknown.

    std::optional<double> fill() const;
};

/// Finds and reads other programs' limiter keys. It only ever reads.
class Watcher {
public:
    static constexpr std::size_t mostKeys = 20'000;

    Watcher(RedisConnection& redis, WatchRules rules) : redis_(redis), rules_(std::move(rules)) {}

    /// Goes on through the keyspace for a few pages. Returns true when a pass is complete.
    Task<bool> discover();

    bool isFull() const { return keys_.size() >= mostKeys; }

    /// Every key found so far, in order of name. `now` is Redis's time.
    Task<std::vector<WatchedKey>> read(Instant now);

private:
    struct Tracked {
        const WatchRule* rule = nullptr;
        WatchLabels labels;
        std::optional<Instant> missingSince;
        /// What the key last held, and when that was so.
        std::optional<std::pair<Instant, double>> last;
        std::optional<Instant> firstRead;
        std::deque<std::pair<Instant, double>> taken; ///< In the last minute.
    };

    static void readBucket(const Reply& fields, Instant now, Tracked& tracked, WatchedKey& reading);
    static void readCounter(const Reply& count, const Reply& lifetime, Instant now, Tracked& tracked,
                            WatchedKey& reading);
    static WatchedKey interpret(const std::string& key, Tracked& tracked, std::span<const Reply, 2> replies,
                                Instant now);

    RedisConnection& redis_;
    WatchRules rules_;
    std::string cursor_ = "0";
    std::map<std::string, Tracked> keys_;
};

} // namespace headgate
