#pragma once

#include "core/replay/opening_totals.h"

#include <set>

namespace headgate {

/// The limits that may have a say in the fate of a recorded call. The others would have room even if every
/// call came at once and at its dearest, so a replay need not count on them; in most policies, most are such.
struct Reach {
    std::set<const Limit*> limits;
    std::set<Subject> subjects; ///< Those for whom any of the limits is within reach.
};

Reach reachOf(const Recording& recording, const OpeningTotals& opening, const RulesPtr& rules);

} // namespace headgate
