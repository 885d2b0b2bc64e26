#pragma once

#include "core/policy/policy.h"
#include "core/relay/text_size.h"

namespace headgate {

/// A request for a chat completion, with what metering and routing need to know of it.
struct ChatRequest {
    /// Throws BadInput if the body is not JSON, or if a field that metering needs is ambiguous.
    explicit ChatRequest(std::string json);

    std::string body;
    std::string model;
    std::string user;
    bool streams = false;
    std::string streamOptions = "{}";
    bool wantsUsage = false;

    std::optional<TokenCount> maxTokens;
    std::optional<TokenCount> maxCompletionTokens;
    std::int64_t choices = 1;

    TextSize text;
    std::int64_t attachments = 0;
    bool hasTools = false;
    bool hasImages = false;
    std::string prompt; ///< The text of the last user message.

    /// The larger, if the caller named two.
    std::optional<TokenCount> cap() const { return std::max(maxTokens, maxCompletionTokens); }

    /// The most input that the relay can bill.
    TokenCount inputAtMost(const Model& target) const;
    TokenCount inputLikely(const Model& target) const;

    /// The body for the relay, changed only where it must be: the model's name, a cap that the relay must
    /// keep to, and a request for usage at the end of a stream.
    std::string bodyFor(const Model& target, const std::string& upstreamName,
                        std::optional<TokenCount> bindingCap) const;
};

} // namespace headgate
