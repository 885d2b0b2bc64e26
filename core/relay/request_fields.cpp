#include "core/relay/request_fields.h"

#include <algorithm>
#include <bitset>
#include <cmath>

namespace headgate {

std::int64_t RequestField::count(std::int64_t least, std::int64_t most) const {
    const auto number = as<double>("a whole number");
    if (number < static_cast<double>(least) || number > static_cast<double>(most) ||
        number != std::floor(number)) {
        throw BadInput("'{}' must be a whole number from {} to {}.", name, least, most);
    }
    return static_cast<std::int64_t>(number);
}

void readRequestFields(const std::string& body, std::span<const std::string_view> metered,
                       const std::function<void(const RequestField&)>& visit) {
    simdjson::dom::object root;
    const simdjson::error_code error = parseJsonInPlace(body).get(root);
    if (error == simdjson::MEMALLOC) {
        throw std::bad_alloc();
    }
    if (error != simdjson::SUCCESS) {
        throw BadInput("The body is not a valid JSON object ({}).", simdjson::error_message(error));
    }
    const auto lowered = [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; };
    std::bitset<64> seen;
    for (const auto member : root) {
        const auto known = std::ranges::find_if(metered, [&](std::string_view word) {
            return word.size() == member.key.size() && std::ranges::equal(word, member.key, {}, {}, lowered);
        });
        if (known != metered.end()) {
            const auto index = static_cast<std::size_t>(known - metered.begin());
            if (seen.test(index) || *known != member.key) {
                throw BadInput("'{}' must be given once, in lower case.", *known);
            }
            seen.set(index);
        }
        if (!member.value.is_null()) {
            visit({known == metered.end() ? member.key : *known, member.value});
        }
    }
}

} // namespace headgate
