#pragma once

#include "core/admin/orders.h"
#include "core/store/key_lookup.h"

// What operators change in a workspace: its policy, its client keys and its blocks.
namespace headgate {

/// Stores the policy as the next version, creating the workspace if need be. It binds the next call.
Task<PolicyVersion> applyPolicy(Workspace& workspace, PolicyEdit edit);

/// In one step, removes the keys `dropped`, and takes `prefix` off the names of those `restored`. `note` is a
/// packed signature.
Task<> swapIn(Workspace& workspace, std::string prefix, std::vector<std::string> restored,
              std::vector<std::string> dropped, std::string note);

/// The names of those that have had a policy applied.
Task<std::vector<std::string>> listWorkspaces(RedisConnection& redis);

/// Returns the key, which cannot be had again.
Task<std::string> createKey(Workspace& workspace, std::string user, bool isService = false,
                            std::optional<Duration> lifetime = {});
Task<> revokeKey(Workspace& workspace, std::string id);

/// Refuses the subject's new and waiting calls. Returns when that ends.
Task<std::optional<Instant>> block(Workspace& workspace, BlockOrder order, Signature signature);

/// Throws BadInput if the subject is not blocked.
Task<> unblock(Workspace& workspace, Subject subject, Signature signature);

/// Throws BadInput for a model, plan or team that the policy does not have, or a name that no user can have.
void checkSubject(const Policy& policy, const Subject& subject);

} // namespace headgate
