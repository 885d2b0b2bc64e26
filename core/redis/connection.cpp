#include "core/redis/connection.h"

#include "core/net/stream.h"

#include <hiredis/hiredis.h>

namespace headgate {
namespace {

constexpr Duration trustedWhileIdle = 100ms;
constexpr std::size_t bufferSize = std::size_t{64} << 10U;

void appendEncoded(std::string& bytes, const Command& command) {
    std::vector<const char*> words;
    std::vector<std::size_t> sizes;
    for (const std::string& word : command.words) {
        words.push_back(word.data());
        sizes.push_back(word.size());
    }
    char* encoded = nullptr;
    const auto size =
        redisFormatCommandArgv(&encoded, static_cast<int>(words.size()), words.data(), sizes.data());
    if (size < 0) {
        throw std::bad_alloc();
    }
    bytes.append(encoded, static_cast<std::size_t>(size));
    redisFreeCommand(encoded);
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

struct RedisConnection::Link {
    explicit Link(Stream opened) : stream(std::move(opened)) {}

    Stream stream;
    std::unique_ptr<redisReader, decltype(&redisReaderFree)> reader{redisReaderCreate(), redisReaderFree};
    std::string buffer = std::string(bufferSize, '\0');
    Stopwatch idle;

    Task<std::vector<Reply>> exchange(std::span<const Command> commands, Duration timeout) {
        std::string bytes;
        for (const Command& command : commands) {
            appendEncoded(bytes, command);
        }
        stream.expireAfter(timeout);
        co_await stream.write(bytes);

        std::vector<Reply> replies;
        while (replies.size() < commands.size()) {
            void* raw = nullptr;
            if (redisReaderGetReply(reader.get(), &raw) != REDIS_OK) {
                throw NetError("what answers there is not Redis");
            }
            if (raw != nullptr) {
                const std::unique_ptr<void, decltype(&freeReplyObject)> owner(raw, freeReplyObject);
                replies.push_back(convert(*static_cast<redisReply*>(raw)));
                continue;
            }
            const std::size_t count = co_await stream.readSome(buffer);
            if (count == 0) {
                throw NetError("it closed the connection");
            }
            redisReaderFeed(reader.get(), buffer.data(), count);
            stream.expireAfter(timeout);
        }
        stream.expireAfter(24h);
        idle = {};
        co_return replies;
    }
};

RedisConnection::RedisConnection(RedisAddress address, Duration timeout)
    : address_(std::move(address)), timeout_(timeout) {}

RedisConnection::~RedisConnection() = default;

void RedisConnection::throwIfError(const Reply& reply) const {
    if (!reply.isError()) {
        return;
    }
    const std::string where = address_.endpoint.text();
    const auto says = [&](std::string_view words) { return reply.text.find(words) != std::string::npos; };
    if (says("NOAUTH")) {
        throw RedisDenied(
            "Redis at {} needs a password; put it in the URL, as in redis://:password@host:6379.", where);
    }
    if (says("WRONGPASS")) {
        throw RedisDenied("Redis at {} rejected the user or password; correct them in the URL.", where);
    }
    if (says("without any password configured")) {
        throw RedisDenied("Redis at {} has no password; take it out of the URL.", where);
    }
    if (says("NOPERM") || says("The user executing the script") || says("ACL failure")) {
        throw RedisDenied("This Redis user lacks a right ({}); connect as one who has it.", reply.text);
    }
    if (reply.text.starts_with("LOADING") || reply.text.starts_with("BUSY")) {
        throw RedisUnreachable("Redis at {} is not ready ({}); try again shortly.", where, reply.text);
    }
    if (says("unknown command 'EVAL") || says("unknown command `EVAL") ||
        says("unexpected symbol near '#'")) {
        throw RedisError("Redis at {} is too old; Headgate needs version 7.0 or later.", where);
    }
    if (reply.text.starts_with("MOVED")) {
        throw RedisError(
            "Redis at {} is part of a Cluster, which Headgate cannot use; give it a standalone server.",
            where);
    }
    throw RedisError("Redis at {} answered: {}", where, reply.text);
}

Task<> RedisConnection::connect() {
    auto link = std::make_unique<Link>(co_await Stream::connect(address_.endpoint, timeout_));
    std::vector<Command> greeting;
    if (!address_.user.empty()) {
        greeting.emplace_back("AUTH", address_.user, address_.password);
    } else if (!address_.password.empty()) {
        greeting.emplace_back("AUTH", address_.password);
    }
    if (address_.database != 0) {
        greeting.emplace_back("SELECT", std::to_string(address_.database));
    }
    // Before it has a password, Redis answers a long command by hanging up, which would hide the cause.
    greeting.emplace_back("PING");
    const std::vector<Reply> replies = co_await link->exchange(greeting, timeout_);
    for (const Reply& reply : replies) {
        throwIfError(reply);
    }
    link_ = std::move(link);
}

Task<std::vector<Reply>> RedisConnection::exchange(std::span<const Command> commands) {
    const Stopwatch queued;
    const Turnstile::Turn turn = co_await turnstile_.enter();
    try {
        if (link_ && link_->idle.elapsed() > trustedWhileIdle && !link_->stream.isReusable()) {
            link_.reset();
        }
        if (!link_ && queued.elapsed() > timeout_ / 2) {
            throw NetError("it did not answer the command before this one");
        }
        if (!link_ && !shutDown_) {
            co_await connect();
        }
        if (shutDown_) {
            throw NetError("the connection was shut down");
        }
        co_return co_await link_->exchange(commands, timeout_);
    } catch (const NetError& error) {
        link_.reset();
        throw RedisUnreachable("Cannot reach Redis at {} ({}); check the address, and that Redis runs there.",
                               address_.endpoint.text(), error.what());
    }
}

Task<Reply> RedisConnection::call(Command command) {
    std::vector<Reply> replies = co_await exchange(std::span(&command, 1));
    throwIfError(replies.front());
    co_return std::move(replies.front());
}

Task<std::vector<Reply>> RedisConnection::pipeline(std::vector<Command> commands) {
    std::vector<Reply> replies = co_await exchange(commands);
    for (const Reply& reply : replies) {
        if (!reply.text.starts_with("WRONGTYPE")) {
            throwIfError(reply);
        }
    }
    co_return replies;
}

Task<Reply> RedisConnection::run(const Script& script, std::string key, std::string argument,
                                 std::string attachment) {
    Command command(script.readOnly ? "EVALSHA_RO" : "EVALSHA", script.sha1, "1", std::move(key),
                    std::move(argument));
    if (!attachment.empty()) {
        command.words.push_back(std::move(attachment));
    }
    std::vector<Reply> replies = co_await exchange(std::span(&command, 1));
    if (replies.front().isError() && replies.front().text.starts_with("NOSCRIPT")) {
        command.words[0] = script.readOnly ? "EVAL_RO" : "EVAL";
        command.words[1] = script.source;
        co_return co_await call(std::move(command));
    }
    throwIfError(replies.front());
    co_return std::move(replies.front());
}

void RedisConnection::shutDown() {
    shutDown_ = true;
    if (link_) {
        link_->stream.close();
    }
}

} // namespace headgate
