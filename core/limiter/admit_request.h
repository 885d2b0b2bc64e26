#pragma once

#include "core/ledger/call_record.h"
#include "core/store/rules.h"

namespace headgate {

struct AdmitRequest {
    /// For a call that the application will make, and settle, itself.
    struct WithReceipt {
        std::string name;
        Duration lifetime{};
        std::string owner;
        const CallStory* story = nullptr;
        Instant askedAt;
    };

    /// For a call whose route depends on how much of a budget is used.
    struct BudgetGuess {
        BudgetRange range;
        Subject mostUsed;
    };

    std::string id; ///< From Limiter::newCallId.
    RulesPtr rules; ///< Those that the rest was worked out from.
    std::optional<Instant> keyExpiresAt;
    Caller caller;
    /// In order of preference. With none, the call is free: only its key and its rules are checked.
    std::vector<Offer> offers;
    Priority priority = Priority::Normal;
    std::optional<std::string> route;      ///< As Route::text has it.
    std::optional<std::string> firstTried; ///< On a later try, the model that the first went to.
    std::optional<WithReceipt> receipt;
    /// It was let through while Redis was away, and so has no hold.
    bool isUnchecked = false;
    std::string tag;
    bool isTest = false;
    std::optional<BudgetGuess> budgetGuess;
};

/// What a call is charged.
struct Bill {
    Outcome outcome = Outcome::Reported;
    Usage usage;
    Money cost;
    std::string model; ///< The one that answered.
    Money fees;        ///< Part of the cost.
};

} // namespace headgate
