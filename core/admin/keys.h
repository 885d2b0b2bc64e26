#pragma once

#include "core/admin/key_orders.h"
#include "core/limiter/readings.h"
#include "core/store/key_lookup.h"

// Making, rotating and revoking client keys. Those that take an ID throw BadInput if no key has it.
namespace headgate {

/// Returns the key, which cannot be had again.
Task<std::string> createKey(Workspace& workspace, KeyOrder order);

/// The first half of a rotation: a new key that shares the old one's label, limits and spend. Without a
/// lifetime it expires when the old one does. Revoke the old key once the new one is in safe hands.
Task<std::string> createSuccessor(Workspace& workspace, std::string id,
                                  std::optional<Duration> lifetime = {});

/// Refuses the key from the next call on or, with a grace, lets it expire after that.
Task<> revokeKey(Workspace& workspace, std::string id, Duration grace = {});

/// Replaces the limits of a key, and of the keys that it was rotated from and to.
Task<> setKeyLimits(Workspace& workspace, std::string id, Limits limits);

Task<ClientKey> findKey(Workspace& workspace, std::string id);

/// The buckets of the keys that have limits and still work: all, or those that this caller may use.
Task<Inspection> inspectKeys(Workspace& workspace, std::optional<Caller> caller = {});

/// The oldest first.
Task<std::vector<KeyReport>> reportKeys(Workspace& workspace);

} // namespace headgate
