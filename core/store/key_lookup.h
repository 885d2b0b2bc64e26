#pragma once

#include "core/store/client_key.h"
#include "core/store/workspace.h"

#include <unordered_map>

namespace headgate {

/// With the name of its user, where Redis has the ID.
ClientKey unpackKey(const Lineage& lineage, std::string_view record);
Task<std::vector<ClientKey>> listKeys(Workspace& workspace);

/// Null if the key has none.
std::shared_ptr<const KeyLimits> limitsOfKey(const ClientKey& key);

/// When each key was last shown to a gateway, to within a minute, by the key's ID.
using KeyUses = std::unordered_map<std::string, Instant>;
Command storeKeyUses(const Workspace& workspace, const KeyUses& uses);
Task<KeyUses> readKeyUses(Workspace& workspace);

} // namespace headgate
