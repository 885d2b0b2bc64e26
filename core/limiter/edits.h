#pragma once

#include "core/limiter/workspace.h"

// What operators change in a workspace: its policy, its client keys and its blocks.
namespace headgate {

/// Who makes a change, and why, for the history.
struct Signature {
    std::string author;
    std::string reason;

    /// With what was done, as the scripts take it. Throws BadInput if the reason is too long.
    std::string packedWith(const std::string& deed) const;
};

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

/// In one step, removes the keys `dropped`, and takes `prefix` off the names of those `restored`. `note` is a
/// packed signature.
Task<> swapIn(Workspace& workspace, std::string prefix, std::vector<std::string> restored,
              std::vector<std::string> dropped, std::string note);

/// The names of those that have had a policy applied.
Task<std::vector<std::string>> listWorkspaces(RedisConnection& redis);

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
ClientKey unpackKey(const std::string& id, const std::string& record);
std::string hashOfSecret(std::string_view secret);
std::string keyIdOf(const std::string& hash);

/// Returns the key, which cannot be had again.
Task<std::string> createKey(Workspace& workspace, std::string user, bool isService = false,
                            std::optional<Duration> lifetime = {});
Task<> revokeKey(Workspace& workspace, std::string id);
Task<std::vector<ClientKey>> listKeys(Workspace& workspace);
Task<std::optional<ClientKey>> findKey(Workspace& workspace, std::string hash);

struct BlockOrder {
    Subject subject;
    std::optional<Duration> length; ///< Without one, until it is lifted.
    bool cutsStreams = false;
};

/// Refuses the subject's new and waiting calls. Returns when that ends.
Task<std::optional<Instant>> block(Workspace& workspace, BlockOrder order, Signature signature);

/// Throws BadInput if the subject is not blocked.
Task<> unblock(Workspace& workspace, Subject subject, Signature signature);

/// Throws BadInput for a model, plan or team that the policy does not have, or a name that no user can have.
void checkSubject(const Policy& policy, const Subject& subject);

} // namespace headgate
