#pragma once

#include "core/base/named.h"
#include "core/policy/limit.h"
#include "core/policy/price.h"
#include "core/policy/route.h"

#include <memory>

namespace headgate {

enum class CapField { MaxTokens, MaxCompletionTokens };
enum class AlertKind { BudgetUsedOver, BudgetRunsOutWithin, RefusedShareOver, RelayErrorShareOver };

constexpr Words<CapField, 2> capFieldWords{"a cap field", {"max_tokens", "max_completion_tokens"}};
constexpr Words<AlertKind, 4> alertWords{
    "an alert",
    {"budget_used_over", "budget_runs_out_within", "refused_share_over", "relay_error_share_over"}};

constexpr std::string_view defaultRelay = "default";

/// The range within which a model's rate limits may be scaled.
struct Adaptive {
    double min = 0.1;
    double max = 1.0;

    bool operator==(const Adaptive&) const = default;
};

/// The names that a model, plan, team or user had before, the latest last.
using FormerNames = std::vector<std::string>;

struct Model {
    Price price;
    std::vector<std::string> aliases; ///< May contain the wildcards * and ?.
    std::string relay{defaultRelay};
    std::string upstreamName; ///< Empty if the relay knows it by the same name.
    std::optional<CapField> capField;
    bool askForUsage = true;
    std::optional<TokenCount> maxInput;
    std::optional<TokenCount> maxOutput;
    std::optional<TokenCount> attachmentTokens; ///< The most that one image can be billed as.
    Limits limits;
    Adaptive adaptive;
    FormerNames formerly;

    bool operator==(const Model&) const = default;
};

struct Plan {
    std::optional<std::vector<std::string>> models; ///< All, if not given.
    std::optional<Money> maxCallCost;
    Priority maxPriority = Priority::Normal;
    Limits limits;       ///< Each user gets these separately.
    Limits sharedLimits; ///< For all of its users together.
    FormerNames formerly;

    bool allows(std::string_view model) const;
    bool operator==(const Plan&) const = default;
};

struct Team {
    Limits limits;
    FormerNames formerly;

    bool operator==(const Team&) const = default;
};

struct User {
    std::string plan;
    std::string team;
    Limits limits;
    /// The services through which the name is this user. All, if not given.
    std::optional<std::vector<std::string>> services;
    FormerNames formerly;

    bool isNamedBy(std::string_view service) const;
    bool operator==(const User&) const = default;
};

struct Alert {
    AlertKind when = AlertKind::BudgetUsedOver;
    double share = 0;
    Duration within{}; ///< Takes the place of `share` for BudgetRunsOutWithin.
    Duration lasting{};

    bool operator==(const Alert&) const = default;
};

/// Models in order of preference.
using Tier = std::vector<std::string>;

struct Policy {
    std::string timezone = "UTC";
    Limits limits;
    Named<Model> models;
    std::string defaultPlan;
    Named<Plan> plans;
    Named<Team> teams;
    Named<User> users;
    Named<Tier> tiers;
    std::vector<Route> routes;
    std::array<std::optional<Duration>, 3> queue; ///< By priority.
    std::optional<Duration> queueForHolds;
    std::vector<Alert> alerts;
    std::int64_t journalCalls = 100'000; ///< How many calls the journal keeps.
    std::string endUserHeader;           ///< A further header that names a service's end user.

    Duration longestWait(Priority priority) const;
    /// For a call that only the holds of other calls keep out.
    Duration longestWaitForHolds(Priority priority) const;

    /// The model that has this name or alias, or an empty name.
    std::string modelKnownAs(const std::string& name) const;

    /// The first route that accepts the call, or null.
    const Route* routeFor(const CallTraits& call) const;

    bool operator==(const Policy&) const = default;
};

using PolicyPtr = std::shared_ptr<const Policy>;

/// Counts a workspace's policies from 1.
using PolicyVersion = std::int64_t;

} // namespace headgate
