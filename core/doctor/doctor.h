#pragma once

#include "core/doctor/finding.h"
#include "core/relay/upstream.h"
#include "core/store/workspace.h"

namespace headgate {

/// Checks Redis, the workspace and its gateways, and whether these relays take connections. It only reads,
/// and sends no relay a call. What goes wrong on the way is a finding too.
Task<std::vector<Finding>> examine(Workspace& workspace, std::map<std::string, ApiTarget> relays = {});

} // namespace headgate
