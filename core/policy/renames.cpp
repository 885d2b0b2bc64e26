#include "core/policy/renames.h"

#include <algorithm>
#include <deque>
#include <set>

namespace headgate {
namespace {

using Kind = Subject::Kind;

/// Finds the renames among the models, the plans, the teams or the users.
template <typename Value>
class RenameFinder {
public:
    RenameFinder(const Lineage& lineage, Kind kind, const Named<Value>& before, const Named<Value>& after)
        : lineage_(lineage), kind_(kind), before_(before), after_(after) {
        for (const auto& [name, entry] : before) {
            const std::string& id = lineage.idOf(kind, name);
            if ((!entry.formerly.empty() || id != name) && after.find(name) == nullptr) {
                removedByFormerName_.emplace(id, name);
                for (const std::string& former : entry.formerly) {
                    removedByFormerName_[former] = name;
                }
            }
        }
    }

    void appendTo(std::vector<Rename>& renames) const {
        std::set<std::string> oldNames;
        std::set<std::string> newNames;
        const auto add = [&](const std::string& from, const std::string& to) {
            if (!from.empty() && !newNames.contains(to) && oldNames.insert(from).second) {
                newNames.insert(to);
                renames.push_back({kind_, from, to});
            }
        };
        for (const auto& [name, entry] : after_) {
            if (!entry.formerly.empty()) {
                add(predecessorOf(name, entry.formerly), name);
            }
        }
        for (const auto& [former, name] : removedByFormerName_) {
            if (after_.find(former) != nullptr && before_.find(former) == nullptr) {
                add(name, former);
            }
        }
    }

private:
    /// The name in `before` of the subject that is now `name`. Empty if the edit does not rename it.
    std::string predecessorOf(const std::string& name, FormerNames formerly) const {
        const Value* old = before_.find(name);
        std::erase_if(formerly, [&](const std::string& former) {
            return (old != nullptr && std::ranges::count(old->formerly, former) > 0) ||
                   lineage_.wasCalled(kind_, name, former);
        });
        std::ranges::reverse(formerly);
        for (const std::string& former : formerly) {
            if (before_.find(former) != nullptr && after_.find(former) == nullptr) {
                return former;
            }
        }
        for (const std::string& former : formerly) {
            if (const auto heir = removedByFormerName_.find(former);
                old == nullptr && heir != removedByFormerName_.end()) {
                return heir->second;
            }
        }
        for (const std::string& former : formerly) {
            if (before_.find(former) != nullptr) {
                return former; // Another entry has taken over the name.
            }
        }
        return formerly.empty() ? "" : formerly.front(); // A user need not have been listed.
    }

    const Lineage& lineage_;
    Kind kind_;
    const Named<Value>& before_;
    const Named<Value>& after_;
    std::map<std::string, std::string> removedByFormerName_;
};

class NewNames {
public:
    explicit NewNames(std::span<const Rename> renames) {
        for (const auto& [kind, from, to] : renames) {
            names_[{kind, from}] = to;
        }
    }

    void apply(Kind kind, std::string& name) const {
        if (const auto found = names_.find({kind, name}); found != names_.end()) {
            name = found->second;
        }
    }

    void apply(Kind kind, std::vector<std::string>& names) const {
        for (std::string& name : names) {
            apply(kind, name);
        }
    }

    void apply(Limits& limits) const {
        for (Limit& limit : limits) {
            apply(Kind::Model, limit.model);
        }
    }

    void apply(Model& /*model*/) const {}
    void apply(Team& team) const { apply(team.limits); }

    void apply(Plan& plan) const {
        if (plan.models) {
            apply(Kind::Model, *plan.models);
        }
        apply(plan.limits);
        apply(plan.sharedLimits);
    }

    void apply(User& user) const {
        apply(Kind::Plan, user.plan);
        apply(Kind::Team, user.team);
        if (user.services) {
            apply(Kind::User, *user.services);
        }
        apply(user.limits);
    }

