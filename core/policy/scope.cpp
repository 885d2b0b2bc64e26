#include "core/policy/scope.h"

#include <algorithm>

namespace headgate {
namespace {

using Kind = Subject::Kind;

constexpr std::string_view keyLetters = "*mptu";

template <typename Value>
const Limits& limitsIn(const Named<Value>& named, const std::string& name, Limits Value::* list) {
    static const Limits none;
    const Value* value = named.find(name);
    return value == nullptr ? none : value->*list;
}

} // namespace

std::string Subject::key() const {
    const char letter = keyLetters[static_cast<std::size_t>(kind)];
    return kind == Kind::Everyone ? std::string{letter} : std::string{letter, ':'} + name;
}

Subject Subject::fromKey(std::string_view key) {
    const std::size_t kind = key.size() < 2 ? std::string_view::npos : keyLetters.find(key.front());
    return kind == std::string_view::npos ? Subject()
                                          : Subject{static_cast<Kind>(kind), std::string(key.substr(2))};
}

std::string Subject::text() const {
    return kind == Kind::Everyone ? subjectWords[kind] : subjectWords[kind] + " " + name;
}

std::string Owner::text() const {
    return subject.text() + (subject.kind == Kind::Plan && !perUser ? ", shared" : "");
}

std::vector<Owner> limitOwners(const Policy& policy) {
    std::vector<Owner> owners{Owner()};
    const auto addAll = [&](Kind kind, const auto& named, bool perUser) {
        for (const auto& entry : named) {
            owners.push_back({{kind, entry.first}, perUser});
        }
    };
    addAll(Kind::Plan, policy.plans, true);
    addAll(Kind::Plan, policy.plans, false);
    addAll(Kind::Model, policy.models, false);
    addAll(Kind::Team, policy.teams, false);
    addAll(Kind::User, policy.users, false);
    return owners;
}

const Limits& limitsOf(const Policy& policy, const Owner& owner) {
    const std::string& name = owner.subject.name;
    switch (owner.subject.kind) {
    case Kind::Model:
        return limitsIn(policy.models, name, &Model::limits);
    case Kind::Plan:
        return limitsIn(policy.plans, name, owner.perUser ? &Plan::limits : &Plan::sharedLimits);
    case Kind::Team:
        return limitsIn(policy.teams, name, &Team::limits);
    case Kind::User:
        return limitsIn(policy.users, name, &User::limits);
    case Kind::Everyone:
        break;
    }
    return policy.limits;
}

void setLimits(Policy& policy, const Owner& owner, Limits limits) {
    const std::string& name = owner.subject.name;
    switch (owner.subject.kind) {
    case Kind::Everyone:
        policy.limits = std::move(limits);
        break;
    case Kind::Model:
        policy.models[name].limits = std::move(limits);
        break;
    case Kind::Plan:
        (owner.perUser ? policy.plans[name].limits : policy.plans[name].sharedLimits) = std::move(limits);
        break;
    case Kind::Team:
        policy.teams[name].limits = std::move(limits);
        break;
    case Kind::User:
        policy.users[name].limits = std::move(limits);
        break;
    }
}

void dropIfBlank(Policy& edited, const Policy& original, const Subject& subject) {
    const User* user = subject.kind == Kind::User ? edited.users.find(subject.name) : nullptr;
    if (user != nullptr && *user == User() && original.users.find(subject.name) == nullptr) {
        edited.users.erase(subject.name);
    }
}

Caller callerFor(const Policy& policy, const std::string& user, std::optional<std::string> givenPlan) {
    Caller caller{.user = user, .plan = givenPlan.value_or(policy.defaultPlan)};
    caller.givenPlan = std::move(givenPlan);
    if (const User* listed = policy.users.find(user)) {
        caller.plan = listed->plan.empty() ? caller.plan : listed->plan;
        caller.team = listed->team;
    }
    return caller;
}

Owner Scope::ownerOf(const Entry& entry) const {
    return entry.fromPlan ? Owner{{Kind::Plan, plan}, true} : Owner{subject};
}

Scope scopeOf(const Policy& policy, const Subject& subject, const std::string& plan) {
    Scope scope{.subject = subject, .plan = plan};
    const Owner owner{subject};
    const Limits& own = limitsOf(policy, owner);
    for (const Limit& limit : own) {
        scope.limits.push_back({&limit});
    }
    for (const Limit& limit : limitsIn(policy.plans, plan, &Plan::limits)) {
        if (own.empty() || findTwin(own, limit) == nullptr) {
            scope.limits.push_back({&limit, true});
        }
    }
    return scope;
}

std::vector<Scope> scopesOf(const Policy& policy, const Caller& caller) {
    std::vector<Scope> scopes;
    const auto addGroup = [&](Kind kind, const std::string& name) {
        Subject group{kind, name};
        if (!name.empty() && std::ranges::count(scopes, group, &Scope::subject) == 0) {
            scopes.push_back(scopeOf(policy, group));
        }
    };
    const auto addCaller = [&](const Caller& each) {
        scopes.push_back(scopeOf(policy, {Kind::User, each.user}, each.plan));
        addGroup(Kind::Plan, each.plan);
        addGroup(Kind::Team, each.team);
    };
    addCaller(caller);
    if (!caller.service.empty()) {
        addCaller(serviceCaller(policy, caller.service));
    }
    scopes.push_back(scopeOf(policy, {}));
    return scopes;
}

} // namespace headgate
