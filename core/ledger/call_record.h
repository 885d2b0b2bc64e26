#pragma once

#include "core/policy/input_basis.h"
#include "core/store/verdict.h"

#include "core/store/outcome.h"
#include <functional>

namespace headgate {

/// The gateway's account of a call. It holds no prompt and no reply.
struct CallStory {
    std::string asked; ///< The model, alias or tier that the caller named.
    std::string tier;
    std::optional<std::int64_t> route; ///< Counted from 1.
    PolicyVersion policyVersion = 0;
    Priority priority = Priority::Normal;
    Duration waited{};
    std::string limit; ///< The one that the call last waited for, or that refused it.
    std::int64_t limitsChecked = 0;
    std::int64_t status = 0;
    std::string errorCode;
    std::optional<Duration> firstToken;
    Duration took{}; ///< At the relay.
    bool fromTestClient = false;
    std::string endpoint; ///< Such as "/messages".
    /// One for each try that came to nothing, such as "gpt-4.1: 503".
    std::vector<std::string> setbacks;

    // The call's size as it was known beforehand, and what else a replay needs.
    TokenCount inputLikely = 0;
    TokenCount inputAtMost = 0;
    std::optional<TokenCount> cap;
    std::int64_t choices = 1;
    std::optional<Money> ceiling;    ///< The caller's own.
    std::optional<Duration> maxWait; ///< The caller's own.
    std::string service;
    std::optional<std::string> givenPlan;

    InputBasis inputBasis = InputBasis::Unknown; ///< Of `inputAtMost`.
    TokenCount allowance = 0;                    ///< Held on top, for what the relay may add.
    std::optional<TokenCount> chosenCap;         ///< In place of the caller's, or of none.
    CapReason capReason = CapReason::None;
    bool reachedChosenCap = false;
    Variants variants;
    Money fees;
    std::optional<Money> statedCost; ///< What the relay said that the call cost.

    std::string relayCallId; ///< What the relay calls it.
    Duration total{};        ///< From its arrival at the gateway to its end.
};

struct CallRecord {
    std::int64_t number = 0; ///< Counts a workspace's calls without gaps.
    std::string id;
    Instant admittedAt;
    Instant endedAt;
    std::string user;
    std::string plan;
    std::string team;
    std::string model;
    Outcome outcome = Outcome::Reported;
    Usage usage;
    Money cost;
    Money held;
    CallStory story;
    bool belongsToService = false; ///< The user is its service's own.
    std::string key;               ///< The client key's identity.
    std::string tag;
    std::string relay;

    Subject subject() const { return {Subject::Kind::User, user, belongsToService ? story.service : ""}; }

    /// The relay billed more than was set aside, so a budget may have been overshot.
    bool isOverHold() const { return cost > held; }
};

using CallFilter = std::function<bool(const CallRecord&)>;

} // namespace headgate
