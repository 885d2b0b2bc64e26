#pragma once

#include "core/base/money.h"
#include "core/base/time.h"

#include <vector>

namespace headgate {

/// Before is under the current policy, and after under the other.
template <typename Value>
struct BeforeAfter {
    Value before{};
    Value after{};
};

struct ReplayTotals {
    std::int64_t refused = 0;
    std::int64_t usersRefused = 0;
    std::int64_t waited = 0; ///< Of the calls that went.
    Duration medianWait{};   ///< Of those that waited.
    Duration longestWait{};
    Money spent;
    std::vector<std::int64_t> refusalsOverTime; ///< In equal parts of the span.
};

struct ReplayReport {
    struct Count {
        std::string name;
        BeforeAfter<std::int64_t> calls;
    };

    Instant from;
    Instant to;
    std::int64_t calls = 0;
    std::int64_t refusedAtTheTime = 0;
    BeforeAfter<ReplayTotals> totals;
    /// Each with the greatest rise first. Users are there only if they are refused more often.
    std::vector<Count> refusalsByUser;
    std::vector<Count> refusalsByCause;
    std::vector<Count> callsByModel;
    std::vector<std::string> assumptions;
};

} // namespace headgate
