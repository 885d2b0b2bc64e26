#pragma once

#include "core/net/stream.h"
#include "core/net/sync.h"
#include "core/redis/address.h"
#include "core/redis/command.h"

#include <span>

struct redisReader;

namespace headgate {

/// An open connection to one server. A node that has thrown NetError is of no more use.
class RedisNode {
public:
    /// Logs in as `address` says. Throws RedisError if that is refused.
    static Task<std::unique_ptr<RedisNode>> open(Endpoint endpoint, const RedisAddress& address,
                                                 Duration timeout);

    RedisNode(Stream stream, Duration timeout);

    /// What the server said of itself: its "mode", such as "cluster", or its "role", such as "master".
    const std::string& fact(std::string_view name) const { return hello_.field(name).text; }

    Task<std::vector<Reply>> exchange(std::span<const Command> commands);

    /// Whether the server has closed the connection while it was idle.
    bool hasLapsed() const;
    void close() { stream_.close(); }

private:
    Stream stream_;
    Duration timeout_;
    std::unique_ptr<redisReader, void (*)(redisReader*)> reader_;
    Stopwatch idle_;
    Reply hello_;
};

} // namespace headgate
