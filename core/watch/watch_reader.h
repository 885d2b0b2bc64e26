#pragma once

#include "core/redis/connection.h"
#include "core/watch/watch_findings.h"

namespace headgate {

/// Reads one key by its rule, and remembers enough of it to estimate its rate.
class WatchReader {
public:
    /// Two commands for every key, so that the replies are easy to pair up.
    using Replies = std::span<const Reply, 2>;

    WatchReader(const std::string& key, WatchRulePtr rule);

    const WatchRulePtr& rule() const { return blank_.rule; }

    /// Takes a rule that reads the key in the same way without forgetting how the key has moved.
    void setRule(WatchRulePtr rule);

    void addCommands(std::vector<Command>& commands, Instant now) const;

    /// True if the replies show that a log's times are in another unit, so that it must be asked again.
    bool learnTimeUnit(Replies replies);

    WatchedKey interpret(Replies replies, Instant now);

    /// Whether the key was last seen in another layout than its rule's.
    bool isMisfit() const { return isMisfit_; }
    Duration missingFor(Instant now) const { return now - missingSince_.value_or(now); }

private:
    void readBucket(const Reply& fields, Instant now, WatchedKey& reading);
    void readCounter(Replies replies, Instant now, WatchedKey& reading);
    void readLog(Replies replies, Instant now, WatchedKey& reading) const;
    void estimateRate(Instant now, WatchedKey& reading);

    WatchedKey blank_; ///< What is known without reading.
    double ticksPerSecond_ = 1;
    bool isMisfit_ = false;
    std::optional<Instant> missingSince_;
    /// What the key last held, and when that was so.
    std::optional<std::pair<Instant, double>> last_;
    std::optional<Instant> windowEnd_;
    Instant firstRead_;
    Instant readAt_;
    std::vector<std::pair<Instant, double>> taken_; ///< In the last minute.
};

} // namespace headgate
