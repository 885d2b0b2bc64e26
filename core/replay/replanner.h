#pragma once

#include "core/gateway/call_plan.h"
#include "core/replay/recording.h"
#include "core/store/replay_protocol.h"

namespace headgate {

/// Where a recorded call would go under another policy.
struct Replan {
    struct Choice {
        std::string model;
        ReplayOffer offer;
    };

    /// It holds once more than this share of a budget is used.
    double budgetUsedOver = 0;
    Priority priority = Priority::Normal;
    std::vector<Choice> choices; ///< None if the policy turns the call away before any limit is asked.
    Duration patience{};
    Duration patienceForHolds{};
    std::string refusal;
};

/// Plans recorded calls, in the order of their arrival, as a gateway would.
class Replanner {
public:
    Replanner(const Recording& recording, const Policy& policy);

    /// One for each share of a budget at which the call's route changes, the lowest first.
    std::vector<Replan> plan(const RecordedCall& call, const Caller& caller);

    /// Whether it has had to guess that a route's conditions on the prompt did not hold.
    bool hasGuessedRoutes() const { return hasGuessedRoutes_; }

private:
    const Route* routeFor(const RecordedCall& call, const CallTraits& traits);
    Replan planWith(const RecordedCall& call, const Caller& caller, const Demand& demand, const Route* route);
    CallPlan& candidatesFor(const Caller& caller, const CallOptions& options, const Demand& demand);
    ReplayOffer replayed(const RecordedCall& call, const Demand& demand, Offer offer) const;

    const Recording& recording_;
    const Policy& policy_;
    std::vector<Route> routesBlindToPrompts_;
    std::vector<double> budgetShares_{0};
    /// A caller's plan, team and service, its name if it has limits of its own, and what the call asks for.
    using CallKind = std::tuple<std::string, std::string, std::string, std::string, std::string, Priority,
                                std::optional<Duration>, std::optional<Money>>;
    std::map<CallKind, CallPlan> candidates_;
    Estimator estimator_;
    bool hasGuessedRoutes_ = false;
};

/// A whole recording under one policy.
struct Replanned {
    struct Call {
        std::size_t caller = 0;
        std::vector<Replan> plans;
    };

    std::vector<Caller> callers; ///< Each once.
    std::vector<Call> calls;     ///< In the recording's order.
    bool hasGuessedRoutes = false;
};

Replanned replan(const Recording& recording, const Policy& policy);

Caller callerUnder(const Policy& policy, const CallRecord& call);

/// The same for calls that have the same caller under any policy.
std::string callerKey(const CallRecord& call);

/// The scopes of all the recording's callers and of all models, each once.
std::vector<Scope> scopesCalledOn(const Recording& recording, const Policy& policy);

} // namespace headgate
