#pragma once

#include "core/net/sync.h"
#include "core/redis/address.h"
#include "core/redis/command.h"
#include "core/redis/script.h"

#include <span>

namespace headgate {

class RedisCluster;
class RedisNode;

/// One connection to Redis, be that one server, the primary that sentinels name, or a Cluster. The
/// connection opens when first used, and again after a failure. The tasks of one loop may share it; they take
/// turns.
class RedisConnection {
public:
    explicit RedisConnection(RedisAddress address, Duration timeout = 5s);
    ~RedisConnection();
    RedisConnection(const RedisConnection&) = delete;
    RedisConnection& operator=(const RedisConnection&) = delete;

    const RedisAddress& address() const { return address_; }

    /// Throws RedisError, also for an error reply.
    Task<Reply> call(Command command);

    /// Sends all at once. An error reply about one key's type or rights is returned, and any other is thrown.
    Task<std::vector<Reply>> pipeline(std::vector<Command> commands);

    /// Runs a script on keys of one slot, and loads it if Redis does not have it.
    Task<Reply> run(const Script& script, std::vector<std::string> keys, std::vector<std::string> arguments);

    /// How many servers share the keys, as of the last command.
    std::size_t primaries() const;

    /// Makes what is under way, and all that follows, throw RedisUnreachable.
    void shutDown();

private:
    Task<> connect();
    Task<> connectTo(Endpoint endpoint);
    void disconnect();
    Task<std::vector<Reply>> exchange(std::span<const Command> commands);
    void check(const Reply& reply) const;

    RedisAddress address_;
    Duration timeout_;
    AsyncMutex mutex_;
    /// The sentinels, or the Cluster's members, or the one server; the next to try comes first.
    std::vector<Endpoint> seeds_;
    std::unique_ptr<RedisNode> node_;
    std::unique_ptr<RedisCluster> cluster_;
    std::int64_t failures_ = 0;
    std::string lastFailure_;
    bool shutDown_ = false;
};

} // namespace headgate
