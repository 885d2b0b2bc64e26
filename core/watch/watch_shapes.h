#pragma once

#include "core/redis/connection.h"
#include "core/watch/watch_rules.h"

#include <map>

namespace headgate {

/// How a key that looks like a limiter's is laid out.
struct WatchShape {
    WatchKind kind = WatchKind::TokenBucket;
    std::string levelField;
    std::string timeField;
    Duration lifetime{}; ///< What is left of its TTL; zero if it has none.
};

using WatchShapes = std::map<std::string, WatchShape>;

/// Looks at each key, at a cost that does not grow with its size, and returns those that look like a
/// limiter's.
Task<WatchShapes> findShapes(RedisConnection& redis, std::vector<std::string> keys, Instant now);

} // namespace headgate
