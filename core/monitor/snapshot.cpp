#include "core/monitor/snapshot.h"

#include <algorithm>

namespace headgate {

std::optional<double> costPerCall(const Totals& used) {
    return used.requests > 0 ? std::optional(used.spent.dollars() / static_cast<double>(used.requests))
                             : std::nullopt;
}

Latency Latency::of(std::vector<Duration> calls) {
    std::ranges::sort(calls);
    const auto at = [&](std::size_t percent) { return calls.at(calls.size() * percent / 100); };
    return {at(50), at(90), at(99)};
}

std::optional<double> Headline::refusedShare() const {
    const std::int64_t calls = lastMinute.requests + lastMinute.refused;
    if (calls <= 0) {
        return std::nullopt;
    }
    return static_cast<double>(lastMinute.refused + lastMinute.failed) / static_cast<double>(calls);
}

std::vector<const BucketStatus*> Snapshot::bucketsFor(const std::string& user,
                                                      const std::string& model) const {
    const Policy& policy = *rules->policy;
    const Subject subject{Subject::Kind::User, user};
    const auto fromPlan = std::ranges::find_if(buckets, [&](const BucketStatus& each) {
        return each.reading.subject == subject && each.reading.owner.perUser;
    });
    const auto plan =
        fromPlan == buckets.end() ? std::nullopt : std::optional(fromPlan->reading.owner.subject.name);
    std::vector<Scope> scopes = scopesOf(policy, callerFor(policy, user, plan));
    scopes.insert(scopes.begin() + 1, scopeOf(policy, {Subject::Kind::Model, model}));
    std::vector<const BucketStatus*> found;
    for (const Scope& scope : scopes) {
        for (const Scope::Entry& entry : scope.limits) {
            const auto bucket = std::ranges::find_if(buckets, [&](const BucketStatus& each) {
                return each.reading.subject == scope.subject &&
                       each.reading.limit.bucketId() == entry.limit->bucketId();
            });
            if (bucket != buckets.end() && (entry.limit->model.empty() || entry.limit->model == model)) {
                found.push_back(&*bucket);
            }
        }
    }
    return found;
}

} // namespace headgate
