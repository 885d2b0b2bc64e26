#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace headgate {

/// A failure whose message is fit for an operator: its cause and, where one is known, the mend.
class Error : public std::runtime_error {
public:
    template <typename... Args>
    explicit Error(fmt::format_string<Args...> message, Args&&... args)
        : std::runtime_error(fmt::format(message, std::forward<Args>(args)...)) {}
};

/// Something that the user typed or supplied is wrong; trying again will not help.
class BadInput : public Error {
public:
    using Error::Error;
};

} // namespace headgate
