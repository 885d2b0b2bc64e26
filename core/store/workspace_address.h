#pragma once

#include "core/base/time.h"
#include "core/redis/address.h"

#include <functional>

namespace headgate {

struct WorkspaceAddress {
    RedisAddress redis;
    std::string name = "default";
    /// A time to use in place of Redis's clock. Only tests, replays and the Demo's history have one.
    std::function<std::optional<Instant>()> givenTime;
};

class NoWorkspace : public Error {
public:
    using Error::Error;
};

/// The current policy is missing from Redis, or is not one.
class UnreadablePolicy : public Error {
public:
    using Error::Error;
};

/// The workspace has yet to be migrated.
class OlderFormat : public Error {
public:
    using Error::Error;
};

} // namespace headgate
