#pragma once

#include "core/watch/watch_rules.h"

namespace headgate {

/// Another program's limiter key as of now. What the key and its rule cannot tell is left unset.
struct WatchedKey {
    std::string key; ///< Fit to be shown: bytes that are not text are written as \xNN.
    WatchKind kind = WatchKind::TokenBucket;
    WatchLabels labels;
    std::optional<double> capacity;
    std::optional<double> used;
    std::optional<double> remaining;
    std::optional<Duration> untilFull;
    std::optional<double> callsPerMinute; ///< An estimate, from how the key has moved.
    std::string note;                     ///< Why something is unknown.
    std::string storedName;               ///< The bytes by which Redis knows it.
    WatchRulePtr rule;

    std::optional<double> fill() const;

    /// A bucket can be refilled only to a capacity that is known.
    bool canRefill() const { return kind == WatchKind::TokenBucket ? fill().has_value() : used.has_value(); }
};

/// A rule that reads at least one key.
struct WatchRuleUse {
    WatchRulePtr rule;
    std::size_t keyCount = 0;
    WatchLabels labels; ///< Those that all of its keys share.
};

/// A refill gives a key its whole capacity and keeps its expiry. A reset deletes it.
enum class WatchChange { Refill, Reset };

/// What a search for other programs' limiter keys has found.
struct WatchFindings {
    bool hasKeys = false; ///< Counting those that are only proposed.

    /// The share of the keyspace that has been searched, until all of it has been once.
    std::optional<double> progress;
    bool isFull = false; ///< There may be more keys than are followed.
    std::vector<WatchRuleUse> rulesInUse;
    std::vector<WatchProposal> proposals;
};

} // namespace headgate
