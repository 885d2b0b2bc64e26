#pragma once

#include "core/billing/statement.h"
#include "core/store/workspace.h"

namespace headgate {

/// Without days, it is last month's. Throws BadInput if the ledger no longer has the period in the detail
/// that is needed, or if no party has the name that is asked for.
Task<Statement> drawUpStatement(Workspace& workspace, StatementQuery query);

} // namespace headgate
