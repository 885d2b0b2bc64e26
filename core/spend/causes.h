#pragma once

#include "core/spend/effects.h"

namespace headgate {

/// Two periods' calls, by who made them.
struct Comparison {
    std::vector<Spender> spenders;
    QDate firstDay; ///< Of ModelUse::days.
    /// If not, a user without earlier calls may only have been too small to be kept.
    bool knowsAllEarlierUsers = true;
};

/// The few largest causes, and last all else, so that they add up to the difference exactly. A large effect
/// is a cause by itself. Small ones are pooled by team, then across teams; new prices are pooled by model.
std::vector<Cause> findCauses(const Comparison& comparison, const Policy& policy);

} // namespace headgate
