#pragma once

#include "core/base/error.h"

#include <optional>
#include <string>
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
    /// For a command without a key, which of a Cluster's primaries it is for.
    std::optional<std::size_t> primary;
};

struct Reply {
    enum class Type { Nil, Integer, Text, Array, Error };

    Type type = Type::Nil;
    std::int64_t integer = 0;
    std::string text;
    std::vector<Reply> items;

    bool isNil() const { return type == Type::Nil; }
    bool isError() const { return type == Type::Error; }
    bool isError(std::string_view kind) const { return isError() && text.starts_with(kind); }

    /// The whole number that its text begins with, or 0.
    std::int64_t number() const;

    /// In an array of names and values; nil if there is none.
    const Reply& field(std::string_view name) const;
};

/// Throws what an error reply from the server at `where` means, in words that say how to fix it.
void throwIfError(const Reply& reply, const std::string& where);

} // namespace headgate
