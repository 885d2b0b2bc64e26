#pragma once

#include "core/policy/price.h"

#include <string>

namespace headgate {

/// What a relay's error says is wrong. Few relays have codes for these, so it goes by their words.
class Complaint {
public:
    Complaint(int status, std::string_view errorBody);

    /// The status that an error inside a 200 stands for.
    static int statusOf(std::string_view errorBody);

    bool isQuotaSpent() const;
    bool isInputTooLong() const;
    bool isModelUnknown() const;
    /// Whether the relay does not take a cap under this name.
    bool rejectsField(std::string_view capField, TokenCount cap) const;
    /// If the size of the cap is at fault, a lower one that may do.
    std::optional<TokenCount> lowerCap(TokenCount cap, TokenCount likelyInput) const;
    /// Whether it gives this number as the most output of the model, which then holds for its other calls
    /// too.
    bool statesModelsLimit(TokenCount cap) const;

private:
    bool containsAny(std::initializer_list<std::string_view> phrases) const;
    bool namesContextWindow() const;
    bool countsInputToo() const;

    int status_;
    std::string words_; ///< The beginning of the body, in lower case.
};

} // namespace headgate
