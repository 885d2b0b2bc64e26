#pragma once

#include "core/base/error.h"

#include <cstdint>
#include <cstdlib>
#include <string>

namespace headgate::test {

/// Each program defines it. Nothing may escape it, and no sanitizer may object.
void feed(const std::string& input);

/// A parser may refuse its input with `Refusal`, and in no other way.
template <typename Refusal = BadInput, typename Action>
void attempt(Action action) {
    try {
        action();
    } catch (const Refusal&) {
        // As it may.
    }
}

inline void require(bool holds, const char* promise) {
    if (!holds) {
        fmt::print(stderr, "This does not hold: {}.\n", promise);
        std::abort();
    }
}

} // namespace headgate::test

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer's entry point.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    headgate::test::feed({reinterpret_cast<const char*>(data), size});
    return 0;
}
