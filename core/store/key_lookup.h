#pragma once

#include "core/store/client_key.h"
#include "core/store/workspace.h"

namespace headgate {

ClientKey unpackKey(const std::string& id, const std::string& record);
Task<std::vector<ClientKey>> listKeys(Workspace& workspace);
Task<std::optional<ClientKey>> findKey(Workspace& workspace, std::string hash);

} // namespace headgate
