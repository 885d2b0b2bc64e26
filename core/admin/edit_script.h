#pragma once

#include "core/admin/orders.h"
#include "core/store/protocol.h"
#include "core/store/workspace.h"

namespace headgate {

/// Runs resources/lua/scripts/edit.lua. `fields` is the packed order of that kind, and `summary` says for the
/// history what it does.
Task<ScriptReply> runEdit(Workspace& workspace, Edit kind, std::string fields, Signature signature,
                          std::string summary, std::vector<std::string> moreKeys = {});

} // namespace headgate
