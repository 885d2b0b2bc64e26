#include "core/monitor/watcher.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace headgate {
namespace {

constexpr int pagesPerTurn = 20;
constexpr std::size_t keysPerPipeline = 250;
constexpr Duration keptWhileMissing = 15min;
constexpr Duration toleratedSkew = 5s;
constexpr Duration leastForRate = 2s;
constexpr double firstMillisecondTime = 1e11; // As seconds, this is over three thousand years away.

std::optional<double> numberIn(const Reply& reply) {
    double number = 0;
    const char* end = reply.text.data() + reply.text.size();
    const auto [stop, error] = std::from_chars(reply.text.data(), end, number);
    return error == std::errc() && stop == end && !std::isnan(number) ? std::optional(number) : std::nullopt;
}

std::optional<Instant> timeIn(const Reply& reply) {
    const double number = numberIn(reply).value_or(-1);
    const double seconds = number >= firstMillisecondTime ? number / 1000 : number;
    return seconds >= 0 && seconds < firstMillisecondTime ? std::optional(Instant(fromSeconds(seconds)))
                                                          : std::nullopt;
}

double refilled(const WatchRule& rule, double tokens, Duration elapsed) {
    const double level = tokens + std::max(toSeconds(elapsed), 0.0) * rule.refillPerSecond.value_or(0);
    return std::min(level, rule.capacity.value_or(level));
}

/// Two commands for every key, so that the replies are easy to pair up.
void addCommands(std::vector<Command>& commands, const std::string& key, const WatchRule& rule, Instant now) {
    switch (rule.kind) {
    case WatchKind::TokenBucket:
        commands.emplace_back("HMGET", key, "tokens", "last_update");
        break;
    case WatchKind::SlidingWindow:
        commands.emplace_back(
            "ZCOUNT", key,
            fmt::format("({:.6f}", toSeconds((now - rule.window.value_or(0s)).time_since_epoch())), "+inf");
        break;
    case WatchKind::FixedWindow:
        commands.emplace_back("GET", key);
        break;
    }
    commands.emplace_back("PTTL", key);
}

void setUsed(WatchedKey& reading, double used) {
    reading.used = used;
    if (reading.capacity) {
        reading.remaining = std::max(*reading.capacity - used, 0.0);
    }
}

} // namespace

std::optional<double> WatchedKey::fill() const {
    return remaining && capacity ? std::optional(std::clamp(*remaining / *capacity, 0.0, 1.0)) : std::nullopt;
}

Task<bool> Watcher::discover() {
    for (int page = 0; page < pagesPerTurn; ++page) {
        const Reply found =
            co_await redis_.call(Command("SCAN", cursor_, "MATCH", scanPattern(rules_), "COUNT", "1000"));
        for (const Reply& key : found.items.at(1).items) {
            const bool wanted = !isFull() && !keys_.contains(key.text) && !key.text.starts_with("headgate:{");
            for (auto rule = rules_.begin(); wanted && rule != rules_.end(); ++rule) {
                if (const auto labels = rule->match(key.text)) {
                    keys_[key.text] = {.rule = &*rule, .labels = *labels};
                    break;
                }
            }
        }
        cursor_ = found.items.at(0).text;
        if (cursor_ == "0") {
            co_return true;
        }
    }
    co_return false;
}

void Watcher::readBucket(const Reply& fields, Instant now, Tracked& tracked, WatchedKey& reading) {
    const WatchRule& rule = *tracked.rule;
    const std::optional<double> tokens = numberIn(fields.items.at(0));
    const std::optional<Instant> updated = timeIn(fields.items.at(1));
    if (tokens && std::isinf(*tokens) && *tokens > 0) {
        reading.note = "unlimited";
        return;
    }
    if (!tokens || std::isinf(*tokens) || !updated) {
        reading.note = "its tokens or last_update is not a number";
        return;
    }
    if (*updated > now + toleratedSkew) {
        reading.note = "its writer's clock is ahead, so no refill is counted";
    } else if (!rule.capacity) {
        reading.note = "no rule gives its capacity; this is its level when last used";
    }
    reading.remaining = std::max(refilled(rule, *tokens, now - *updated), 0.0);
    if (rule.capacity && rule.refillPerSecond) {
        reading.used = *rule.capacity - *reading.remaining;
        reading.untilFull =
            fromSeconds(std::min(*reading.used / *rule.refillPerSecond, toSeconds(400 * 24h)));
    }
    if (const auto last = std::exchange(tracked.last, {{*updated, *tokens}});
        last && *updated > last->first) {
        tracked.taken.emplace_back(
            now, std::max(refilled(rule, last->second, *updated - last->first) - *tokens, 0.0));
    }
}

