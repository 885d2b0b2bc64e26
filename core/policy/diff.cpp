#include "core/policy/diff.h"

#include "core/policy/policy_file.h"
#include "core/policy/scope.h"

#include <algorithm>
#include <set>

namespace headgate {
namespace {

using Changes = std::vector<Change>;

void note(Changes& changes, const std::string& what, const std::string& before, const std::string& after) {
    if (before != after) {
        changes.push_back({what, before, after});
    }
}

/// The amount, and whatever else sets `limit` apart from `other`.
std::string limitDetails(const Limit& limit, const Limit& other) {
    std::vector<std::string> parts{limit.amount.text()};
    const auto mention = [&](bool differs, const std::string& text) {
        if (differs) {
            parts.push_back(text);
        }
    };
    std::string algorithm = algorithmWords[limit.algorithm];
    std::ranges::replace(algorithm, '_', ' ');
    mention(limit.algorithm != other.algorithm, algorithm);
    mention(limit.per != other.per, "per " + limit.per.text());
    mention(limit.burst != other.burst, limit.burst ? "burst " + limit.burst->text() : "no burst");
    mention(limit.countCached != other.countCached,
            limit.countCached ? "cached input counts" : "cached input is free");
    mention(limit.hold != other.hold,
            limit.hold == HoldBasis::Estimate ? "holds an estimate" : "holds the worst case");
    mention(limit.pace != other.pace, limit.pace ? "paced" : "not paced");
    for (const ScheduleEntry& entry : limit.schedule) {
        mention(limit.schedule != other.schedule,
                fmt::format("{} from {}:{:02} to {}:{:02} on {} days", entry.amount.text(), entry.from / 1h,
                            (entry.from % 1h).count(), entry.to / 1h, (entry.to % 1h).count(),
                            entry.days.count()));
    }
    return joined(parts);
}

void diffLimits(Changes& changes, const Owner& owner, const Limits& before, const Limits& after) {
    const auto title = [&](const Limit& limit) { return owner.text() + " · " + limit.kindText(); };
    for (const Limit& limit : after) {
        const Limit* old = findTwin(before, limit);
        if (old == nullptr) {
            changes.push_back({title(limit), "", limit.amount.text()});
        } else if (*old != limit) {
            changes.push_back({title(limit), limitDetails(*old, limit), limitDetails(limit, *old)});
        }
    }
    for (const Limit& old : before) {
        if (findTwin(after, old) == nullptr) {
            changes.push_back({title(old), old.amount.text(), ""});
        }
    }
}

/// Calls `visit` with the name and the two values, either of which may be null, wherever they differ.
template <typename Value, typename Visitor>
void eachDifference(const Named<Value>& before, const Named<Value>& after, Visitor visit) {
    for (const auto& [name, value] : after) {
        if (const Value* old = before.find(name); old == nullptr || *old != value) {
            visit(name, old, &value);
        }
    }
    for (const auto& [name, old] : before) {
        if (after.find(name) == nullptr) {
            visit(name, &old, static_cast<const Value*>(nullptr));
        }
    }
}

template <typename Value, typename Describe>
void diffNamed(Changes& changes, std::string_view kind, const Named<Value>& before, const Named<Value>& after,
               Describe describe) {
    eachDifference(before, after, [&](const std::string& name, const Value* old, const Value* value) {
        note(changes, fmt::format("{} {}", kind, name), old == nullptr ? "" : describe(*old),
             value == nullptr ? "" : describe(*value));
    });
}

std::string modelText(Model model) {
    model.limits.clear(); // They are compared one by one.
    return modelAsLine(model);
}

std::string planText(const Plan& plan) {
    return fmt::format("{}, up to {} priority{}", plan.models ? joined(*plan.models) : "all models",
                       priorityWords[plan.maxPriority],
                       plan.maxCallCost ? ", " + plan.maxCallCost->text() + " a call" : "");
}

std::string userText(const User& user) {
    return (user.plan.empty() ? "the default plan" : "plan " + user.plan) +
           (user.team.empty() ? "" : ", team " + user.team);
}

std::string routeText(const std::vector<Route>& routes, std::size_t index) {
    return index < routes.size() ? routes[index].text() : "";
}

template <typename Value>
void carry(const Value& draft, const Value& base, Value& latest) {
    if (draft != base) {
        latest = draft;
    }
}

template <typename Value>
void carry(const Named<Value>& draft, const Named<Value>& base, Named<Value>& latest) {
    eachDifference(base, draft, [&](const std::string& name, const Value*, const Value* value) {
        if (value == nullptr) {
            latest.erase(name);
        } else {
            latest[name] = *value;
        }
    });
}

std::vector<Owner> ownersInEither(const Policy& before, const Policy& after) {
    std::vector<Owner> owners = limitOwners(after);
    const std::set<Owner> known(owners.begin(), owners.end());
    std::ranges::copy_if(limitOwners(before), std::back_inserter(owners),
                         [&](const Owner& owner) { return !known.contains(owner); });
    return owners;
}

} // namespace

std::vector<Change> diffPolicies(const Policy& before, const Policy& after) {
    Changes changes;
    note(changes, "time zone (if the date differs there, calendar limits move to that day at once)",
         before.timezone, after.timezone);
    note(changes, "default plan", before.defaultPlan, after.defaultPlan);
    diffNamed(changes, "model", before.models, after.models, modelText);
    diffNamed(changes, "plan", before.plans, after.plans, planText);
    diffNamed(changes, "team", before.teams, after.teams, [](const Team&) { return std::string("listed"); });
    diffNamed(changes, "user", before.users, after.users, userText);
    for (const Owner& owner : ownersInEither(before, after)) {
        diffLimits(changes, owner, limitsOf(before, owner), limitsOf(after, owner));
    }
    diffNamed(changes, "tier", before.tiers, after.tiers, [](const Tier& tier) { return joined(tier); });
    for (std::size_t index = 0; index < std::max(before.routes.size(), after.routes.size()); ++index) {
        note(changes, fmt::format("route {}", index + 1), routeText(before.routes, index),
             routeText(after.routes, index));
    }
    for (const Priority priority : {Priority::Critical, Priority::Normal, Priority::Batch}) {
        note(changes, "longest wait at " + priorityWords[priority] + " priority",
             durationText(before.longestWait(priority)), durationText(after.longestWait(priority)));
    }
    note(changes, "alerts", alertsAsLine(before.alerts), alertsAsLine(after.alerts));
    return changes;
}

Policy rebase(const Policy& draft, const Policy& base, Policy latest) {
    // Limits are carried one by one, and apart from their owner's other fields, so that an edit to one
    // cannot undo someone else's edit to its neighbour.
    std::vector<std::pair<Owner, Limits>> merged;
    Policy draftWithoutLimits = draft;
    for (const Owner& owner : limitOwners(draft)) {
        const Limits& started = limitsOf(base, owner);
        const Limits& edited = limitsOf(draft, owner);
        Limits limits = limitsOf(latest, owner);
        std::erase_if(limits, [&](const Limit& limit) {
            return findTwin(started, limit) != nullptr && findTwin(edited, limit) == nullptr;
        });
        for (const Limit& limit : edited) {
            if (std::ranges::find(started, limit) != started.end()) {
                continue;
            }
            const auto twin = std::ranges::find(limits, limit.bucketId(), &Limit::bucketId);
            (twin == limits.end() ? limits.emplace_back() : *twin) = limit;
        }
        if (!limits.empty() || edited != started) {
            merged.emplace_back(owner, std::move(limits));
        }
        setLimits(draftWithoutLimits, owner, started);
    }
    carry(draftWithoutLimits.models, base.models, latest.models);
    carry(draftWithoutLimits.plans, base.plans, latest.plans);
    carry(draftWithoutLimits.teams, base.teams, latest.teams);
    carry(draftWithoutLimits.users, base.users, latest.users);
    for (auto& [owner, limits] : merged) {
        setLimits(latest, owner, std::move(limits));
    }
    carry(draft.timezone, base.timezone, latest.timezone);
    carry(draft.defaultPlan, base.defaultPlan, latest.defaultPlan);
    carry(draft.tiers, base.tiers, latest.tiers);
    carry(draft.routes, base.routes, latest.routes);
    carry(draft.queue, base.queue, latest.queue);
    carry(draft.alerts, base.alerts, latest.alerts);
    return latest;
}

} // namespace headgate
