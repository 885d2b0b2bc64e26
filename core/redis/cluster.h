#pragma once

#include "core/redis/node.h"

#include <map>

namespace headgate {

/// Sends each command to the primary that has its key, and follows the Cluster's redirections. A cluster
/// that has thrown NetError is of no more use.
class RedisCluster {
public:
    RedisCluster(const RedisAddress& address, Duration timeout) : address_(address), timeout_(timeout) {}

    /// Learns who has which slots from a node that is open already.
    Task<> learnFrom(Endpoint endpoint, std::unique_ptr<RedisNode> node);

    /// Replicas too. Any of them can tell a later connection where things are.
    const std::vector<Endpoint>& members() const { return members_; }
    std::size_t primaries() const { return primaries_.size(); }

    /// The member that was last sent a command.
    const Endpoint& lastUsed() const { return members_.at(lastUsed_); }

    Task<std::vector<Reply>> exchange(std::span<const Command> commands);
    void close();

private:
    struct PendingCommand {
        std::size_t index = 0;
        std::optional<std::size_t> importer; ///< The member that is taking its slot over.
    };

    std::size_t memberAt(const std::string& host, std::int64_t port);
    std::size_t memberFor(const Command& command) const;
    Task<std::vector<Reply>> send(std::size_t member, std::vector<Command> commands);
    bool needsRetry(const Reply& reply, PendingCommand& pending);

    const RedisAddress& address_;
    Duration timeout_;
    std::vector<Endpoint> members_;
    std::vector<std::size_t> primaries_;
    std::vector<std::uint16_t> owners_; ///< By slot.
    std::map<std::size_t, std::unique_ptr<RedisNode>> nodes_;
    std::size_t lastUsed_ = 0;
    bool isClosed_ = false;
};

std::uint16_t slotOf(std::string_view key);

} // namespace headgate
