#pragma once

#include "core/admin/backup_file.h"
#include "core/admin/edits.h"

namespace headgate {

/// Writes all of a workspace but what belongs to running gateways and their calls in flight. It only reads, a
/// page at a time. A workspace that has yet to be migrated is written in its own format.
Task<> backUp(Workspace& workspace, QIODevice& file);

enum class Existing { Refuse, Replace };

/// Makes the workspace what the backup holds, and returns when that was taken. The whole file is checked
/// before anything is written, so it must be one that can be read twice. If it fails before the swap, the
/// workspace is as it was. A backup of format 1 is migrated after the swap.
Task<Instant> restore(Workspace& workspace, QIODevice& file, Existing existing, Signature signature);

} // namespace headgate
