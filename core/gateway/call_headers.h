#pragma once

#include "core/http/http.h"
#include "core/limiter/limiter.h"

// Who is calling, and what it asks for in its headers. BadInput is thrown for a header that makes no sense.
namespace headgate {

/// What a valid key proves.
struct Credential {
    ClientKey key;
    /// The key that a console gave its own gateway, which may call as any user.
    bool isConsole = false;
    RulesPtr checkedUnder; ///< A revocation makes new rules, so the proof stands for as long as these do.
    Duration lookUpTook{};
};

Caller identifyCaller(const Policy& policy, const Credential& credential, const Headers& headers,
                      const std::string& userInBody);

/// An end user of a service key's own user, if `service` names one.
Caller callerThrough(const Policy& policy, const std::string& service, const std::string& user,
                     const std::optional<std::string>& givenPlan);

/// What a caller chooses for one call.
struct CallOptions {
    Priority priority = Priority::Normal;
    std::optional<Duration> maxWait;
    std::optional<Money> ceiling;

    static CallOptions of(const Headers& headers);
};

} // namespace headgate
