#pragma once

#include "core/policy/scope.h"
#include "core/watch/watch_findings.h"

namespace headgate {

/// A limit needs an amount and a period, which keys do not store.
bool canAdopt(const WatchRule& rule);

/// The watch-only limit that counts as the rule's keys do. Throws BadInput if its figures do not fit the
/// unit.
Limit adoptedLimit(const WatchRule& rule, Unit unit);

/// Whose limit the keys' labels suggest that it is, among those whom the policy knows.
std::optional<Owner> likelyOwner(const WatchRuleUse& use, const Policy& policy);

} // namespace headgate
