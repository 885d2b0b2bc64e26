#pragma once

#include "core/ledger/ledger.h"
#include "core/replay/recording.h"

namespace headgate {

/// A period of the ledger, and a subject's key.
using LedgerPlace = std::pair<std::string, std::string>;

/// By place and then by model.
using OpeningTotals = std::map<LedgerPlace, std::map<std::string, Totals>>;

/// The ledger as it stood when the recording began, as far as these policies' calendar limits read it: what
/// it says now, less the calls since.
Task<OpeningTotals> readOpeningTotals(Workspace& workspace, const Recording& recording,
                                      std::vector<PolicyPtr> policies);

} // namespace headgate
