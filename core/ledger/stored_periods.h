#pragma once

#include "core/store/workspace.h"

namespace headgate {

/// The names of the days and months of which the ledger may have something, in order.
Task<std::vector<std::string>> storedPeriods(Workspace& workspace);

} // namespace headgate
