#include "core/relay/text_size.h"

#include <bit>
#include <cstring>

namespace headgate {

void TextSize::add(std::string_view text) {
    constexpr std::uint64_t topBits = 0x8080'8080'8080'8080;
    bytes_ += std::ssize(text);
    ascii_ += std::ssize(text);
    // Eight bytes at a time, as a prompt can run to megabytes. In UTF-8, 0xxxxxxx is ASCII, and 11xxxxxx
    // starts any other character.
    const auto count = [this](std::uint64_t word) {
        if ((word & topBits) != 0) {
            ascii_ -= std::popcount(word & topBits);
            otherCharacters_ += std::popcount(word & (word << 1U) & topBits);
        }
    };
    std::uint64_t word = 0;
    for (; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
        std::memcpy(&word, text.data(), sizeof word);
        count(word);
    }
    for (const char byte : text) {
        count(static_cast<unsigned char>(byte));
    }
}

} // namespace headgate
