#pragma once

#include "core/replay/opening_totals.h"
#include "core/replay/replanner.h"

#include <set>
#include <unordered_set>

namespace headgate {

/// The limits that may have a say in the fate of a recorded call. The others would have room even if every
/// call came at once and at its dearest, so a replay need not count on them; in most policies, most are such.
struct Reach {
    std::set<const Limit*> limits;
    /// The keys of those for whom any of the limits is within reach.
    std::unordered_set<std::string> subjects;
};

Reach reachOf(const Replanned& replanned, const OpeningTotals& opening, const Policy& policy);

} // namespace headgate
