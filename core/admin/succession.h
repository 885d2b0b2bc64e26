#pragma once

#include "core/admin/orders.h"
#include "core/store/workspace.h"

namespace headgate {

/// The lineage that keeps each subject's usage when `edit` replaces the `current` rules. Throws BudgetRefill
/// if a used budget would start again, unless the edit allows that.
Task<Lineage> lineageForEdit(Workspace& workspace, const Rules& current, const PolicyEdit& edit);

} // namespace headgate
