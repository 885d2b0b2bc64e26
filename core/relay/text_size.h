#pragma once

#include "core/policy/price.h"

#include <string_view>

namespace headgate {

/// How much text there is, in the ways that matter without the model's own tokenizer.
class TextSize {
public:
    void add(std::string_view text);
    /// The text that was added since this size was `earlier`.
    TextSize since(const TextSize& earlier) const;

    /// No token is shorter than a byte.
    TokenCount atMost() const { return bytes_; }

    /// No language averages ten characters to a token.
    TokenCount atLeast() const { return (ascii_ + alphabetic_ + ideographic_) / 10; }

    /// A token for four ASCII characters, for two of another alphabet, and for each Chinese one or the like.
    /// Base64, hashes and identifiers break into far more, so each seam inside a word adds one.
    TokenCount likely() const { return (ascii_ + 3) / 4 + (alphabetic_ + 1) / 2 + ideographic_ + seams_; }

private:
    void addSteps(const char* text, std::size_t steps);

    std::int64_t bytes_ = 0;
    std::int64_t ascii_ = 0;
    std::int64_t alphabetic_ = 0;  ///< Characters of two bytes.
    std::int64_t ideographic_ = 0; ///< Characters of three or four.
    std::int64_t seams_ = 0;       ///< Where letters meet digits, or a capital follows a small letter.
};

} // namespace headgate