void Watcher::readCounter(const Reply& count, const Reply& lifetime, Instant now, Tracked& tracked,
                          WatchedKey& reading) {
    const std::optional<double> used = numberIn(count);
    if (!used || std::isinf(*used) || *used < 0) {
        reading.note = "it does not hold a count";
        return;
    }
    setUsed(reading, *used);
    if (lifetime.integer >= 0) {
        reading.untilFull = std::min<std::chrono::milliseconds>(lifetime.integer * 1ms, 400 * 24h);
    } else {
        reading.note = "it has no expiry, so its window never ends";
    }
    if (const auto last = std::exchange(tracked.last, {{now, *used}})) {
        tracked.taken.emplace_back(now, *used >= last->second ? *used - last->second : *used);
    }
}

WatchedKey Watcher::interpret(const std::string& key, Tracked& tracked, std::span<const Reply, 2> replies,
                              Instant now) {
    const WatchRule& rule = *tracked.rule;
    WatchedKey reading{key, rule.kind, tracked.labels, rule.capacity};
    const bool missing = replies[1].integer == -2;
    tracked.missingSince = missing ? std::optional(tracked.missingSince.value_or(now)) : std::nullopt;
    if (replies[0].isError()) {
        reading.note = "its type does not fit the rule's kind";
        return reading;
    }
    if (rule.kind == WatchKind::SlidingWindow) {
        setUsed(reading, static_cast<double>(replies[0].integer));
        reading.callsPerMinute =
            static_cast<double>(replies[0].integer) * (60 / toSeconds(rule.window.value_or(1min)));
        return reading;
    }
    if (missing) { // These limiters let a key expire once it is full.
        setUsed(reading, 0);
        tracked.last = {now, rule.kind == WatchKind::TokenBucket ? rule.capacity.value_or(0) : 0};
    } else if (rule.kind == WatchKind::TokenBucket) {
        readBucket(replies[0], now, tracked, reading);
    } else {
        readCounter(replies[0], replies[1], now, tracked, reading);
    }

    tracked.firstRead = tracked.firstRead.value_or(now);
    std::erase_if(tracked.taken,
                  [&](const auto& entry) { return entry.first + 1min <= now || entry.second == 0; });
    if (const Duration seen = std::min<Duration>(now - *tracked.firstRead, 1min);
        reading.used && seen >= leastForRate) {
        double sum = 0;
        for (const auto& entry : tracked.taken) {
            sum += entry.second;
        }
        reading.callsPerMinute = sum / rule.costPerCall * 60 / toSeconds(seen);
    }
    return reading;
}

Task<std::vector<WatchedKey>> Watcher::read(Instant now) {
    std::erase_if(keys_, [&](const auto& entry) {
        return entry.second.missingSince.value_or(now) + keptWhileMissing < now;
    });
    std::vector<WatchedKey> readings;
    for (auto next = keys_.begin(); next != keys_.end();) {
        std::vector<Command> commands;
        for (auto key = next; key != keys_.end() && commands.size() < 2 * keysPerPipeline; ++key) {
            addCommands(commands, key->first, *key->second.rule, now);
        }
        const std::vector<Reply> replies = co_await redis_.pipeline(std::move(commands));
        for (std::span<const Reply> rest = replies; !rest.empty(); rest = rest.subspan(2), ++next) {
            readings.push_back(interpret(next->first, next->second, rest.first<2>(), now));
        }
    }
    co_return readings;
}

} // namespace headgate
