#pragma once

#include "core/policy/policy.h"
#include "core/relay/text_size.h"

namespace headgate {

/// Some of a call's input, by the ways in which it is bounded.
struct InputSize {
    TextSize text;
    TokenCount tokens = 0;         ///< Input that came as tokens, or that the caller has counted.
    TokenCount doubtfulTokens = 0; ///< May be billed on top, such as the definition of a built-in tool.
    std::int64_t images = 0;
    std::size_t pdfs = 0;      ///< The first so many of Demand::pdfs.
    std::size_t storedIds = 0; ///< The first so many of Demand::storedIds.
    std::int64_t unsized = 0;  ///< Documents, sounds and the like, of which the body does not tell the size.

    bool isOnlyText() const {
        return tokens == 0 && images == 0 && pdfs == 0 && storedIds == 0 && unsized == 0;
    }
};

/// A conversation up to one of its messages.
struct Prefix {
    std::uint64_t hash = 0;
    InputSize size;
};

/// A PDF in base64: a view of the request's body or, if the body has it with escapes, a copy.
struct InlinePdf {
    std::string_view inBody;
    std::string copy;

    std::string_view base64() const { return inBody.empty() ? copy : inBody; }
};

/// A tool that the relay runs, and whose findings it bills as input.
struct HostedTool {
    std::string name; ///< Without a vendor or a date: "web_search".
    std::int64_t uses = 0;
    bool alwaysRuns = false;
};

/// A model besides its own that a call asks the relay to use.
struct OtherModel {
    enum class Role {
        Alternative, ///< Answers in place of the call's model.
        Fallback,    ///< Answers after the call's model, and both may be billed.
        Advisor,     ///< Is consulted by a tool, with the whole conversation.
        ToolOption,  ///< Is named in some other tool's options.
    };

    std::string name;
    std::string_view field;
    Role role = Role::Alternative;
    std::int64_t uses = 1;
    std::optional<TokenCount> cap; ///< Its own, in place of the call's.
};

/// The fields of a body that may name a service's end user.
struct NamedUser {
    std::string user;
    std::string safetyIdentifier;
    std::string metadataUserId;
};

/// What metering and routing need to know of a call, whatever its dialect.
struct Demand {
    std::string model;
    NamedUser named;

    InputSize input;
    std::int64_t inputs = 1; ///< Each of a list to be embedded may be as long as the model allows.
    bool isFramed = true;    ///< Whether the relay adds tokens of its own around the input.
    bool hasTools = false;
    std::string prompt; ///< The text of the last user message, abridged if it is long.

    std::vector<Prefix> prefixes; ///< Up to each of the last messages.
    std::vector<InlinePdf> pdfs;
    std::vector<std::string> storedIds; ///< Of responses and items that the relay has kept.
    /// False if the relay may drop some of the input without saying so, or if some can change where it is
    /// kept.
    bool isCountLasting = true;
    std::vector<HostedTool> hostedTools;
    std::vector<OtherModel> otherModels;
    Surcharges surcharges;

    bool isFree = false; ///< The call is never billed, and takes nothing from any limit.
    bool hasOutput = true;
    std::optional<TokenCount> cap; ///< The larger, if the caller named two.
    bool budgetMayLowerCap = true;
    TokenCount capMustExceed = 0; ///< A thinking budget, say: a cap at or below it makes the request invalid.
    bool asksForReasoning = false;
    std::int64_t choices = 1;
};

} // namespace headgate
