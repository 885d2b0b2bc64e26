#include "core/monitor/bucket_list.h"

#include <algorithm>

namespace headgate {

std::vector<const BucketStatus*> BucketList::drawnOnBy(const Policy& policy, const Subject& user,
                                                       const std::string& model) const {
    const auto fromPlan = std::ranges::find_if(own, [&](const BucketStatus& each) {
        return each.reading.subject == user && each.reading.owner.perUser;
    });
    const auto plan =
        fromPlan == own.end() ? std::nullopt : std::optional(fromPlan->reading.owner.subject.name);
    std::vector<Scope> scopes = scopesOf(policy, callerAs(policy, user, plan));
    scopes.insert(scopes.begin() + 1, scopeOf(policy, {Subject::Kind::Model, model}));
    std::vector<const BucketStatus*> found;
    for (const Scope& scope : scopes) {
        for (const Scope::Entry& entry : scope.limits) {
            const auto bucket = std::ranges::find_if(own, [&](const BucketStatus& each) {
                return each.reading.subject == scope.subject &&
                       each.reading.limit.bucketId() == entry.limit->bucketId();
            });
            if (bucket != own.end() && (entry.limit->model.empty() || entry.limit->model == model)) {
                found.push_back(&*bucket);
            }
        }
    }
    return found;
}

} // namespace headgate
