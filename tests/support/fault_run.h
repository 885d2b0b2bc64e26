#pragma once

#include "core/base/time.h"

#include <map>
#include <vector>

namespace headgate::test {

struct FaultRunReport {
    std::map<std::string, int> faults;
    int calls = 0;
    int answered = 0;
    int refusedByBudgets = 0;
    int unconfirmed = 0;
    /// Of the one gateway that is never killed, after each round.
    std::vector<std::int64_t> residentKibibytes;
    /// Each promise that was not kept.
    std::vector<std::string> violations;
};

/// Three gateway processes with the manual's rights under load, a Redis that syncs every write, and a relay
/// that misbehaves. Each round has every kind of fault once, in a seeded order, and rounds follow each other
/// until `atLeast` has passed.
FaultRunReport runWithFaults(Duration atLeast);

} // namespace headgate::test
