#pragma once

#include "core/watch/watch_shapes.h"

namespace headgate {

/// Whether a key's name has a word such as "limit" or "throttle".
bool namesALimiter(const std::string& key);

/// What is left of a name without the parts that seem to be ids. Keys of one family mostly have one shape.
std::string familyOf(const std::string& key);

struct ProposedGroup {
    WatchProposal proposal;
    std::vector<std::string> keys;
};

/// Gathers keys of one shape and like names under one rule each, the most specific rules first.
std::vector<ProposedGroup> proposeRules(const WatchShapes& shapes);

} // namespace headgate
