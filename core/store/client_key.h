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
};

std::string newSecret();
std::string hashOfSecret(std::string_view secret);
std::string keyIdOf(const std::string& hash);

} // namespace headgate
