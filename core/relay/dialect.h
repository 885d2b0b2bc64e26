#pragma once

#include <array>
#include <string_view>

namespace headgate {

/// Whose conventions an API follows for keys, headers and errors.
enum class Vendor { OpenAi, Anthropic };

/// One of the APIs that the gateway passes on.
struct Dialect {
    enum class Kind { Chat, Embeddings, Responses, Messages, CountTokens };

    Kind kind = Kind::Chat;
    Vendor vendor = Vendor::OpenAi;
    std::string_view path; ///< Under the base URL.
    std::string_view inputField;
    /// Where a caller may cap the output. With two, they are in the order of CapField.
    std::array<std::string_view, 2> capFields;

    bool hasOutput() const { return !capFields.front().empty(); }
    bool isFree() const { return kind == Kind::CountTokens; }

    /// The dialect that is served at a path such as /v1/messages, or null.
    static const Dialect* at(std::string_view path);
};

inline constexpr std::array<Dialect, 5> dialects{{
    {Dialect::Kind::Chat,
     Vendor::OpenAi,
     "/chat/completions",
     "messages",
     {"max_tokens", "max_completion_tokens"}},
    {Dialect::Kind::Embeddings, Vendor::OpenAi, "/embeddings", "input", {}},
    {Dialect::Kind::Responses, Vendor::OpenAi, "/responses", "input", {"max_output_tokens"}},
    {Dialect::Kind::Messages, Vendor::Anthropic, "/messages", "messages", {"max_tokens"}},
    {Dialect::Kind::CountTokens, Vendor::Anthropic, "/messages/count_tokens", "messages", {}},
}};

inline constexpr const Dialect& chatDialect = dialects.front();

inline const Dialect* Dialect::at(std::string_view path) {
    constexpr std::string_view base = "/v1";
    for (const Dialect& dialect : dialects) {
        if (path.starts_with(base) && path.substr(base.size()) == dialect.path) {
            return &dialect;
        }
    }
    return nullptr;
}

} // namespace headgate
