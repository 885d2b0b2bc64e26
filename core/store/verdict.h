#pragma once

#include "core/policy/scope.h"

namespace headgate {

/// Why the gateway chose a call's cap. Stored by position in the journal.
enum class CapReason {
    None, ///< It is the caller's own, or there is none.
    Ceiling,
    BudgetLeft,
    BudgetShare,
    ModelOutput,
    Window,
    TokenLimit,
    Relay,
};

/// What a call would take if it went to one model.
struct Offer {
    std::string model;
    TokenCount input = 0; ///< An estimate, which token limits hold.
    TokenCount expectedOutput = 0;
    TokenCount cap = 0;
    /// The verdict is to tell how the budgets stand, because the size of the hold depends on that.
    bool wantsBudgets = false;

    struct Cost {
        Money input;       ///< With the fees.
        Money perCapToken; ///< For all of the call's choices together.

        Money with(TokenCount outputCap) const {
            return input + Money::fromNanos(outputCap * perCapToken.nanos());
        }
    };
    Cost atWorst;
    Cost asEstimated; ///< At the rates that apply if the input is as long as it seems.

    /// A lower estimate, for deciding that the call can never fit. Without one, `input` serves.
    std::optional<TokenCount> inputAtLeast;
    /// What is booked if the gateway dies. Without it, the hold is.
    std::optional<Money> likelyCost;
    bool holdsEstimate = false; ///< All of the call's budgets have `hold: estimate`.
    CapReason capReason = CapReason::None;
    bool capBinds = false; ///< Money depends on the relay keeping to the cap.

    Money mostCost() const { return atWorst.with(cap); }
    Money estimate() const { return asEstimated.with(cap); }
    Money held() const { return holdsEstimate ? estimate() : mostCost(); }
    TokenCount tokens() const { return input + expectedOutput; }
};

/// The limit that a model has of Headgate's own making while its relay pushes back. Its amount varies.
inline const Limit& adaptiveLimit() {
    static const Limit limit{.algorithm = Algorithm::TokenBucket};
    return limit;
}

/// The limit that keeps a call out.
struct Obstacle {
    Subject subject;
    Owner owner;
    Limit limit;
    Quantity capacity;
    Quantity used;
    Quantity need;
    /// Until the call should fit or, if it never will, until the bucket is full.
    Duration wait{};
    bool isAdaptive = false;
    Quantity held;
    Money unconfirmed; ///< The part of a calendar budget's spend that is.

    std::string text() const { return isAdaptive ? adaptiveTitle(subject) : limitTitle(owner, limit); }
    static std::string adaptiveTitle(const Subject& model) {
        return model.text() + ": what its relay will take";
    }
};

/// The bucket that a call should wait for first.
struct Bottleneck {
    std::string subjectKey;
    std::string bucketId;
    std::int64_t need = 0;       ///< In the bucket's unit.
    std::int64_t callsAhead = 0; ///< More urgent ones, and those of other gateway threads.
    /// When time alone may have made room. Without it, only the end of another call can.
    std::optional<Duration> worthAskingIn;
};

/// What a caller has left of its tightest limit in one unit.
struct Headroom {
    std::int64_t capacity = 0;
    std::int64_t remaining = 0;
    Duration untilFull{};
};

/// How a budget stood when a call asked, before that call's own hold.
struct BudgetReport {
    std::string key; ///< See budgetKey.
    Money unspent;
    Money held;
    std::int64_t calls = 0; ///< In flight.
};

inline std::string budgetKey(const std::string& bucketId, const std::string& subjectKey) {
    return bucketId + '\n' + subjectKey;
}

/// The shares spent of a caller's most used budget, in millionths, for which a call's route holds.
struct BudgetRange {
    std::int64_t over = -1;
    std::int64_t atMost = 1'000'000;
};

/// What a try showed of the relay's state.
struct RelaySigns {
    std::optional<std::int64_t> pushedBackWith; ///< The status.
    std::optional<Duration> retryAfter;
    bool quotaIsSpent = false;
    std::optional<Duration> firstToken;
};

struct Verdict {
    enum class Kind {
        StaleRules,
        KeyExpired,
        TooLarge,
        UsedUp,
        HeldByOthers,
        Admitted,
        BehindOthers,
        AheadOfPace,
        Paused,
        Repeated, ///< An admission with this receipt was made before.
        Unopened, ///< A record must first take its totals from the ledger.
        Reroute,  ///< The caller's budgets are not in the range that the call was routed for.
    };

    Kind kind = Kind::StaleRules;
    /// The offer that was admitted or, failing that, came nearest.
    std::size_t offer = 0;

    std::vector<BudgetReport> budgets; ///< Of the offers that wanted them.
    std::int64_t limitsChecked = 0;
    std::optional<Headroom> requests;
    std::optional<Headroom> tokens;

    Obstacle obstacle;
    Bottleneck bottleneck;
    /// Those of the other offers that could ever take the call.
    std::vector<Bottleneck> alternatives;

    /// Whether the call would fit if the calls in flight gave back their tokens and money.
    bool waitsOnlyForHolds() const {
        return (kind == Kind::HeldByOthers || kind == Kind::BehindOthers) && obstacle.wait == 0s &&
               obstacle.limit.unit() != Unit::Concurrent;
    }
};

} // namespace headgate
