#pragma once

#include "core/base/time.h"
#include "core/base/words.h"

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

    bool operator==(const WatchLabels&) const = default;
};

/// Says how to read some of another program's keys. The figures are in that program's own unit.
struct WatchRule {
    std::string keys;
    WatchKind kind = WatchKind::TokenBucket;
    std::optional<double> capacity;
    std::optional<double> refillPerSecond;
    std::optional<Duration> window;
    double costPerCall = 1;
    WatchLabels labels;
    /// Fields of a hash. A bucket has both; a counter has the first if it is no plain string.
    std::string levelField;
    std::string timeField;
    std::shared_ptr<const re2::RE2> pattern;

    /// Throws BadInput if the text is no usable pattern.
    void setKeys(const std::string& text);

    /// Nothing if the rule is not for this key.
    std::optional<WatchLabels> match(const std::string& key) const;
};

using WatchRules = std::vector<WatchRule>;
using WatchRulePtr = std::shared_ptr<const WatchRule>;

/// A rule for keys that look like a limiter's, and that no rule reads. Keys do not tell their capacity.
struct WatchProposal {
    WatchRule rule;
    std::size_t keyCount = 0;
    std::string example;
    /// False if the shape could as well be a cached number or a timeline, and the name does not tell.
    bool isLikely = false;
};

/// Throws BadInput, with the line where there is one.
WatchRules readWatchRules(const std::string& document);

WatchRules presetWatchRules();

/// One rule as a YAML mapping on one line. Fields at their defaults are left out.
std::string watchRuleText(const WatchRule& rule);

/// YAML that readWatchRules reads back.
std::string writeWatchRules(const WatchRules& rules);

/// Where a proposal must go among `rules`, so that none of them takes its keys first.
std::size_t placeFor(const WatchProposal& proposal, const WatchRules& rules);

} // namespace headgate
