#include "core/replay/cut_offs.h"

#include "core/limiter/inspection.h"
#include "core/replay/replanner.h"

#include <algorithm>
#include <ranges>
#include <set>

namespace headgate {
namespace {

using Names = std::set<std::string>;

/// "alice", "alice and 3 others".
std::string someOf(const Names& names) {
    const std::size_t others = names.size() - 1;
    return *names.begin() +
           (others == 0 ? "" : fmt::format(" and {} other{}", others, others == 1 ? "" : "s"));
}

bool giveSamePlans(const Policy& one, const Policy& other) {
    const auto planOf = [](const auto& user) {
        return std::tie(user.first, user.second.plan, user.second.services);
    };
    return one.defaultPlan == other.defaultPlan &&
           std::ranges::equal(one.users, other.users, {}, planOf, planOf);
}

/// Most edits change only amounts, and then no call needs to be planned again.
bool routeAlike(const Policy& one, const Policy& other) {
    const auto termsOf = [](const auto& plan) {
        return std::tie(plan.first, plan.second.models, plan.second.maxCallCost, plan.second.maxPriority);
    };
    return one.models == other.models && one.tiers == other.tiers && one.routes == other.routes &&
           std::ranges::equal(one.plans, other.plans, {}, termsOf, termsOf) && giveSamePlans(one, other);
}

std::vector<std::string> withNoPlaceToGo(const Recording& recording, const PolicyPtr& draft) {
    const Policy& current = *recording.rules->policy;
    if (routeAlike(current, *draft)) {
        return {};
    }
    Replanner before(recording, current);
    Replanner after(recording, *draft);
    std::map<std::string, Names> usersByRefusal;
    std::set<std::tuple<std::string_view, std::string_view, std::string_view>> tried;
    for (const RecordedCall& call : recording.calls) {
        if (tried.emplace(call.user, call.story.service, call.story.asked).second) {
            const std::string refusal = after.plan(call, callerUnder(*draft, call)).front().refusal;
            if (!refusal.empty() && before.plan(call, callerUnder(current, call)).front().refusal.empty()) {
                usersByRefusal[refusal].insert(call.subject().shownName());
            }
        }
    }
    std::vector<std::string> warnings;
    warnings.reserve(usersByRefusal.size());
    for (const auto& [refusal, users] : usersByRefusal) {
        warnings.push_back(
            fmt::format("Calls that {} made lately would be refused: {}", someOf(users), refusal));
    }
    return warnings;
}

bool isUsedUp(const BucketReading& bucket) {
    const bool isEarlyOnly = bucket.limit.algorithm == Algorithm::LeakyBucket && bucket.capacity.count > 0;
    return bucket.limit.mode == Mode::Enforce && !bucket.isAdaptive && !isEarlyOnly &&
           bucket.used.count >= bucket.capacity.count;
}

/// The scopes, of those that were called on or that the draft lists, whose limits it changes.
std::vector<Scope> changedScopes(const Recording& recording, const Policy& draft,
                                 std::vector<Scope>& former) {
    const Policy& current = *recording.rules->policy;
    std::map<Subject, Scope> scopesBefore;
    const bool changesUsers = current.plans != draft.plans || current.users != draft.users ||
                              current.defaultPlan != draft.defaultPlan;
    const auto calledOn = [&](const Policy& policy) {
        return changesUsers ? scopesCalledOn(recording, policy) : std::vector<Scope>();
    };
    for (const Scope& scope : calledOn(current)) {
        scopesBefore[scope.subject] = scope;
    }
    std::map<Subject, Scope> candidates;
    for (const Owner& owner : limitOwners(draft)) {
        if (!owner.perUser && limitsOf(draft, owner) != limitsOf(current, owner)) {
            candidates[owner.subject] = scopeOf(draft, owner.subject);
            scopesBefore.try_emplace(owner.subject, scopeOf(current, owner.subject));
        }
    }
    for (const Scope& scope : calledOn(draft)) {
        candidates[scope.subject] = scope;
    }
    std::vector<Scope> changed;
    const auto limitOf = [](const Scope::Entry& entry) -> const Limit& { return *entry.limit; };
    for (const auto& [subject, scope] : candidates) {
        const Scope& before = scopesBefore.try_emplace(subject, Scope{subject}).first->second;
        if (!std::ranges::equal(scope.limits, before.limits, {}, limitOf, limitOf)) {
            changed.push_back(scope);
            former.push_back(before);
        }
    }
    return changed;
}

} // namespace

Task<std::vector<std::string>> findCutOffs(Workspace& workspace, const Recording& recording,
                                           PolicyPtr draft) {
    std::vector<Scope> former;
    std::vector<Scope> changed = changedScopes(recording, *draft, former);
    Inspection after = co_await inspectScopes(workspace, draft, std::move(changed));
    const auto hasRoom = [](const SubjectReading& reading) {
        return std::ranges::none_of(reading.buckets, isUsedUp);
    };
    std::vector<Scope> formerOfUsedUp;
    for (const auto& [scope, reading] : std::views::zip(former, after.subjects)) {
        if (!hasRoom(reading)) {
            formerOfUsedUp.push_back(std::move(scope));
        }
    }
    std::erase_if(after.subjects, hasRoom);
    const Inspection before =
        co_await inspectScopes(workspace, recording.rules->policy, std::move(formerOfUsedUp));

    std::map<std::string, std::pair<Names, Duration>> byLimit;
    for (std::size_t index = 0; index < after.subjects.size(); ++index) {
        for (const BucketReading& bucket : after.subjects[index].buckets) {
            const auto wasSoAlready = [&](const BucketReading& old) {
                return old.limit.bucketId() == bucket.limit.bucketId() && isUsedUp(old) &&
                       (old.capacity.count == 0 || bucket.capacity.count > 0);
            };
            if (isUsedUp(bucket) && std::ranges::none_of(before.subjects[index].buckets, wasSoAlready)) {
                auto& [names, longest] = byLimit[bucket.title()];
                names.insert(bucket.subject.kind == Subject::Kind::User ? bucket.subject.shownName()
                                                                        : bucket.subject.text());
                longest = std::max(longest, bucket.capacity.count == 0 ? Duration::max() : bucket.untilFull);
            }
        }
    }
    std::vector<std::string> warnings = withNoPlaceToGo(recording, draft);
    for (const auto& [title, hit] : byLimit) {
        const auto& [names, longest] = hit;
        warnings.push_back(
            longest == Duration::max()
                ? fmt::format("This cuts off {} at once: a limit allows nothing ({}).", someOf(names), title)
                : fmt::format("This cuts off {} at once, for up to {}: a limit is used up already ({}).",
                              someOf(names), roughDuration(longest), title));
    }
    co_return warnings;
}

} // namespace headgate
