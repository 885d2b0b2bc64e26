#pragma once

#include "core/policy/scope.h"
#include "core/store/client_key.h"

// What operators ask about client keys, and what they are told in return.
namespace headgate {

struct KeyOrder {
    std::string user;
    bool isService = false;
    std::optional<Duration> lifetime;
    std::string label;
    Limits limits;
    /// A service's setting, which then changes for all its keys. Without it, a key inherits the setting.
    std::optional<EndUsers> endUsers;
};

struct KeyReport {
    ClientKey key;
    Limits limits;
    Money spentThisMonth; ///< With the keys that it was rotated from and to.
    std::optional<Instant> lastUsedAt;
};

} // namespace headgate
