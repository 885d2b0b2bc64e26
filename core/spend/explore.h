#pragma once

#include "core/spend/spend_report.h"
#include "core/store/workspace.h"

namespace headgate {

/// For a reader who wants something to look at before the whole is read. Either may throw, to end the
/// reading.
struct SpendObserver {
    std::function<void(SpendReport)> onStage;
    std::function<void(double share)> onProgress; ///< Of one pass through the ledger, of several.
};

/// A period's spend beside an earlier one's, with the causes of the difference and the forecast. Throws
/// BadInput for a query that the ledger cannot answer.
Task<SpendReport> exploreSpend(Workspace& workspace, SpendQuery query, SpendObserver observer = {});

} // namespace headgate
