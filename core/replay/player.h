#pragma once

#include "core/replay/opening_totals.h"

namespace headgate {

/// What became of one recorded call under one policy.
struct Fate {
    std::string model; ///< Empty if it was refused.
    Duration waited{};
    Money cost;
    std::string refusedBy; ///< A limit, or why the policy has no place for the call.
};

struct Performance {
    std::vector<Fate> fates; ///< In the recording's order.
    bool hasGuessedRoutes = false;
};

/// Is told how many more calls have been played. It may throw Cancelled.
using OnPlayed = std::function<void(std::size_t calls)>;

/// Plays the calls through the gateway's own scripts, in a Redis that it starts for that and that saves
/// nothing. It blocks until they are done.
Performance play(const Recording& recording, const OpeningTotals& opening, const Policy& policy,
                 const OnPlayed& onPlayed);

} // namespace headgate
