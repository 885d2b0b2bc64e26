#pragma once

#include "core/admin/audit_entry.h"
#include "core/admin/edits.h"
#include "core/policy/diff.h"

// Who changed what: the policy's versions, and what else operators did.
namespace headgate {

/// The newest first.
Task<std::vector<AuditEntry>> readVersions(Workspace& workspace);
Task<std::vector<AuditEntry>> readAudit(Workspace& workspace);

/// What changes from one version to another. Throws BadInput for a version that is not kept.
Task<std::vector<Change>> diffVersions(Workspace& workspace, PolicyVersion from, PolicyVersion to);

/// What a version changed; for the oldest that is kept, all that it says.
Task<std::vector<Change>> changesIn(Workspace& workspace, PolicyVersion version);

/// Applies an earlier version's policy again, in place of `base`, as the next version.
Task<PolicyVersion> rollBack(Workspace& workspace, PolicyVersion version, PolicyVersion base,
                             Signature signature);

} // namespace headgate
