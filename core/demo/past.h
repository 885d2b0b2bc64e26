#pragma once

#include "core/demo/cast_keys.h"

namespace headgate {

/// Creates the workspace as three months of the cast's calls would have left it at `end`: the versions that
/// led to `policy`, the keys, the ledger and the charts' samples. The calls are summed rather than made, so
/// the journal has none of them.
Task<CastKeys> writeDemoPast(WorkspaceAddress address, Policy policy, Instant end);

} // namespace headgate
