#pragma once

#include "core/base/error.h"
#include "core/http/json_parser.h"

#include <functional>
#include <span>

// Reading the fields of a request's body. Whatever is ambiguous is thrown as BadInput.
namespace headgate {

/// A field of the body, with its name for messages.
struct RequestField {
    std::string_view name;
    simdjson::dom::element value;

    template <typename Value>
    Value as(std::string_view expected) const {
        Value result{};
        if (value.get(result) != simdjson::SUCCESS) {
            throw BadInput("'{}' must be {}.", name, expected);
        }
        return result;
    }

    std::string_view text() const { return as<std::string_view>("text"); }
    bool flag() const { return as<bool>("true or false"); }
    std::int64_t count(std::int64_t least, std::int64_t most) const;
};

/// Visits every field that is not null. Those that are `metered` must be given once and in lower case,
/// because relays differ on which of two they obey, and some ignore case.
void readRequestFields(const std::string& body, std::span<const std::string_view> metered,
                       const std::function<void(const RequestField&)>& visit);

} // namespace headgate
