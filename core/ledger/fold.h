#pragma once

#include "core/store/workspace.h"

namespace headgate {

/// Posts the journal's new calls to the ledger, so that no call waits for that. Only the housekeeper of the
/// current `term` can; for another this returns false. It is safe to kill at any point, since each account
/// knows which calls it has. With `checksPast` it also looks for old ledgers that Redis has dropped.
Task<bool> foldJournal(Workspace& workspace, std::int64_t term, bool checksPast);

} // namespace headgate
