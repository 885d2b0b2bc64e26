#pragma once

#include "core/http/http.h"
#include "core/limiter/limiter.h"
#include "core/relay/demand.h"

// Who is calling, and what it asks for in its headers. BadInput is thrown for a header that makes no sense.
namespace headgate {

/// What a valid key proves.
struct Credential {
    LiveKeyPtr key;
    /// The key that a console gave its own gateway, which may call as any user.
    bool isConsole = false;
    RulesPtr checkedUnder; ///< A revocation makes new rules, so the proof stands for as long as these do.
    Duration lookUpTook{};
};

Caller identifyCaller(const Policy& policy, const Credential& credential, const Headers& headers,
                      const NamedUser& inBody = {});

/// What the call is for, as X-Headgate-Tag says; empty if it does not.
std::string tagIn(const Headers& headers);

/// What a caller chooses for one call.
struct CallOptions {
    Priority priority = Priority::Normal;
    std::optional<Duration> maxWait;
    std::optional<Money> ceiling;

    static CallOptions of(const Headers& headers);
};

} // namespace headgate
