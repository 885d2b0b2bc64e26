#pragma once

#include "core/relay/estimator.h"
#include "core/store/workspace.h"

// The sizes of the responses and items that relays keep, by which a later call that names one is bounded.
// They are in Redis, because that call may come to any gateway. Each ID has one of a fixed number of places
// in a hash, where a later one may replace it, so nothing has to sweep them.
namespace headgate {

/// The fields and values, in turn, that record a reply and its items.
std::vector<std::string> storedInputOf(const Target& target, const Demand& demand, const KnownInput& known,
                                       const ReplyReport& report);

/// Adds what is recorded of the demand's stored IDs to `known`.
Task<> findStoredInput(Workspace& workspace, const Demand& demand, KnownInput& known);

} // namespace headgate
