#include "core/redis/node.h"

#include <hiredis/hiredis.h>

namespace headgate {
namespace {

constexpr Duration trustedWhileIdle = 100ms;

// hiredis would print each length with sprintf, and copy all once more.
void appendEncoded(std::string& bytes, const Command& command) {
    constexpr std::size_t longestFraming = 16;
    std::size_t size = bytes.size() + longestFraming;
    for (const std::string& word : command.words) {
        size += word.size() + longestFraming;
    }
    bytes.reserve(size);
    bytes.append("*").append(std::to_string(command.words.size())).append("\r\n");
    for (const std::string& word : command.words) {
        bytes.append("$").append(std::to_string(word.size())).append("\r\n").append(word).append("\r\n");
    }
}

Reply convert(const redisReply& raw) {
    switch (raw.type) {
    case REDIS_REPLY_INTEGER:
        return {.type = Reply::Type::Integer, .integer = raw.integer};
    case REDIS_REPLY_STRING:
    case REDIS_REPLY_STATUS:
        return {.type = Reply::Type::Text, .text = {raw.str, raw.len}};
    case REDIS_REPLY_ERROR:
        return {.type = Reply::Type::Error, .text = {raw.str, raw.len}};
    case REDIS_REPLY_ARRAY: {
        Reply reply{.type = Reply::Type::Array};
        reply.items.reserve(raw.elements);
        for (const redisReply* item : std::span(raw.element, raw.elements)) {
            reply.items.push_back(convert(*item));
        }
        return reply;
    }
    default:
        return {};
    }
}

} // namespace

RedisNode::RedisNode(Stream stream, Duration timeout)
    : stream_(std::move(stream)), timeout_(timeout), reader_(redisReaderCreate(), redisReaderFree) {}

Task<std::unique_ptr<RedisNode>> RedisNode::open(Endpoint endpoint, const RedisAddress& address,
                                                 Duration timeout) {
    auto node = std::make_unique<RedisNode>(co_await Stream::connect(endpoint, timeout), timeout);
    std::vector<Command> greeting;
    if (!address.user.empty()) {
        greeting.emplace_back("AUTH", address.user, address.password);
    } else if (!address.password.empty()) {
        greeting.emplace_back("AUTH", address.password);
    }
    if (address.database != 0) {
        greeting.emplace_back("SELECT", std::to_string(address.database));
    }
    // Before it has a password, Redis answers a long command by hanging up, which would hide the cause.
    greeting.emplace_back("PING");
    greeting.emplace_back("HELLO", "2");
    std::vector<Reply> replies = co_await node->exchange(greeting);
    node->hello_ = std::move(replies.back()); // A server too old for it may still have keys to watch.
    replies.pop_back();
    for (const Reply& reply : replies) {
        throwIfError(reply, endpoint.text());
    }
    co_return node;
}

Task<std::vector<Reply>> RedisNode::exchange(std::span<const Command> commands) {
    std::string bytes;
    for (const Command& command : commands) {
        appendEncoded(bytes, command);
    }
    stream_.expireAfter(timeout_);
    co_await stream_.write(bytes);

    std::vector<Reply> replies;
    while (replies.size() < commands.size()) {
        void* raw = nullptr;
        if (redisReaderGetReply(reader_.get(), &raw) != REDIS_OK) {
            throw NetError("what answers there is not Redis");
        }
        if (raw != nullptr) {
            const std::unique_ptr<void, decltype(&freeReplyObject)> owner(raw, freeReplyObject);
            replies.push_back(convert(*static_cast<redisReply*>(raw)));
            continue;
        }
        if (const bool isOpen = co_await stream_.receive(); !isOpen) {
            throw NetError("it closed the connection");
        }
        const std::string_view received = stream_.unread();
        redisReaderFeed(reader_.get(), received.data(), received.size());
        stream_.consume(received.size());
        stream_.expireAfter(timeout_);
    }
    stream_.expireAfter(24h);
    idle_ = {};
    co_return replies;
}

bool RedisNode::hasLapsed() const {
    return idle_.elapsed() > trustedWhileIdle && !stream_.isReusable();
}

} // namespace headgate
