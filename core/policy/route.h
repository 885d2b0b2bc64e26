#pragma once

#include "core/base/words.h"
#include "core/policy/price.h"

#include <memory>

namespace re2 {
class RE2;
}

namespace headgate {

/// The model name that asks for a route.
constexpr std::string_view autoModel = "auto";

/// The more urgent, the lower.
enum class Priority { Critical, Normal, Batch };
enum class Feature { Tools, Images, Code };

constexpr Words<Priority, 3> priorityWords{"a priority", {"critical", "normal", "batch"}};
constexpr Words<Feature, 3> featureWords{"something that a call can have", {"tools", "images", "code"}};

/// A regular expression that ignores case and runs in linear time.
class Pattern {
public:
    /// Throws BadInput.
    explicit Pattern(const std::string& source);

    const std::string& source() const;
    bool foundIn(std::string_view text) const;
    bool operator==(const Pattern& other) const { return source() == other.source(); }

private:
    std::shared_ptr<const re2::RE2> compiled_;
};

/// What routes can know about a call.
struct CallTraits {
    Priority priority = Priority::Normal;
    std::string_view plan;
    std::string_view prompt; ///< The last user message.
    TokenCount inputTokens = 0;
    bool hasTools = false;
    bool hasImages = false;
    double budgetUsed = 0; ///< The share spent of the caller's most used budget.
};

/// A prompt without the middle that no route looks at. Every route treats it as it does the whole.
std::string abridgedPrompt(std::string_view prompt);

/// Sends calls for "auto" to a tier when all of its conditions hold; a list holds when any item does.
struct Route {
    std::string tier;
    std::vector<Priority> priorities;
    std::vector<std::string> plans;
    std::vector<Feature> has;
    std::optional<Pattern> matches;
    std::optional<TokenCount> inputTokensOver;
    std::optional<double> budgetUsedOver;

    bool accepts(const CallTraits& call) const;

    /// "priority is batch and the call has tools"; "any call" without conditions.
    std::string conditionText() const;

    /// Its name in the ledger, which does not change when routes are reordered.
    std::string text() const { return tier + " for " + conditionText(); }

    bool operator==(const Route&) const = default;
};

} // namespace headgate
