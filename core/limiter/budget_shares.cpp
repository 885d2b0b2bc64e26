#include "core/limiter/budget_shares.h"

#include "core/store/limit_lists.h"

namespace headgate {
namespace {

constexpr std::size_t mostSharesKept = 100'000;

} // namespace

double BudgetShares::guess(AdmitRequest& request) const {
    const Policy& policy = *request.rules->policy;
    AdmitRequest::BudgetGuess& guess = request.budgetGuess.emplace();
    std::int64_t most = 0;
    if (stamp_ == request.rules->stamp && !shares_.empty()) {
        for (const Scope& scope : scopesOf(policy, request.caller)) {
            if (const auto known = shares_.find(scope.subject.key());
                known != shares_.end() && known->second > most && !scope.limits.empty()) {
                most = known->second;
                guess.mostUsed = scope.subject;
            }
        }
    }
    for (const Route& route : policy.routes) {
        if (!route.budgetUsedOver) {
            continue;
        }
        if (const std::int64_t threshold = toMillionths(*route.budgetUsedOver); most > threshold) {
            guess.range.over = std::max(guess.range.over, threshold);
        } else {
            guess.range.atMost = std::min(guess.range.atMost, threshold);
        }
    }
    return fromMillionths(most);
}

void BudgetShares::note(const Rules& rules, const Subject& subject, std::int64_t share) {
    if (std::exchange(stamp_, rules.stamp) != rules.stamp || shares_.size() >= mostSharesKept) {
        shares_.clear();
    }
    shares_[subject.key()] = share;
}

} // namespace headgate
