#pragma once

#include "core/relay/upstream.h"

namespace headgate::test {

/// Chats from wrk, on one thread. Each connection sends its next call when the last has been answered.
struct WrkLoad {
    int connections = 64;
    std::chrono::seconds lasts = 2s;
    std::size_t promptBytes = 1000;
    /// Four calls in five go to the first three, and the rest to all alike.
    std::vector<std::string> models{"m"};
    std::string fields = R"("max_tokens":48)";
};

struct WrkResult {
    double calls = 0;
    double perSecond = 0;
    Duration median{};
    Duration p99{};
};

/// Throws Error if any call fails.
WrkResult runWrk(const ApiTarget& target, const WrkLoad& load);

} // namespace headgate::test
