#pragma once

#include "core/policy/calendar.h"
#include "core/policy/scope.h"

#include <map>

namespace headgate {

/// An operator's order to refuse a subject's calls.
struct Block {
    std::optional<Instant> endsAt;
    bool cutsStreams = false;
    Instant since;
    std::string author;
    std::string reason;
};

/// A workspace's policy and blocks as of one moment.
struct Rules {
    PolicyPtr policy;
    PolicyVersion version = 0;
    Calendar calendar;
    /// Changes with every edit by an operator. A call is admitted only under the current stamp.
    std::int64_t stamp = 0;
    /// The stamp when this policy was applied.
    std::int64_t policyStamp = 0;
    std::map<Subject, Block> blocks;

    /// Null unless the subject is blocked at that time.
    const Block* blockOn(const Subject& subject, Instant now) const;
};

using RulesPtr = std::shared_ptr<const Rules>;

} // namespace headgate
