#pragma once

#include "core/redis/connection.h"
#include "core/watch/watch_findings.h"

namespace headgate {

/// A refill gives a key its whole capacity and keeps its expiry. A reset deletes it.
enum class WatchChange { Refill, Reset };

/// A bucket can be refilled only to a capacity that is known.
bool canRefill(const WatchedKey& key);

/// Checks and changes the key in one step. Throws Error, with nothing changed, if it is not what its rule
/// says.
Task<> changeWatchedKey(RedisConnection& redis, WatchedKey key, WatchChange change);

} // namespace headgate
