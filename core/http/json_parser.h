#pragma once

#include <simdjson.h>

#include <algorithm>
#include <span>

namespace headgate {

/// A value, or the error of having looked for one that is not there.
using JsonFound = simdjson::simdjson_result<simdjson::dom::element>;

/// Parses with this thread's parser, so the result is valid only until the thread's next call: never keep
/// it across a co_await.
JsonFound parseJson(std::string_view text);

/// The same, but without a copy if the string has spare capacity.
JsonFound parseJsonInPlace(const std::string& text);

/// Empty unless it is a string.
inline std::string_view textIn(const JsonFound& found) {
    std::string_view text;
    return found.get(text) == simdjson::SUCCESS ? text : std::string_view();
}

inline bool isGiven(const JsonFound& found) {
    return found.error() == simdjson::SUCCESS && !found.is_null();
}

inline bool isOneOf(std::string_view word, std::span<const std::string_view> words) {
    return std::ranges::contains(words, word);
}

/// Does nothing unless it is a list.
template <typename Visitor>
void eachItem(const JsonFound& found, Visitor visit) {
    if (simdjson::dom::array items; found.get(items) == simdjson::SUCCESS) {
        for (const simdjson::dom::element item : items) {
            visit(item);
        }
    }
}

} // namespace headgate
