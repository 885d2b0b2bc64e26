#pragma once

#include "core/net/sync.h"
#include "core/policy/error.h"
#include "core/redis/address.h"
#include "core/redis/script.h"

#include <span>
#include <vector>

namespace headgate {

class RedisError : public Error {
public:
    using Error::Error;
};

/// No answer came. A command that was sent may or may not have run.
class RedisUnreachable : public RedisError {
public:
    using RedisError::RedisError;
};

/// The password or the rights are wrong.
class RedisDenied : public RedisError {
public:
    using RedisError::RedisError;
};

/// The words of one command.
struct Command {
    template <typename... Words>
    explicit Command(std::string_view name, Words&&... rest) {
        words.reserve(1 + sizeof...(rest));
        words.emplace_back(name);
        (words.emplace_back(std::forward<Words>(rest)), ...);
    }

    std::vector<std::string> words;
};

struct Reply {
    enum class Type { Nil, Integer, Text, Array, Error };

    Type type = Type::Nil;
    std::int64_t integer = 0;
    std::string text;
    std::vector<Reply> items;

    bool isNil() const { return type == Type::Nil; }
    bool isError() const { return type == Type::Error; }
};

/// One connection to Redis. It connects when first used, and again after a failure. The tasks of one
/// loop may share it; they take turns.
class RedisConnection {
public:
    explicit RedisConnection(RedisAddress address, Duration timeout = 5s);
    ~RedisConnection();
    RedisConnection(const RedisConnection&) = delete;
    RedisConnection& operator=(const RedisConnection&) = delete;

    const RedisAddress& address() const { return address_; }

    /// Throws RedisError, also for an error reply.
    Task<Reply> call(Command command);

    /// Sends all at once. An error reply about a key's type is returned, and any other is thrown.
    Task<std::vector<Reply>> pipeline(std::vector<Command> commands);

    /// Runs a script that takes one key, and loads it if Redis does not have it.
    Task<Reply> run(const Script& script, std::string key, std::string argument, std::string attachment = {});

    /// Makes what is under way, and all that follows, throw RedisUnreachable.
    void shutDown();

private:
    struct Link;

    Task<> connect();
    Task<std::vector<Reply>> exchange(std::span<const Command> commands);
    void throwIfError(const Reply& reply) const;

    RedisAddress address_;
    Duration timeout_;
    Turnstile turnstile_;
    std::unique_ptr<Link> link_;
    bool shutDown_ = false;
};

} // namespace headgate
