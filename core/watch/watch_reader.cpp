#include "core/watch/watch_reader.h"

#include "core/watch/watch_values.h"

#include <algorithm>
#include <cmath>

namespace headgate {
namespace {

constexpr Duration toleratedSkew = 5s;
constexpr Duration leastForRate = 2s;
constexpr Duration longestPause = 1min;
constexpr Duration longestWait = 400 * 24h;
constexpr std::int64_t noSuchKey = -2; // As PTTL says it.

double refilled(const WatchRule& rule, double tokens, Duration elapsed) {
    const double level = tokens + std::max(toSeconds(elapsed), 0.0) * rule.refillPerSecond.value_or(0);
    return rule.capacity ? std::min(level, *rule.capacity) : tokens;
}

void setUsed(WatchedKey& reading, double used) {
    reading.used = used;
    if (reading.capacity) {
        reading.remaining = std::max(*reading.capacity - used, 0.0);
    }
}

/// For a bucket whose level is known, but of which any gauge would be a wrong one.
void setLevelOnly(WatchedKey& reading, double tokens, std::string why) {
    reading.capacity.reset();
    reading.remaining = std::max(tokens, 0.0);
    reading.note = std::move(why);
}

} // namespace

std::optional<double> WatchedKey::fill() const {
    return remaining && capacity ? std::optional(std::clamp(*remaining / *capacity, 0.0, 1.0)) : std::nullopt;
}

WatchReader::WatchReader(const std::string& key, WatchRulePtr rule)
    : blank_{.key = shownName(key), .storedName = key} {
    setRule(std::move(rule));
}

void WatchReader::setRule(WatchRulePtr rule) {
    const WatchLabels labels = rule->match(blank_.storedName).value_or(WatchLabels());
    blank_.labels = {shownName(labels.model), shownName(labels.user), shownName(labels.plan)};
    blank_.kind = rule->kind;
    blank_.capacity = rule->capacity;
    blank_.rule = std::move(rule);
}

void WatchReader::addCommands(std::vector<Command>& commands, Instant now) const {
    const WatchRule& rule = *blank_.rule;
    const std::string& key = blank_.storedName;
    if (rule.kind == WatchKind::SlidingWindow) {
        const double from = toSeconds((now - rule.window.value_or(0s)).time_since_epoch());
        commands.emplace_back("ZCOUNT", key, fmt::format("({:.6f}", from * ticksPerSecond_), "+inf");
        commands.emplace_back("ZRANGE", key, "-1", "-1", "WITHSCORES");
        return;
    }
    if (rule.kind == WatchKind::TokenBucket) {
        commands.emplace_back("HMGET", key, rule.levelField, rule.timeField);
    } else if (rule.levelField.empty()) {
        commands.emplace_back("GETRANGE", key, "0", "63"); // The key may turn out to hold megabytes.
    } else {
        commands.emplace_back("HGET", key, rule.levelField);
    }
    commands.emplace_back("PTTL", key);
}

bool WatchReader::learnTimeUnit(Replies replies) {
    const auto newest = replies[1].items.empty() ? std::nullopt : storedTime(replies[1].items.back());
    return newest && std::exchange(ticksPerSecond_, newest->ticksPerSecond) != newest->ticksPerSecond;
}

WatchedKey WatchReader::interpret(Replies replies, Instant now) {
    // What was taken while nobody looked cannot be placed in time.
    if (const auto before = std::exchange(readAt_, now); now - before > longestPause) {
        last_.reset();
        taken_.clear();
        firstRead_ = now;
    }
    WatchedKey reading = blank_;
    const bool isLog = reading.kind == WatchKind::SlidingWindow;
    isMisfit_ = replies[0].isError();
    const bool missing = !isMisfit_ && (isLog ? replies[1].items.empty() : replies[1].integer == noSuchKey);
    missingSince_ = missing ? std::optional(missingSince_.value_or(now)) : std::nullopt;
    if (isMisfit_) {
        reading.note = "its type does not fit the rule's kind";
        return reading;
    }
    if (isLog) {
        readLog(replies, now, reading);
        return reading;
    }
    if (missing) { // These limiters let a key expire once it is full.
        setUsed(reading, 0);
        last_ = {now, reading.kind == WatchKind::TokenBucket ? reading.capacity.value_or(0) : 0};
    } else if (reading.kind == WatchKind::TokenBucket) {
        readBucket(replies[0], now, reading);
    } else {
        readCounter(replies, now, reading);
    }
    estimateRate(now, reading);
    return reading;
}

void WatchReader::readBucket(const Reply& fields, Instant now, WatchedKey& reading) {
    const WatchRule& rule = *blank_.rule;
    const std::optional<double> tokens = storedNumber(fields.items.at(0));
    const std::optional<StoredTime> updated = storedTime(fields.items.at(1));
    isMisfit_ = std::ranges::any_of(fields.items, &Reply::isNil);
    if (tokens && std::isinf(*tokens) && *tokens > 0) {
        reading.note = "unlimited";
    } else if (!tokens || std::isinf(*tokens)) {
        reading.note = fmt::format("its field {} is not a number", rule.levelField);
    } else if (!rule.capacity) {
        setLevelOnly(reading, *tokens, "no rule gives its capacity; this is its level when last used");
    } else if (!updated) {
        setLevelOnly(
            reading, *tokens,
            fmt::format("its field {} is not a Unix time; this is its level when last used", rule.timeField));
    } else if (*tokens > *rule.capacity) {
        setLevelOnly(reading, *tokens,
                     fmt::format("it holds more than its rule's capacity of {}", *rule.capacity));
    } else {
        if (updated->at > now + toleratedSkew) {
            reading.note = "its writer's clock is ahead, so no refill is counted";
        }
        const double level = refilled(rule, *tokens, now - updated->at);
        reading.remaining = std::max(level, 0.0);
        reading.used = *rule.capacity - *reading.remaining;
        reading.untilFull = fromSeconds(
            std::min((*rule.capacity - level) / rule.refillPerSecond.value_or(1), toSeconds(longestWait)));
        if (const auto last = std::exchange(last_, {{updated->at, *tokens}});
            last && updated->at > last->first) {
            taken_.emplace_back(now, refilled(rule, last->second, updated->at - last->first) - *tokens);
        }
    }
}

void WatchReader::readCounter(Replies replies, Instant now, WatchedKey& reading) {
    const std::optional<double> used = storedNumber(replies[0]);
    if (!used || std::isinf(*used) || *used < 0) {
        reading.note = "it does not hold a count";
        return;
    }
    if (isRecentTime(replies[0], now) && *used > reading.capacity.value_or(0)) {
        reading.note = "it holds a time, not a count";
        return;
    }
    setUsed(reading, *used);
    const bool isNewWindow = windowEnd_ && *windowEnd_ < now;
    windowEnd_.reset();
    if (replies[1].integer >= 0) {
        reading.untilFull = std::min(replies[1].integer, toMilliseconds(longestWait)) * 1ms;
        windowEnd_ = now + *reading.untilFull + 1s;
    } else {
        reading.note = "it has no expiry, so its window never ends";
    }
    if (const auto last = std::exchange(last_, {{now, *used}})) {
        taken_.emplace_back(now, isNewWindow || *used < last->second ? *used : *used - last->second);
    }
}

void WatchReader::readLog(Replies replies, Instant now, WatchedKey& reading) const {
    const Duration window = blank_.rule->window.value_or(1min);
    const auto count = static_cast<double>(replies[0].integer);
    if (!replies[1].items.empty()) {
        const std::optional<StoredTime> newest = storedTime(replies[1].items.back());
        if (!newest || newest->at > now + toleratedSkew) {
            reading.note = newest ? "its times are in the future, so its window cannot be placed"
                                  : "its scores are not Unix times";
            return;
        }
        reading.untilFull = std::max<Duration>(newest->at + window - now, 0s);
    }
    setUsed(reading, count);
    reading.callsPerMinute = count / blank_.rule->costPerCall * (60 / toSeconds(window));
}

void WatchReader::estimateRate(Instant now, WatchedKey& reading) {
    std::erase_if(taken_, [&](const auto& entry) { return entry.first + 1min <= now || entry.second <= 0; });
    const Duration seen = std::min<Duration>(now - firstRead_, 1min);
    if (reading.used && seen >= leastForRate) {
        double sum = 0;
        for (const auto& entry : taken_) {
            sum += entry.second;
        }
        reading.callsPerMinute = sum / blank_.rule->costPerCall * 60 / toSeconds(seen);
    }
}

} // namespace headgate
