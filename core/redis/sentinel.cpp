#include "core/redis/sentinel.h"

#include <algorithm>

namespace headgate {
namespace {

// Sentinels often have no password where the data has one, and then refuse to be given it.
Task<std::unique_ptr<RedisNode>> openSentinel(Endpoint sentinel, const RedisAddress& address,
                                              Duration timeout) {
    const RedisAddress anonymous;
    try {
        co_return co_await RedisNode::open(sentinel, anonymous, timeout);
    } catch (const RedisDenied&) {
        // It wants one.
    }
    const RedisAddress login{.user = address.user, .password = address.password};
    co_return co_await RedisNode::open(sentinel, login, timeout);
}

Task<Endpoint> lookUpPrimary(Endpoint sentinel, const RedisAddress& address, Duration timeout) {
    const std::unique_ptr<RedisNode> node = co_await openSentinel(sentinel, address, timeout);
    if (node->fact("mode") != "sentinel") {
        throw NetError("{} is no sentinel", sentinel.text());
    }
    const Command question("SENTINEL", "get-master-addr-by-name", address.masterName);
    const std::vector<Reply> replies = co_await node->exchange(std::span(&question, 1));
    throwIfError(replies.front(), sentinel.text());
    if (replies.front().isNil()) {
        throw NetError("the sentinel at {} watches no master '{}'", sentinel.text(), address.masterName);
    }
    sentinel.host = replies.front().items.at(0).text;
    sentinel.port = static_cast<std::uint16_t>(std::stoi(replies.front().items.at(1).text));
    co_return sentinel;
}

} // namespace

Task<std::unique_ptr<RedisNode>> openPrimary(std::vector<Endpoint>& sentinels, const RedisAddress& address,
                                             Duration timeout) {
    const Stopwatch searching;
    for (std::size_t left = sentinels.size();; std::ranges::rotate(sentinels, sentinels.begin() + 1)) {
        try {
            const Endpoint primary = co_await lookUpPrimary(sentinels.front(), address, timeout / 3);
            std::unique_ptr<RedisNode> node = co_await RedisNode::open(primary, address, timeout);
            if (node->fact("role") != "master") {
                throw NetError("{} is not the primary yet", primary.text());
            }
            co_return node;
        } catch (const NetError&) {
            if (--left == 0 || searching.elapsed() >= timeout / 2) {
                std::ranges::rotate(sentinels, sentinels.begin() + 1);
                throw;
            }
        }
    }
}

} // namespace headgate
