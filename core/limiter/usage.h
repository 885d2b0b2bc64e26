#pragma once

#include "core/ledger/ledger.h"
#include "core/ledger/usage_query.h"

// Reports on the ledger.
namespace headgate {

/// The dearest first, or by day if that is the first dimension. Throws BadInput if the ledger no longer
/// has the range in the detail that the query needs.
Task<std::vector<UsageRow>> queryUsage(Workspace& workspace, UsageQuery query);

} // namespace headgate
