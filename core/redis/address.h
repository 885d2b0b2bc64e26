#pragma once

#include "core/net/endpoint.h"

namespace headgate {

struct RedisAddress {
    Endpoint endpoint;
    std::string user;
    std::string password;
    int database = 0;

    /// Reads redis://, rediss:// and unix:// URLs. Throws BadInput, which never repeats a password.
    static RedisAddress parse(const std::string& url);

    /// As a URL, without the password.
    std::string text() const;
};

} // namespace headgate
