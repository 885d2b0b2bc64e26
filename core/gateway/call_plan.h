#pragma once

#include "core/gateway/api_error.h"
#include "core/gateway/call_headers.h"
#include "core/gateway/hold_size.h"

// Works out, without I/O, where a call may go and what it would hold there. Each step throws ApiError.
namespace headgate {

/// Points into the policy and the demand.
struct CallPlan {
    Priority priority = Priority::Normal;
    Duration patience{};
    Duration patienceForHolds{};
    std::string tier;
    std::optional<std::int64_t> route; ///< Counted from 1.
    std::optional<std::string> routeText;
    HoldRules holdRules;
    std::vector<Candidate> candidates; ///< In order of preference.
    std::vector<std::string>
        outsidePlan; ///< The tier's other models, each with why: "gpt-4.1 is not in the plan".

    std::vector<Offer> offers;
    std::vector<std::string> withoutOffer; ///< The other candidates, each with why.

    const Candidate& candidate(const std::string& model) const;
};

/// Finds the candidates. `budgetUsed` matters only if dependsOnBudget says so.
CallPlan routeCall(const Policy& policy, const Caller& caller, const CallOptions& options,
                   const Demand& demand, double budgetUsed);
void estimateInputs(CallPlan& plan, const Demand& demand, const Estimator& estimator,
                    const KnownInput& known = {});
void makeOffers(CallPlan& plan, const Demand& demand);

/// All three steps, for a call of which nothing is known but its body.
CallPlan planCall(const Policy& policy, const Caller& caller, const CallOptions& options,
                  const Demand& demand, const Estimator& estimator, double budgetUsed);

bool dependsOnBudget(const Policy& policy, const Demand& demand);

/// The priority that a call gets when it asks for one.
Priority allowedPriority(const Policy& policy, const Caller& caller, Priority asked);

void refuseIfBlocked(const Rules& rules, Instant now, const Caller& caller);

/// Drops the candidates that are blocked, and throws if none is left or if another model that the call names
/// is.
void dropBlockedModels(const Rules& rules, Instant now, CallPlan& plan);

/// The refusal for a verdict on `offer` that names an obstacle, with the advice that would help this call.
ApiError refusalFor(const Verdict& verdict, const CallPlan& plan, const Offer& offer, const Demand& demand,
                    Instant now);

} // namespace headgate
