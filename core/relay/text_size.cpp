#include "core/relay/text_size.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace headgate {
namespace {

// A prompt can run to megabytes, so it is read a vector of bytes at a step.
constexpr std::size_t lanes = 16;
constexpr std::size_t mostStepsUnsummed = 255; // A lane counts in one byte.

using Bytes = std::uint8_t __attribute__((vector_size(lanes)));
using SignedBytes = std::int8_t __attribute__((vector_size(lanes)));

/// All ones in each lane that is in the range. SSE2 compares only signed bytes, so the range is first moved
/// to the bottom of those.
Bytes within(Bytes bytes, int first, int last) {
    const auto moved = __builtin_convertvector(bytes + static_cast<std::uint8_t>(0x80 - first), SignedBytes);
    return __builtin_convertvector(moved < static_cast<std::int8_t>(last - first + 1 - 0x80), Bytes);
}

Bytes seamsBetween(Bytes before, Bytes after) {
    constexpr std::uint8_t lowerCase = 0x20;
    return (within(before, 'a', 'z') & within(after, 'A', 'Z')) |
           (within(before, '0', '9') & within(after | lowerCase, 'a', 'z')) |
           (within(before | lowerCase, 'a', 'z') & within(after, '0', '9'));
}

Bytes bytesAt(const char* text) {
    Bytes bytes;
    std::memcpy(&bytes, text, lanes);
    return bytes;
}

std::int64_t sumOf(Bytes counts) {
    std::uint16_t sum = 0;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        sum += counts[lane];
    }
    return sum;
}

} // namespace

TextSize TextSize::since(const TextSize& earlier) const {
    TextSize added = *this;
    for (const auto count : {&TextSize::bytes_, &TextSize::ascii_, &TextSize::alphabetic_,
                             &TextSize::ideographic_, &TextSize::seams_}) {
        added.*count -= earlier.*count;
    }
    return added;
}

// Each step also reads the byte after its vector.
void TextSize::addSteps(const char* text, std::size_t steps) {
    const char* const end = text + steps * lanes;
    Bytes seams{};
    Bytes bitsSeen{};
    for (const char* at = text; at != end; at += lanes) {
        const Bytes bytes = bytesAt(at);
        bitsSeen |= bytes;
        seams -= seamsBetween(bytes, bytesAt(at + 1));
    }
    seams_ += sumOf(seams);
    if (sumOf(within(bitsSeen, 0x80, 0xFF)) == 0) {
        return;
    }
    Bytes notAscii{};
    Bytes alphabetic{};
    Bytes ideographic{};
    for (const char* at = text; at != end; at += lanes) {
        const Bytes bytes = bytesAt(at);
        notAscii -= within(bytes, 0x80, 0xFF);
        alphabetic -= within(bytes, 0xC0, 0xDF);
        ideographic -= within(bytes, 0xE0, 0xFF);
    }
    ascii_ -= sumOf(notAscii);
    alphabetic_ += sumOf(alphabetic);
    ideographic_ += sumOf(ideographic);
}

void TextSize::add(std::string_view text) {
    bytes_ += std::ssize(text);
    ascii_ += std::ssize(text);
    while (text.size() > lanes) {
        const std::size_t steps = std::min((text.size() - 1) / lanes, mostStepsUnsummed);
        addSteps(text.begin(), steps);
        text.remove_prefix(steps * lanes);
    }
    if (!text.empty()) {
        std::array<char, lanes + 1> padded{}; // A zero adds to no count.
        std::ranges::copy(text, padded.begin());
        addSteps(padded.data(), 1);
    }
}

} // namespace headgate
