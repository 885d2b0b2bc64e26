#include "core/redis/connection.h"

#include "core/redis/cluster.h"
#include "core/redis/sentinel.h"

#include <algorithm>
#include <ranges>

namespace headgate {

RedisConnection::RedisConnection(RedisAddress address, Duration timeout)
    : address_(std::move(address)), timeout_(timeout), seeds_{address_.endpoint} {
    seeds_.insert(seeds_.end(), address_.moreSentinels.begin(), address_.moreSentinels.end());
}

RedisConnection::~RedisConnection() = default;

void RedisConnection::check(const Reply& reply) const {
    if (reply.isError()) {
        throwIfError(reply, address_.where());
    }
}

Task<> RedisConnection::connectTo(Endpoint endpoint) {
    std::unique_ptr<RedisNode> node = co_await RedisNode::open(endpoint, address_, timeout_);
    if (node->fact("mode") == "sentinel") {
        throw RedisError("{0} is a sentinel; write its URL as redis+sentinel://{0}/MASTER.", endpoint.text());
    }
    if (node->fact("mode") != "cluster") {
        node_ = std::move(node);
        co_return;
    }
    auto cluster = std::make_unique<RedisCluster>(address_, timeout_);
    co_await cluster->learnFrom(endpoint, std::move(node));
    cluster_ = std::move(cluster);
}

Task<> RedisConnection::connect() {
    if (!address_.masterName.empty()) {
        node_ = co_await openPrimary(seeds_, address_, timeout_);
        co_return;
    }
    const Stopwatch searching;
    for (std::size_t left = seeds_.size(); !node_ && !cluster_;) {
        try {
            co_await connectTo(seeds_.front());
        } catch (const NetError&) {
            std::ranges::rotate(seeds_, seeds_.begin() + 1);
            if (--left == 0 || searching.elapsed() >= timeout_ / 2) {
                throw;
            }
        }
    }
}

void RedisConnection::disconnect() {
    if (cluster_) {
        seeds_ = cluster_->members();
        if (!std::ranges::contains(seeds_, address_.endpoint)) {
            seeds_.push_back(address_.endpoint);
        }
        std::ranges::stable_partition(seeds_,
                                      [&](const Endpoint& each) { return each != cluster_->lastUsed(); });
    }
    cluster_.reset();
    node_.reset();
}

Task<std::vector<Reply>> RedisConnection::exchange(std::span<const Command> commands) {
    const std::int64_t failuresBefore = failures_;
    const AsyncMutex::Lock lock = co_await mutex_.lock();
    // Tasks that queued behind a failure share it. Otherwise each would add a timeout to the next one's wait.
    if (failures_ != failuresBefore) {
        throw RedisUnreachable("{}", lastFailure_);
    }
    try {
        if (node_ && node_->hasLapsed()) {
            node_.reset();
        }
        if (!node_ && !cluster_ && !shutDown_) {
            co_await connect();
        }
        if (shutDown_) {
            throw NetError("the connection was shut down");
        }
        Task<std::vector<Reply>> exchanging =
            cluster_ ? cluster_->exchange(commands) : node_->exchange(commands);
        std::vector<Reply> replies = co_await std::move(exchanging);
        if (!replies.empty() && replies.front().isError("READONLY")) {
            // Reconnecting finds the new primary after a failover.
            throw NetError("it is a replica, and takes no writes");
        }
        co_return replies;
    } catch (const NetError& error) {
        disconnect();
        ++failures_;
        lastFailure_ =
            fmt::format("Cannot reach Redis at {} ({}); check the address, and that Redis runs there.",
                        address_.where(), error.what());
        throw RedisUnreachable("{}", lastFailure_);
    }
}

Task<Reply> RedisConnection::call(Command command) {
    std::vector<Reply> replies = co_await exchange(std::span(&command, 1));
    check(replies.front());
    co_return std::move(replies.front());
}

Task<std::vector<Reply>> RedisConnection::pipeline(std::vector<Command> commands) {
    std::vector<Reply> replies = co_await exchange(commands);
    for (const Reply& reply : replies) {
        const bool isOthersKey = reply.isError("NOPERM") && reply.text.contains(" key");
        if (!reply.isError("WRONGTYPE") && !isOthersKey) {
            check(reply);
        }
    }
    co_return replies;
}

Task<Reply> RedisConnection::run(const Script& script, std::vector<std::string> keys,
                                 std::vector<std::string> arguments) {
    Command command(script.readOnly ? "EVALSHA_RO" : "EVALSHA", script.sha1, std::to_string(keys.size()));
    command.words.reserve(command.words.size() + keys.size() + arguments.size());
    command.words.append_range(keys | std::views::as_rvalue);
    command.words.append_range(arguments | std::views::as_rvalue);
    std::vector<Reply> replies = co_await exchange(std::span(&command, 1));
    if (replies.front().isError("NOSCRIPT")) {
        command.words[0] = script.readOnly ? "EVAL_RO" : "EVAL";
        command.words[1] = script.source;
        co_return co_await call(std::move(command));
    }
    check(replies.front());
    co_return std::move(replies.front());
}

std::size_t RedisConnection::primaries() const {
    return cluster_ ? cluster_->primaries() : 1;
}

void RedisConnection::shutDown() {
    shutDown_ = true;
    if (node_) {
        node_->close();
    }
    if (cluster_) {
        cluster_->close();
    }
}

} // namespace headgate
