#pragma once

#include "core/base/error.h"

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headgate {

std::string joined(std::span<const std::string_view> words, std::string_view separator = ", ");
std::string joined(const std::vector<std::string>& words, std::string_view separator = ", ");

/// How many letters must change to make `typed`, in any case, into `known`.
std::size_t editDistance(std::string_view typed, std::string_view known);

/// The end of a sentence about a wrong word: "did you mean 'limits'?", or what the choices are.
std::string suggestion(std::string_view wrong, std::span<const std::string_view> known);

constexpr std::size_t longestName = 200;

/// Throws BadInput unless `name` can name a user, team, plan, model or tier. The error calls it `what`.
void checkName(std::string_view name, std::string_view what = "A name", std::size_t longest = longestName);

/// The words by which users know an enumeration's values, in the enumeration's order.
template <typename Enum, std::size_t Size>
struct Words {
    std::string_view kind;
    std::array<std::string_view, Size> all;

    std::string operator[](Enum value) const { return std::string(all.at(static_cast<std::size_t>(value))); }

    std::vector<std::string> of(const std::vector<Enum>& values) const {
        std::vector<std::string> words;
        words.reserve(values.size());
        for (const Enum value : values) {
            words.push_back((*this)[value]);
        }
        return words;
    }

    Enum parse(std::string_view word) const {
        for (std::size_t index = 0; index < Size; ++index) {
            if (all.at(index) == word) {
                return static_cast<Enum>(index);
            }
        }
        throw BadInput("'{}' is not {}; {}", word, kind, suggestion(word, all));
    }
};

} // namespace headgate
