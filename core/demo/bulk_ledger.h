#pragma once

#include "core/ledger/accounts.h"
#include "core/store/workspace.h"

namespace headgate {

/// Writes the ledger of a workspace that has had no call, as the fold and the sweep would have left it by
/// `today`. A posting may stand for any number of calls. The budgets then count what was written.
Task<> writeBulkLedger(Workspace& workspace, const std::vector<Posting>& postings, QDate today);

} // namespace headgate
