#pragma once

#include "core/base/time.h"

#include <optional>

namespace headgate {

/// What Redis knows of a client key, which is never the key itself.
struct ClientKey {
    std::string id;
    std::string hash;
    std::string user;
    bool isService = false;
    Instant createdAt;
    std::optional<Instant> expiresAt;
    std::optional<Instant> revokedAt;
    /// The ID of the first key in its line of rotations. Spend and limits belong to the identity.
    std::string identity;
    std::string label;
    std::string prefix;            ///< The key's first few characters, by which its holder can recognise it.
    bool sharesUsers = false;      ///< A service key names the workspace's own users, and not its service's.
    std::string limits;            ///< As YAML; empty for none.
    std::int64_t limitedSince = 0; ///< See KeyLimits::since.
};

std::string newSecret();
std::string hashOfSecret(std::string_view secret);
std::string keyIdOf(const std::string& hash);

} // namespace headgate
