#pragma once

#include "core/relay/upstream.h"
#include "tests/support/program.h"

namespace headgate::test {

/// Calls that wrk cannot make: at a set rate, in a set number, or in pairs. Users and text come from a seeded
/// draw.
struct Load {
    int connections = 1;
    int calls = 0;
    int users = 1;
    std::size_t promptBytes = 1000;
    /// If not zero, calls are due at this rate, and a late one counts its lateness. Otherwise each connection
    /// sends its next call when the last has been answered.
    int perSecond = 0;
    /// Each user calls once before any calls twice.
    bool takesTurns = false;
    /// Each call is an admission and a settlement, and reaches no relay.
    bool onlyAdmits = false;
};

/// Of some durations.
struct Spread {
    explicit Spread(std::vector<Duration> all);

    Duration median;
    Duration p99;
    Duration longest;
};

struct LoadResult {
    double perSecond = 0;
    Spread latency;
};

/// Throws Error if any call is answered with other than 200.
LoadResult runLoad(const ApiTarget& target, const Load& load);

/// Calls at a steady rate for as long as it lives, from a process of its own.
class SteadyLoad {
public:
    static constexpr const char* command = "steady-load";

    SteadyLoad(const ApiTarget& target, int perSecond, int users);

    /// What that process does.
    static void run(const QStringList& arguments);

private:
    Program program_;
};

inline double milliseconds(Duration duration) {
    return toSeconds(duration) * 1000;
}

} // namespace headgate::test
