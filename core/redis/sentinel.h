#pragma once

#include "core/redis/node.h"

namespace headgate {

/// Asks the sentinels in turn, and connects to the primary that one of them names. Those that fail go to the
/// back of `sentinels`. Throws NetError if none leads to a primary.
Task<std::unique_ptr<RedisNode>> openPrimary(std::vector<Endpoint>& sentinels, const RedisAddress& address,
                                             Duration timeout);

} // namespace headgate
