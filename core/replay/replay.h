#pragma once

#include "core/net/event_loop.h"
#include "core/replay/recording.h"

// What recent calls would have met under another policy.
namespace headgate {

constexpr std::size_t mostCallsReplayed = 200'000;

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

/// Is told the share that is done, from another thread.
using OnProgress = std::function<void(double)>;

/// Plays a recording under its current policy and under `other`, side by side, and blocks until that is done.
/// It only reads `workspace`, which belongs to `loop`.
ReplayReport replay(const EventLoop& loop, Workspace& workspace, const Recording& recording,
                    const PolicyPtr& other, const std::stop_token& stop = {},
                    const OnProgress& onProgress = {});

} // namespace headgate
