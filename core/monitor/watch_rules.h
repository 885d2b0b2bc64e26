#pragma once

#include "core/policy/time.h"
#include "core/policy/words.h"

#include <memory>
#include <optional>

namespace re2 {
class RE2;
}

namespace headgate {

/// The layouts in which hand-written limiters keep their state: a hash, a sorted set and a counter.
enum class WatchKind { TokenBucket, SlidingWindow, FixedWindow };
constexpr Words<WatchKind, 3> watchKindWords{"a kind of key",
                                             {"token_bucket", "sliding_window", "fixed_window"}};

/// Whom a watched key is about, as far as is known.
struct WatchLabels {
    std::string model;
    std::string user;
    std::string plan;
};

/// Says how to read some of another program's keys. Its figures are in that program's own unit.
struct WatchRule {
    std::string keys;
    WatchKind kind = WatchKind::TokenBucket;
    std::optional<double> capacity;
    std::optional<double> refillPerSecond;
    std::optional<Duration> window;
    double costPerCall = 1;
    WatchLabels labels;
    std::shared_ptr<const re2::RE2> pattern;

    /// Nothing if the rule is not for this key.
    std::optional<WatchLabels> match(const std::string& key) const;
};

using WatchRules = std::vector<WatchRule>;

/// Throws BadInput, with the line where there is one.
WatchRules readWatchRules(const std::string& document);

WatchRules presetWatchRules();

/// A pattern for SCAN that finds every key that a rule can match.
std::string scanPattern(const WatchRules& rules);

} // namespace headgate
