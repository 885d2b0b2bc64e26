#pragma once

#include "core/relay/estimator.h"
#include "core/store/verdict.h"

// How much a call holds on one model, and which cap goes with that. None of this does any I/O.
namespace headgate {

/// An enforced budget that a call draws on.
struct Budget {
    std::string key; ///< See budgetKey.
    const Limit* limit = nullptr;
    std::optional<BudgetReport> report; ///< Without one, it is taken to be untouched.
    /// What this gateway thread's own calls hold of it, those that Redis has not seen yet included.
    Money ownHeld;
    std::int64_t ownCalls = 0;
};

/// A model that a call may go to, with all that the size of its hold depends on.
struct Candidate {
    Target target;
    ModelHabits habits;
    InputEstimate input;
    std::vector<Budget> budgets;
    std::optional<TokenCount> tokenLimit; ///< The lowest of the model's own.

    /// Sets the reports of those of its budgets that are among these.
    void take(const std::vector<BudgetReport>& reports);
};

/// One of a demand's other models, as the policy knows it.
struct PricedModel {
    const OtherModel* asked = nullptr;
    std::string name;
    const Model* model = nullptr;
};

/// What is the same for all of a call's candidates.
struct HoldRules {
    std::vector<PricedModel> others;
    std::optional<Money> ceiling;
};

/// Nothing if the ceiling cannot pay for the input and for a cap that leaves the request valid.
std::optional<Offer> offerFor(const Candidate& candidate, const Demand& demand, const HoldRules& holdRules);

/// The lowest cap with which a budget lets the call go. The result is no higher than `cap`.
TokenCount leastCap(const Demand& demand, TokenCount cap);

/// Whether the bound on an input is far enough above its likely size for a count to be of any use.
bool hasSlack(const InputEstimate& input);

/// Whether an exact count of the input could make a difference to the call's fate. `offer` is null if there
/// is none.
bool isWorthCounting(const Candidate& candidate, const Offer* offer);

/// What the caller could change so that the call holds no more than `room`; empty if nothing would do.
std::string adviceToFit(const Candidate& candidate, const Demand& demand, const HoldRules& holdRules,
                        Money room);

} // namespace headgate
