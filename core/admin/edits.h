#pragma once

#include "core/admin/orders.h"
#include "core/store/workspace.h"

// What operators change in a workspace: its policy and its blocks.
namespace headgate {

/// Stores the policy as the next version, creating the workspace if need be. It binds the next call.
Task<PolicyVersion> applyPolicy(Workspace& workspace, PolicyEdit edit);

/// Applies the current policy with one subject renamed, which keeps its usage. Throws as renameSubject does.
Task<PolicyVersion> applyRename(Workspace& workspace, Rename rename, Signature signature);

/// In one step, removes the keys `dropped`, and takes `prefix` off the names of those `restored`.
Task<> swapIn(Workspace& workspace, std::string prefix, std::vector<std::string> restored,
              std::vector<std::string> dropped, const AuditRecord& note);

/// The names of those that have had a policy applied.
Task<std::vector<std::string>> listWorkspaces(RedisConnection& redis);

/// Refuses the subject's new and waiting calls. Returns when that ends.
Task<std::optional<Instant>> block(Workspace& workspace, BlockOrder order, Signature signature);

/// Throws BadInput if the subject is not blocked.
Task<> unblock(Workspace& workspace, Subject subject, Signature signature);

} // namespace headgate
