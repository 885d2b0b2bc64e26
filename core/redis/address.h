#pragma once

#include "core/net/endpoint.h"

#include <vector>

namespace headgate {

struct RedisAddress {
    Endpoint endpoint;
    std::string user;
    std::string password;
    int database = 0;
    /// If set, the endpoint is a sentinel that watches a master of this name, and so are the others.
    std::string masterName;
    std::vector<Endpoint> moreSentinels;

    /// Reads redis://, rediss://, unix:// and redis+sentinel:// URLs. Throws BadInput, which never repeats a
    /// password.
    static RedisAddress parse(const std::string& url);

    /// As a URL, without the password.
    std::string text() const;

    /// For messages: "host:6379".
    std::string where() const;
};

} // namespace headgate
