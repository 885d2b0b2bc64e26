#include "core/watch/watch_shapes.h"

#include "core/watch/watch_values.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

namespace headgate {
namespace {

constexpr Duration longestLifetime = 32 * 24h;
constexpr std::size_t mostFields = 8;

bool isCount(const Reply& value, Instant now) {
    const double number = storedNumber(value).value_or(-1);
    return number >= 0 && std::isfinite(number) && !isRecentTime(value, now);
}

std::optional<WatchShape> shapeOfHash(const std::vector<Reply>& pairs, Duration lifetime, Instant now) {
    static const RE2 levelName("(?i)t|tk|level|(\\w*[_-])?(available|current|remaining)?(tokens?|allowance|"
                               "permits|remaining|available)([_-]?(left|remaining|available))?");
    static const RE2 notLevelName("(?i)max|total|used|cap|limit|per|rate|input|output|prompt|completion");
    static const RE2 timeName("(?i)ts?|[\\w-]*(last|time|stamp|updat|refill|refresh)[\\w-]*");
    static const RE2 notTimeName("(?i)next|expir|creat|reset");
    static const RE2 countName("(?i)count|counter|hits|requests|calls|used");
    WatchShape bucket{.lifetime = lifetime};
    std::optional<WatchShape> counter;
    for (std::size_t at = 0; at + 1 < pairs.size() && pairs.size() <= 2 * mostFields; at += 2) {
        const std::string& field = pairs[at].text;
        const Reply& value = pairs[at + 1];
        if (isRecentTime(value, now)) {
            if (RE2::FullMatch(field, timeName) && !RE2::PartialMatch(field, notTimeName)) {
                bucket.timeField = field;
            }
        } else if (storedNumber(value) && RE2::FullMatch(field, levelName) &&
                   !RE2::PartialMatch(field, notLevelName)) {
            bucket.levelField = field;
        } else if (lifetime > 0s && isCount(value, now) && RE2::FullMatch(field, countName)) {
            counter = {.kind = WatchKind::FixedWindow, .levelField = field, .lifetime = lifetime};
        }
    }
    return bucket.levelField.empty() || bucket.timeField.empty() ? counter : bucket;
}

/// A key of another type than its command's gets an error reply, which has no shape.
Command probeFor(const std::string& key, const std::string& type) {
    if (type == "hash") {
        return Command("HRANDFIELD", key, std::to_string(mostFields + 1), "WITHVALUES");
    }
    return type == "zset" ? Command("ZRANGE", key, "-1", "-1", "WITHSCORES")
                          : Command("GETRANGE", key, "0", "63");
}

std::optional<WatchShape> shapeOf(const std::string& type, const Reply& content, const Reply& ttl,
                                  Instant now) {
    const bool expires = ttl.integer > 0 && ttl.integer <= toMilliseconds(longestLifetime);
    const Duration lifetime = expires ? ttl.integer * 1ms : 0ms;
    if (type == "hash") {
        return shapeOfHash(content.items, lifetime, now);
    }
    if (type == "zset" && !content.items.empty() && isRecentTime(content.items.back(), now)) {
        return WatchShape{.kind = WatchKind::SlidingWindow, .lifetime = lifetime};
    }
    if (type == "string" && expires && isCount(content, now)) {
        return WatchShape{.kind = WatchKind::FixedWindow, .lifetime = lifetime};
    }
    return std::nullopt;
}

} // namespace

Task<WatchShapes> findShapes(RedisConnection& redis, std::vector<std::string> keys, Instant now) {
    WatchShapes shapes;
    if (keys.empty()) {
        co_return shapes;
    }
    std::vector<Command> questions;
    questions.reserve(keys.size());
    for (const std::string& key : keys) {
        questions.emplace_back("TYPE", key);
    }
    const std::vector<Reply> types = co_await redis.pipeline(std::move(questions));
    std::vector<Command> probes;
    for (std::size_t index = 0; index < keys.size(); ++index) {
        probes.push_back(probeFor(keys[index], types[index].text));
        probes.emplace_back("PTTL", keys[index]);
    }
    const std::vector<Reply> replies = co_await redis.pipeline(std::move(probes));
    for (std::size_t index = 0; index < keys.size(); ++index) {
        if (const auto shape = shapeOf(types[index].text, replies[2 * index], replies[2 * index + 1], now)) {
            shapes[keys[index]] = *shape;
        }
    }
    co_return shapes;
}

} // namespace headgate
