#pragma once

#include "core/policy/policy.h"
#include "core/store/flat.h"
#include "core/store/packed.h"

// What resources/lua/scripts/replay.lua is sent, and what it answers, in the manner of protocol.h. The name
// of a subject is empty if none of its limits is within reach.
namespace headgate {

/// A model that a call may go to.
struct ReplayChoice {
    std::int64_t number = 0;
    std::string model;
    std::string subject;
    std::int64_t list = 0;
    bool hasOwnRecords = false; ///< Some subject has a limit on this model alone.
    std::int64_t leastScale = 0;
    std::int64_t mostScale = 0;
};
BOOST_DESCRIBE_STRUCT(ReplayChoice, (), (number, model, subject, list, hasOwnRecords, leastScale, mostScale))

/// What many calls have in common. Each puts its user in the place of the first subject.
struct ReplayRequest {
    Priority priority = Priority::Normal;
    std::vector<std::string> subjects;
    std::vector<std::int64_t> lists;
    std::vector<ReplayChoice> offers;
};
BOOST_DESCRIBE_STRUCT(ReplayRequest, (), (priority, subjects, lists, offers))

/// What a call holds on one model, and then what it is billed.
struct ReplayOffer {
    TokenCount inputAtLeast = 0;
    TokenCount tokens = 0;
    Money mostUsd;
    Money estimate;
    Money likelyUsd;
    TokenCount input = 0;
    TokenCount output = 0;
    TokenCount cached = 0;
    Money usd;
};
BOOST_DESCRIBE_STRUCT(ReplayOffer, (),
                      (inputAtLeast, tokens, mostUsd, estimate, likelyUsd, input, output, cached, usd))

struct ReplayPlan {
    std::int64_t budgetUsedOver = 0;
    std::int64_t request = 0; ///< Among the stretch's.
    std::string offers;       ///< If the stretch counts endings, a ReplayOffer for each choice.
};
BOOST_DESCRIBE_STRUCT(ReplayPlan, (), (budgetUsedOver, request, offers))

/// Its first plan is the one for unused budgets.
struct ReplayCall : ReplayPlan {
    std::string user;
    Instant arrivesAt;
    Duration patience{};
    Duration patienceForHolds{};
    Duration lasts{};
    std::optional<std::vector<ReplayPlan>> laterPlans;
};
BOOST_DESCRIBE_STRUCT(ReplayCall, (ReplayPlan),
                      (user, arrivesAt, patience, patienceForHolds, lasts, laterPlans))

struct ReplayStretch {
    Instant endsAt;
    bool isLast = false;        ///< No later call arrives.
    bool countsEndings = false; ///< Some limit depends on when calls end, or on what they use.
    std::vector<ReplayRequest> requests;
    std::string calls; ///< ReplayCalls, one after another.
};
BOOST_DESCRIBE_STRUCT(ReplayStretch, (), (endsAt, isLast, countsEndings, requests, calls))

/// Flat. The script answers with one for each call.
struct FateRow {
    std::int32_t planNumber = 0;
    std::int32_t offer = 0; ///< 0 if the call still waits, or has no offers.
    Instant decidedAt;
    /// For a refusal, the limit: its subject, among the request's and then the model; its position in that
    /// one's list; and its amount at the time.
    std::int32_t party = 0;
    std::int32_t position = 0;
    std::int64_t amount = 0;
};
BOOST_DESCRIBE_STRUCT(FateRow, (), (planNumber, offer, decidedAt, party, position, amount))

} // namespace headgate
