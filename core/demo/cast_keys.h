#pragma once

#include "core/demo/cast.h"
#include "core/store/workspace.h"

namespace headgate {

/// The client keys of the Demo's cast. Actors with the same user and label share one.
class CastKeys {
public:
    /// Does nothing if the actor has a key.
    Task<> issueTo(Workspace& workspace, const Actor& actor, std::optional<Duration> lifetime = {});
    Task<> revokeAll(Workspace& workspace);

    const std::string& secretOf(const Actor& actor) const {
        return secrets_.at({actor.user, actor.keyLabel});
    }
    std::string idOf(const Actor& actor) const;

private:
    std::map<std::pair<std::string, std::string>, std::string> secrets_;
};

} // namespace headgate
