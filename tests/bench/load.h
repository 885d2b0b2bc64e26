#pragma once

#include "core/relay/upstream.h"

namespace headgate::test {

/// Each connection sends its next call when the last has been answered, as a user chosen by a seeded draw.
struct Load {
    int connections = 1;
    int calls = 0;
    int users = 1;
    std::size_t promptBytes = 1000;
    bool streams = false;
};

struct LoadResult {
    double perSecond = 0;
    Duration median{};
    Duration p99{};
};

/// Throws Error if any call is answered with other than 200.
LoadResult runLoad(const ApiTarget& target, const Load& load);

} // namespace headgate::test