    template <typename Value>
    void applyToEntries(Kind kind, Named<Value>& entries) const {
        Named<Value> renamed;
        for (auto [name, entry] : entries) {
            apply(kind, name);
            apply(entry);
            renamed[name] = std::move(entry);
        }
        entries = std::move(renamed);
    }

private:
    std::map<Subject, std::string> names_;
};

/// The enforced budgets that count a subject's spend. Those of others that count only one model are that
/// model's.
Limits budgetsOf(const Policy& policy, const Subject& subject) {
    Limits budgets;
    const auto add = [&](const Limit& limit) {
        if (limit.unit() == Unit::Usd && limit.mode == Mode::Enforce && findTwin(budgets, limit) == nullptr) {
            budgets.push_back(limit);
        }
    };
    const std::string plan = subject.kind == Kind::User ? callerAs(policy, subject).plan : "";
    for (const Scope::Entry& entry : scopeOf(policy, subject, plan).limits) {
        add(*entry.limit);
    }
    for (const Owner& owner : subject.kind == Kind::Model ? limitOwners(policy) : std::vector<Owner>()) {
        for (const Limit& limit : limitsOf(policy, owner)) {
            if (limit.model == subject.name) {
                // Only the calendar's totals can say what the model has had, as it has no such bucket itself.
                add({limit.amount,
                     limit.per.onCalendar ? limit.per : Period::parse("month"),
                     Algorithm::Calendar,
                     {},
                     {},
                     limit.mode});
            }
        }
    }
    return budgets;
}

/// The entries of `one` whose IDs no entry of `other` has.
std::vector<Subject> onlyIn(Kind kind, const Policy& one, const Lineage& ofOne, const Policy& other,
                            const Lineage& ofOther) {
    std::vector<Subject> subjects;
    const auto collect = [&](const auto& own, const auto& others) {
        for (const auto& entry : own) {
            const std::string& id = ofOne.idOf(kind, entry.first);
            const std::string& name = ofOther.nameOf(kind, id);
            if (others.find(name) == nullptr || ofOther.idOf(kind, name) != id) {
                subjects.push_back({kind, entry.first});
            }
        }
    };
    withEntries(kind, collect, one, other);
    return subjects;
}

} // namespace

std::vector<Rename> renamesBetween(const Lineage& current, const Policy& before, const Policy& after) {
    std::vector<Rename> renames;
    for (const Kind kind : listedKinds) {
        withEntries(
            kind,
            [&](const auto& old, const auto& entries) {
                RenameFinder(current, kind, old, entries).appendTo(renames);
            },
            before, after);
    }
    return renames;
}

Policy withNewNames(Policy policy, std::span<const Rename> renames) {
    const NewNames names(renames);
    for (const Kind kind : listedKinds) {
        withEntries(kind, [&](auto& entries) { names.applyToEntries(kind, entries); }, policy);
    }
    names.apply(policy.limits);
    names.apply(Kind::Plan, policy.defaultPlan);
    for (const auto& tier : policy.tiers) {
        names.apply(Kind::Model, policy.tiers[tier.first]);
    }
    for (Route& route : policy.routes) {
        names.apply(Kind::Plan, route.plans);
    }
    return policy;
}

void noteFormerName(Policy& policy, const Rename& rename) {
    const auto addTo = [&](auto& entries) {
        for (const auto& [name, entry] : entries) {
            if (!entry.formerly.empty()) {
                std::erase(entries[name].formerly, rename.from);
            }
        }
        FormerNames& formerly = entries[rename.to].formerly;
        std::erase(formerly, rename.to);
        formerly.push_back(rename.from);
    };
    withEntries(rename.kind, addTo, policy);
}

void renameSubject(Policy& policy, const Rename& rename) {
    const Subject old{rename.kind, rename.from};
    if (std::ranges::count(listedKinds, rename.kind) == 0) {
        throw BadInput("Only a team, plan, model or user can be renamed.");
    }
    checkSubject(policy, old);
    checkName(rename.to);
    if (const Subject taken{rename.kind, rename.to}; taken == old || lists(policy, taken)) {
        throw BadInput("There is a {} already; choose another name.", taken.text());
    }
    if (rename.kind == Kind::User) {
        listUser(policy, old);
    }
    policy = withNewNames(std::move(policy), std::span(&rename, 1));
    noteFormerName(policy, rename);
    if (rename.kind == Kind::Model) {
        Model& model = policy.models[rename.to];
        std::erase(model.aliases, rename.to);
        if (model.upstreamName.empty()) {
            model.upstreamName = rename.from;
            model.aliases.push_back(rename.from); // An alias is forwarded as written.
        } else if (model.upstreamName == rename.to) {
            model.upstreamName.clear();
        }
    }
}

std::vector<Replacement> replacementsIn(const Policy& before, const Lineage& current, const Policy& after,
                                        const Lineage& next) {
    std::vector<Replacement> replacements;
    for (const Kind kind : listedKinds) {
        const std::vector<Subject> removed = onlyIn(kind, before, current, after, next);
        if (removed.empty()) {
            continue;
        }
        std::map<std::string, std::deque<std::string>> addedByBucket;
        for (const Subject& added : onlyIn(kind, after, next, before, current)) {
            for (const Limit& budget : budgetsOf(after, added)) {
                addedByBucket[budget.bucketId()].push_back(added.name);
            }
        }
        for (const Subject& subject : removed) {
            Limits budgets = budgetsOf(before, subject);
            std::erase_if(budgets,
                          [&](const Limit& budget) { return !addedByBucket.contains(budget.bucketId()); });
            if (budgets.empty()) {
                continue;
            }
            // Several are paired in the order of the file. The last stays for any that are left over.
            std::deque<std::string>& added = addedByBucket[budgets.front().bucketId()];
            replacements.push_back({{kind, subject.name, added.front()}, std::move(budgets)});
            if (added.size() > 1) {
                added.pop_front();
            }
        }
    }
    return replacements;
}

} // namespace headgate
