#include "core/replay/reach.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace headgate {
namespace {

/// The most that some calls can take from a bucket.
struct Load {
    std::int64_t calls = 0;
    TokenCount tokens = 0;
    Money money;
    bool needsBudgets = false; ///< Any budget changes what happens to them, however large it is.

    void add(const Load& other) {
        calls += other.calls;
        tokens += other.tokens;
        money = std::min(money + other.money, largestBudget);
        needsBudgets = needsBudgets || other.needsBudgets;
    }

    bool canReach(const Limit& limit) const {
        if (limit.algorithm == Algorithm::LeakyBucket || limit.pace || !limit.schedule.empty()) {
            return true;
        }
        const std::int64_t room = std::min(limit.amount.count, limit.burst.value_or(limit.amount).count);
        if (limit.unit() == Unit::Usd) {
            return needsBudgets || money.nanos() >= room;
        }
        return (limit.unit() == Unit::Tokens ? tokens : calls) > room || room == 0;
    }
};

Load loadOf(const std::vector<Replan>& plans) {
    Load load{.calls = 1, .needsBudgets = plans.size() > 1};
    for (const Replan& plan : plans) {
        for (const auto& [model, offer] : plan.choices) {
            load.tokens = std::max({load.tokens, offer.tokens, offer.input + offer.output});
            load.money = std::max({load.money, offer.mostUsd, offer.usd});
        }
    }
    return load;
}

struct Demands {
    Load load;
    std::vector<const Limit*> limits;

    void add(const Scope& scope, const Load& more) {
        load.add(more);
        for (const Scope::Entry& entry : scope.limits) {
            if (entry.limit->mode == Mode::Enforce && !std::ranges::contains(limits, entry.limit)) {
                limits.push_back(entry.limit);
            }
        }
    }
};

/// By the key of the subject.
std::unordered_map<std::string, Demands> demandsOf(const Replanned& replanned, const Policy& policy) {
    std::vector<Load> loads(replanned.callers.size());
    for (const Replanned::Call& call : replanned.calls) {
        loads[call.caller].add(loadOf(call.plans));
    }
    std::unordered_map<std::string, Demands> demands;
    Load all;
    for (const auto& [caller, load] : std::views::zip(replanned.callers, loads)) {
        all.add(load);
        for (const Scope& scope : scopesOf(policy, caller)) {
            demands[scope.subject.key()].add(scope, load);
        }
    }
    for (const auto& entry : policy.models) {
        const Scope scope = scopeOf(policy, {Subject::Kind::Model, entry.first});
        demands[scope.subject.key()].add(scope, all);
    }
    return demands;
}

} // namespace

Reach reachOf(const Replanned& replanned, const OpeningTotals& opening, const Policy& policy) {
    std::unordered_map<std::string, Demands> demands = demandsOf(replanned, policy);
    for (const auto& [place, models] : opening) {
        for (const auto& [model, totals] : models) {
            demands[place.second].load.add({totals.requests, totals.input + totals.output, totals.spent});
        }
    }
    Reach reach;
    for (const auto& entry : demands) {
        const Demands& demand = entry.second;
        for (const Limit* limit : demand.limits) {
            // Under two plans, a user has two limits on one bucket, and the calls under either count.
            const auto isReachedTwin = [&](const Limit* other) {
                return demand.load.canReach(*other) &&
                       (other == limit || other->bucketId() == limit->bucketId());
            };
            if (std::ranges::any_of(demand.limits, isReachedTwin)) {
                reach.limits.insert(limit);
                reach.subjects.insert(entry.first);
            }
        }
    }
    return reach;
}

} // namespace headgate
