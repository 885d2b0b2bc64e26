#pragma once

#include "core/limiter/workspace.h"

// What operators change in a workspace: its policy and its client keys.
namespace headgate {

struct PolicyEdit {
    Policy policy;
    /// The version that this replaces, 0 for none. Without it, whatever is there is replaced.
    std::optional<PolicyVersion> base;
    std::string author;
    std::string message;
};

/// Someone else applied a policy first.
class PolicyConflict : public Error {
public:
    using Error::Error;
};

/// Stores the policy as the next version, creating the workspace if need be. It binds the next call.
Task<PolicyVersion> applyPolicy(Workspace& workspace, PolicyEdit edit);

/// "user@host", for the history.
std::string currentOperator();

/// What Redis knows of a client key, which is never the key itself.
struct ClientKey {
    std::string id;
    std::string hash;
    std::string user;
    bool isService = false;
    Instant createdAt;
    std::optional<Instant> expiresAt;
    std::optional<Instant> revokedAt;
};

std::string newSecret();
std::string hashOfSecret(std::string_view secret);
std::string keyIdOf(const std::string& hash);

/// Returns the key, which cannot be had again.
Task<std::string> createKey(Workspace& workspace, std::string user, bool isService = false,
                            std::optional<Duration> lifetime = {});
Task<> revokeKey(Workspace& workspace, std::string id);
Task<std::vector<ClientKey>> listKeys(Workspace& workspace);
Task<std::optional<ClientKey>> findKey(Workspace& workspace, std::string hash);

} // namespace headgate
