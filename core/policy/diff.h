#pragma once

#include "core/policy/policy.h"

namespace headgate {

/// One difference between two policies, in plain words. `before` is empty for an addition, and `after`
/// for a removal.
struct Change {
    std::string what;
    std::string before;
    std::string after;

    /// "plan free · requests per minute: 20 → 12".
    std::string text() const;

    bool operator==(const Change&) const = default;
};

std::vector<Change> diffPolicies(const Policy& before, const Policy& after);

/// The first change, and how many more there are.
std::string summary(const std::vector<Change>& changes);

/// `draft`'s edits to `base`, made again on `latest`. Where both changed the same limit, tier or
/// user, the draft wins.
Policy rebase(const Policy& draft, const Policy& base, Policy latest);

} // namespace headgate
