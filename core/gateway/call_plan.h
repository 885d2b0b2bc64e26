#pragma once

#include "core/limiter/limiter.h"
#include "core/net/http.h"
#include "core/relay/chat_request.h"

// Works out, without I/O, who is calling and where the call may go. Both steps throw ApiError, or BadInput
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

struct CallPlan {
    Priority priority = Priority::Normal;
    Duration patience{};
    std::string tier;
    std::optional<std::int64_t> route; ///< Counted from 1.
    /// Whether a cost ceiling applies, so that an offer's cap binds even without a budget.
    bool hasCeiling = false;
    std::vector<Offer> offers;
};

/// `budgetUsed` matters only if dependsOnBudget says so.
CallPlan planCall(const Policy& policy, const Caller& caller, const Headers& headers,
                  const ChatRequest& request, double budgetUsed);

bool dependsOnBudget(const Policy& policy, const ChatRequest& request);

} // namespace headgate
