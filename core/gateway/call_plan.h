#pragma once

#include "core/limiter/limiter.h"
#include "core/net/http.h"
#include "core/relay/estimator.h"

// Works out, without I/O, who is calling and where the call may go. Each step throws ApiError, or BadInput
// for a header that makes no sense.
namespace headgate {

/// What a valid key proves.
struct Credential {
    ClientKey key;
    /// The key that a console gave its own gateway: it may call as any user.
    bool isConsole = false;
};

Caller identifyCaller(const Policy& policy, const Credential& credential, const Headers& headers,
                      const std::string& userInBody);

/// An end user of a service key's own user, if `service` names one.
Caller callerThrough(const Policy& policy, const std::string& service, const std::string& user,
                     const std::optional<std::string>& givenPlan);

/// What a caller asks for in its headers.
struct CallTerms {
    Priority priority = Priority::Normal;
    std::optional<Duration> maxWait;
    std::optional<Money> ceiling;

    static CallTerms of(const Headers& headers);
};

struct CallPlan {
    Priority priority = Priority::Normal;
    Duration patience{};
    std::string tier;
    std::optional<std::int64_t> route; ///< Counted from 1.
    std::optional<std::string> routeText;
    /// Whether a cost ceiling applies, so that an offer's cap binds even without a budget.
    bool hasCeiling = false;
    std::vector<Offer> offers;
    /// The models of the tier that were left out, each with why: "gpt-4.1 is not in the plan".
    std::vector<std::string> passedOver;
};

/// `budgetUsed` matters only if dependsOnBudget says so.
CallPlan planCall(const Policy& policy, const Caller& caller, const CallTerms& terms, const Demand& demand,
                  const Estimator& estimator, double budgetUsed);

bool dependsOnBudget(const Policy& policy, const Demand& demand);

/// The priority that a call gets when it asks for one.
Priority allowedPriority(const Policy& policy, const Caller& caller, Priority asked);

void refuseIfBlocked(const Rules& rules, Instant now, const Caller& caller);

/// It throws if none is left.
void dropBlockedModels(const Rules& rules, Instant now, std::vector<Offer>& offers);

Money mostCostOf(const Offer& offer);

} // namespace headgate
