#pragma once

#include "core/policy/price.h"

#include <string_view>

namespace headgate {

/// How much text there is, in the two ways that matter without the model's own tokenizer.
class TextSize {
public:
    void add(std::string_view text);

    /// No token is shorter than a byte.
    TokenCount atMost() const { return bytes_; }

    /// Four ASCII characters to a token, and one token for each other character.
    TokenCount likely() const { return (ascii_ + 3) / 4 + otherCharacters_; }

private:
    std::int64_t bytes_ = 0;
    std::int64_t ascii_ = 0;
    std::int64_t otherCharacters_ = 0;
};

} // namespace headgate
