#include "core/redis/cluster.h"

#include <boost/crc.hpp>
#include <re2/re2.h>

#include <algorithm>

namespace headgate {
namespace {

constexpr std::uint16_t slotCount = 16384;
constexpr Duration betweenTries = 5ms;

const std::string* keyOf(const Command& command) {
    const std::string& name = command.words.front();
    const std::size_t place = name.starts_with("EVAL") || name == "BZMPOP" ? 3 : 1;
    const bool hasKey = place < command.words.size() && name != "SCAN" && name != "INFO" && name != "HELLO";
    return hasKey ? &command.words[place] : nullptr;
}

} // namespace

std::uint16_t slotOf(std::string_view key) {
    const std::size_t open = key.find('{');
    const std::size_t close = key.find('}', open);
    if (close != std::string_view::npos && close > open + 1) {
        key = key.substr(open + 1, close - open - 1);
    }
    boost::crc_xmodem_t checksum;
    checksum.process_bytes(key.data(), key.size());
    return checksum() % slotCount;
}

// A node that names no host means the one at which it was reached.
std::size_t RedisCluster::memberAt(const std::string& host, std::int64_t port) {
    Endpoint endpoint = lastUsed();
    endpoint.host = host.empty() ? endpoint.host : host;
    endpoint.port = static_cast<std::uint16_t>(port);
    endpoint.socketPath.clear();
    // Managed clusters announce IP addresses, while their certificates have only the name in the URL.
    const bool isByName = endpoint.tls && !isIpAddress(address_.endpoint.host);
    endpoint.tlsName = isByName && isIpAddress(endpoint.host) ? address_.endpoint.host : "";
    const auto known = static_cast<std::size_t>(std::ranges::find(members_, endpoint) - members_.begin());
    if (known == members_.size()) {
        members_.push_back(endpoint);
    }
    return known;
}

Task<> RedisCluster::learnFrom(Endpoint endpoint, std::unique_ptr<RedisNode> node) {
    members_.push_back(endpoint);
    nodes_[0] = std::move(node);
    std::vector<Command> query(1, Command("CLUSTER", "SLOTS"));
    std::vector<Reply> replies = co_await send(0, std::move(query));
    throwIfError(replies.front(), endpoint.text());
    std::vector<Reply>& ranges = replies.front().items;
    std::ranges::sort(ranges, {}, [](const Reply& range) { return range.items.at(0).integer; });
    owners_.resize(slotCount);
    for (const Reply& range : ranges) {
        std::vector<std::size_t> holders;
        for (const Reply& holder : std::span(range.items).subspan(2)) {
            holders.push_back(memberAt(holder.items.at(0).text, holder.items.at(1).integer));
        }
        for (std::int64_t slot = range.items.at(0).integer; slot <= range.items.at(1).integer; ++slot) {
            owners_.at(static_cast<std::size_t>(slot)) = static_cast<std::uint16_t>(holders.at(0));
        }
        if (!std::ranges::contains(primaries_, holders.at(0))) {
            primaries_.push_back(holders.at(0));
        }
    }
    if (primaries_.empty()) {
        throw NetError("its Cluster has no slots yet");
    }
}

std::size_t RedisCluster::memberFor(const Command& command) const {
    if (command.primary) {
        return primaries_.at(*command.primary % primaries_.size());
    }
    const std::string* key = keyOf(command);
    return key == nullptr ? lastUsed_ : owners_.at(slotOf(*key));
}

Task<std::vector<Reply>> RedisCluster::send(std::size_t member, std::vector<Command> commands) {
    lastUsed_ = member;
    std::unique_ptr<RedisNode>& node = nodes_[member];
    if (!node || node->hasLapsed()) {
        node = co_await RedisNode::open(members_.at(member), address_, timeout_);
    }
    if (isClosed_) {
        throw NetError("the connection was shut down");
    }
    co_return co_await node->exchange(commands);
}

bool RedisCluster::needsRetry(const Reply& reply, PendingCommand& pending) {
    static const RE2 redirection(R"((MOVED|ASK) (\d+) (.*):(\d+))");
    std::string kind;
    std::size_t slot = 0;
    std::string host;
    std::int64_t port = 0;
    pending.importer.reset();
    if (!reply.isError() || !RE2::FullMatch(reply.text, redirection, &kind, &slot, &host, &port)) {
        return reply.isError("TRYAGAIN") || reply.isError("CLUSTERDOWN");
    }
    const std::size_t member = memberAt(host, port);
    if (kind == "ASK") {
        pending.importer = member;
    } else {
        owners_.at(slot) = static_cast<std::uint16_t>(member);
    }
    return true;
}

Task<std::vector<Reply>> RedisCluster::exchange(std::span<const Command> commands) {
    std::vector<Reply> replies(commands.size());
    std::vector<PendingCommand> open;
    for (std::size_t index = 0; index < commands.size(); ++index) {
        open.push_back({index});
    }
    const Stopwatch trying;
    for (int round = 0; !open.empty(); ++round) {
        if (trying.elapsed() > timeout_) {
            throw NetError("its Cluster is down, or still moving the slot");
        }
        if (round > 1) {
            Event pause(Executor::current());
            co_await pause.wait(betweenTries);
        }
        std::map<std::size_t, std::vector<PendingCommand>> byMember;
        for (const PendingCommand& pending : std::exchange(open, {})) {
            byMember[pending.importer.value_or(memberFor(commands[pending.index]))].push_back(pending);
        }
        for (auto& [member, group] : byMember) {
            std::vector<Command> batch;
            for (const PendingCommand& pending : group) {
                batch.insert(batch.end(), pending.importer ? 1 : 0, Command("ASKING"));
                batch.push_back(commands[pending.index]);
            }
            std::vector<Reply> answers = co_await send(member, std::move(batch));
            for (auto answer = answers.begin(); PendingCommand& pending : group) {
                answer += static_cast<int>(pending.importer.has_value());
                replies[pending.index] = std::move(*answer++);
                if (needsRetry(replies[pending.index], pending)) {
                    open.push_back(pending);
                }
            }
        }
    }
    co_return replies;
}

void RedisCluster::close() {
    isClosed_ = true;
    for (const auto& [member, node] : nodes_) {
        if (node) {
            node->close();
        }
    }
}

} // namespace headgate
