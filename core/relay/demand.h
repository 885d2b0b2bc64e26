#pragma once

#include "core/policy/policy.h"
#include "core/relay/text_size.h"

namespace headgate {

/// What metering and routing need to know of a call, whatever its dialect.
struct Demand {
    std::string model;
    std::string user;

    TextSize text;
    TokenCount countedTokens = 0;  ///< Input that came as tokens, or that the caller has counted.
    TokenCount doubtfulTokens = 0; ///< How far a count that is only an estimate may fall short.
    std::int64_t attachments = 0;
    std::int64_t inputs = 1; ///< Each of a list to be embedded may be as long as the model allows.
    bool isFramed = true;    ///< Whether the relay adds tokens of its own around the input.
    bool hasTools = false;
    bool hasImages = false;
    /// The relay runs tools of its own, and bills what they find as input.
    bool hasHostedTools = false;
    /// The field by which the call brings in input that is stored at the relay, if it does.
    std::string_view storedInput;
    std::string prompt; ///< The text of the last user message.

    bool isFree = false; ///< It is never billed, and takes nothing from any limit.
    bool hasOutput = true;
    std::optional<TokenCount> cap; ///< The larger, if the caller named two.
    std::int64_t choices = 1;

    /// The most input that the relay can bill.
    TokenCount inputAtMost(const Model& target) const;
    TokenCount inputLikely(const Model& target) const;

    /// Whether all its input is text that was measured here, so that its bill shows how good the guess was.
    bool isPlainText() const {
        return attachments == 0 && countedTokens == 0 && !hasHostedTools && storedInput.empty();
    }
};

} // namespace headgate
