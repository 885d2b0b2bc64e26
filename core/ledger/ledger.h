#pragma once

#include "core/ledger/totals.h"
#include "core/store/workspace.h"

namespace headgate {

std::vector<LedgerRow> unpackLedgerRows(Unpacker rows);

/// A subject's rows for a day or a month.
Task<std::vector<LedgerRow>> readLedger(Workspace& workspace, std::string period, Subject subject);

} // namespace headgate
