#pragma once

#include "core/admin/backup_file.h"
#include "core/store/workspace.h"

namespace headgate {

/// The keys of a backup, as empty pages, other than `retire`, the journal and `meta`.
Task<std::vector<BackupPage>> lastingKeys(Workspace& workspace);

/// Copies a workspace while calls go on. The accounts of the ledger are read at different moments, and each
/// knows which calls it has. So the copy gets every call that any of them may lack, and all its sums agree.
Task<> copyWorkspace(Workspace& workspace, std::int64_t format, BackupWriter& out);

} // namespace headgate
