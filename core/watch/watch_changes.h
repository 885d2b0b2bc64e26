#pragma once

#include "core/redis/connection.h"
#include "core/watch/watch_findings.h"

namespace headgate {

/// Checks and changes the key in one step. Throws Error, with nothing changed, if it is not what its rule
/// says.
Task<> changeWatchedKey(RedisConnection& redis, WatchedKey key, WatchChange change);

} // namespace headgate
