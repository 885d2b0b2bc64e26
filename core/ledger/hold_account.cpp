#include "core/ledger/hold_account.h"

#include "core/base/decimal.h"

namespace headgate {
namespace {

std::string tokensText(TokenCount tokens) {
    return groupThousands(std::to_string(tokens));
}

} // namespace

std::string holdAccount(const CallStory& story) {
    constexpr Words<InputBasis, 8> bases{
        "a basis",
        {"", "a token for each byte of text, and the most for any image", "as the caller counted them",
         "the count of this conversation's last call, and what was added",
         "the count of the stored response, and what was added", "by the pages of its documents",
         "as the relay counted them beforehand",
         "the model's whole window, as part of the input has no known size"}};
    if (story.inputBasis == InputBasis::Unknown || story.inputBasis > InputBasis::Window) {
        return {};
    }
    return fmt::format("Input of up to {} tokens: {}.", tokensText(story.inputAtMost),
                       bases[story.inputBasis]) +
           (story.allowance == 0
                ? ""
                : fmt::format(" {} more for what the relay may add, such as its tools' findings.",
                              tokensText(story.allowance)));
}

std::string capAccount(const CallStory& story) {
    constexpr Words<CapReason, 8> reasons{
        "a reason",
        {"", "the most that the ceiling on one call pays for", "the most that the unspent budget pays for",
         "this call's share of the free budget", "the model's max_output",
         "what the model's window has room for", "what the model's token limit has room for",
         "the relay rejected a higher one"}};
    if (!story.chosenCap || story.capReason == CapReason::None || story.capReason > CapReason::Relay) {
        return {};
    }
    const std::string change = story.cap
                                   ? fmt::format("The cap was lowered from {} to", tokensText(*story.cap))
                                   : "Output was capped at";
    return fmt::format("{} {} tokens: {}.{}", change, tokensText(*story.chosenCap), reasons[story.capReason],
                       story.reachedChosenCap ? " The reply reached that cap, and may be cut short." : "");
}

} // namespace headgate
