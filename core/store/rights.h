#pragma once

#include "core/store/workspace.h"

namespace headgate {

enum class Role { Operator, Gateway };

/// What this Redis user lacks of a role's rights beyond a viewer's, as ACL rules such as "+hset".
Task<std::vector<std::string>> missingRights(Workspace& workspace, Role role);

} // namespace headgate
