#pragma once

#include "core/admin/edits.h"
#include "core/limiter/inspection.h"

// What operators do to buckets and to unconfirmed spend. Those that find nothing to act on throw BadInput.
namespace headgate {

/// Makes a subject's buckets full, or only the one with `bucketId`, and leaves the ledger alone. All of a
/// model's also forget that its relay pushed back. Returns their limits.
Task<Limits> resetBuckets(Workspace& workspace, Subject subject, Signature signature,
                          std::string bucketId = {});

/// Adds to one bucket, for its current period only.
Task<Granted> grant(Workspace& workspace, Grant order, Signature signature);

/// The oldest first.
Task<std::vector<UnconfirmedCall>> listUnconfirmed(Workspace& workspace);

/// Takes those of these calls that are unconfirmed off the ledger and the budgets. Each still counts as a
/// request.
Task<Released> releaseHolds(Workspace& workspace, std::vector<std::string> ids, Signature signature);

} // namespace headgate
