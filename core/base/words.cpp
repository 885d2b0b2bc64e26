#include "core/base/words.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <numeric>

namespace headgate {
namespace {

constexpr std::size_t mostChoicesListed = 12;

} // namespace

std::size_t editDistance(std::string_view typed, std::string_view known) {
    std::vector<std::size_t> row(known.size() + 1);
    std::ranges::iota(row, 0);
    for (const char letter : typed) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 1; at < row.size(); ++at) {
            const bool same = std::tolower(static_cast<unsigned char>(letter)) == known[at - 1];
            const std::size_t best = std::min({row[at] + 1, row[at - 1] + 1, diagonal + (same ? 0 : 1)});
            diagonal = std::exchange(row[at], best);
        }
    }
    return row.back();
}

std::string joined(std::span<const std::string_view> words, std::string_view separator) {
    return fmt::to_string(fmt::join(words, separator));
}

std::string joined(const std::vector<std::string>& words, std::string_view separator) {
    return fmt::to_string(fmt::join(words, separator));
}

std::string suggestion(std::string_view wrong, std::span<const std::string_view> known) {
    if (known.empty()) {
        return "none is defined.";
    }
    const auto distance = [&](std::string_view word) {
        return editDistance(wrong.substr(0, longestName), word);
    };
    const std::string_view nearest = *std::ranges::min_element(known, {}, distance);
    if (distance(nearest) <= std::max<std::size_t>(2, nearest.size() / 3) ||
        known.size() > mostChoicesListed) {
        return fmt::format("did you mean '{}'?", nearest);
    }
    return fmt::format("use one of: {}.", joined(known));
}

void checkName(std::string_view name, std::string_view what, std::size_t longest) {
    static const RE2 printable(R"([^\pC\pZ](?:[^\p{Cc}]*[^\pC\pZ])?)");
    if (name.size() > longest || !RE2::FullMatch(name, printable)) {
        throw BadInput("{} needs 1 to {} bytes of UTF-8, without control characters or spaces at its ends.",
                       what, longest);
    }
}

} // namespace headgate
