#pragma once

#include "core/policy/lineage.h"

#include <map>
#include <set>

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
    Lineage lineage;
    /// The stamp when a client key was last revoked or changed.
    std::int64_t keysStamp = 0;
    /// Those that a plan's limits for each user name. A user may change plans, so all keep a record for each.
    std::set<std::string> modelsLimitedPerUser;

    /// Null unless the subject is blocked at that time.
    const Block* blockOn(const Subject& subject, Instant now) const;
};

using RulesPtr = std::shared_ptr<const Rules>;

} // namespace headgate
