#include "core/policy/scope.h"

#include <algorithm>

namespace headgate {
namespace {

using Kind = Subject::Kind;

constexpr std::string_view keyLetters = "*mptuk";
const Limits noLimits;

template <typename Value>
const Limits& limitsIn(const Named<Value>& named, const std::string& name, Limits Value::* list) {
    const Value* value = named.find(name);
    return value == nullptr ? noLimits : value->*list;
}

Caller callerWith(const Policy& policy, const std::string& user, const User* entry,
                  std::optional<std::string> givenPlan) {
    Caller caller{.user = user, .plan = givenPlan.value_or(policy.defaultPlan)};
    caller.givenPlan = std::move(givenPlan);
    if (entry != nullptr) {
        caller.plan = entry->plan.empty() ? caller.plan : entry->plan;
        caller.team = entry->team;
    }
    return caller;
}

} // namespace

std::string Subject::key() const {
    const char letter = keyLetters[static_cast<std::size_t>(kind)];
    if (kind == Kind::Everyone) {
        return {letter};
    }
    std::string key{letter, ':'};
    key += name;
    if (!service.empty()) {
        (key += '\n') += service;
    }
    return key;
}

Subject Subject::fromKey(std::string_view key) {
    const std::size_t kind = key.size() < 2 ? std::string_view::npos : keyLetters.find(key.front());
    if (kind == std::string_view::npos) {
        return {};
    }
    key.remove_prefix(2);
    const std::size_t lineBreak = std::min(key.find('\n'), key.size());
    return {static_cast<Kind>(kind), std::string(key.substr(0, lineBreak)),
            std::string(key.substr(std::min(lineBreak + 1, key.size())))};
}

std::string Subject::text() const {
    if (kind == Kind::Everyone) {
        return subjectWords[kind];
    }
    return subjectWords[kind] + " " + shownName();
}

const User* entryOf(const Policy& policy, const Subject& user) {
    const User* entry = policy.users.find(user.name);
    return entry != nullptr && (user.service.empty() || entry->isNamedBy(user.service)) ? entry : nullptr;
}

bool lists(const Policy& policy, const Subject& subject) {
    if (subject.kind == Kind::User) {
        return entryOf(policy, subject) != nullptr;
    }
    return std::ranges::count(listedKinds, subject.kind) > 0 &&
           withEntries(
               subject.kind, [&](const auto& named) { return named.find(subject.name) != nullptr; }, policy);
}

void checkSubject(const Policy& policy, const Subject& subject) {
    if (subject.kind == Kind::User) {
        checkName(subject.name);
        if (!subject.service.empty()) {
            checkName(subject.service);
        }
    } else if (std::ranges::count(listedKinds, subject.kind) > 0 && !lists(policy, subject)) {
        const auto names = withEntries(subject.kind, [](const auto& named) { return named.names(); }, policy);
        throw BadInput("The policy has no {} '{}'; {}", subjectWords[subject.kind], subject.name,
                       suggestion(subject.name, names));
    }
}

User& listUser(Policy& policy, const Subject& user) {
    if (policy.users.find(user.name) == nullptr) {
        policy.users[user.name].services =
            user.service.empty() ? std::vector<std::string>() : std::vector{user.service};
    } else if (entryOf(policy, user) == nullptr) {
        throw BadInput(
            "The policy lists another user '{}', and a name is listed only once; rename that user, or "
            "have {} give this one a plan.",
            user.name, user.service);
    }
    return policy.users[user.name];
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
    case Kind::User: {
        const User* entry = entryOf(policy, owner.subject);
        return entry == nullptr ? noLimits : entry->limits;
    }
    case Kind::Key:
        return noLimits; // A key's limits are stored with the key.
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
        listUser(policy, owner.subject).limits = std::move(limits);
        break;
    case Kind::Key:
        throw Error("A key's limits are not part of the policy.");
    }
}

void dropIfBlank(Policy& edited, const Policy& original, const Subject& subject) {
    const User* user = subject.kind == Kind::User ? entryOf(edited, subject) : nullptr;
    if (user != nullptr && *user == User{.services = user->services} &&
        original.users.find(subject.name) == nullptr) {
        edited.users.erase(subject.name);
    }
}

Caller callerFor(const Policy& policy, const std::string& user, std::optional<std::string> givenPlan) {
    return callerWith(policy, user, policy.users.find(user), std::move(givenPlan));
}

Caller callerThrough(const Policy& policy, const std::string& service, EndUsers endUsers,
                     const std::string& user, std::optional<std::string> givenPlan) {
    const User* entry = policy.users.find(user);
    const bool belongsToService =
        !service.empty() && endUsers == EndUsers::Own && (entry == nullptr || !entry->isNamedBy(service));
    Caller caller = callerWith(policy, user, belongsToService ? nullptr : entry, std::move(givenPlan));
    caller.service = service;
    caller.belongsToService = belongsToService;
    if (const User* own = caller.team.empty() ? policy.users.find(service) : nullptr) {
        caller.team = own->team;
    }
    return caller;
}

Caller callerAs(const Policy& policy, const Subject& user, std::optional<std::string> givenPlan) {
    const User* entry = user.service.empty() ? policy.users.find(user.name) : nullptr;
    const bool isCustomer = entry != nullptr && entry->services && entry->services->size() == 1 &&
                            entry->services->front() != user.name;
    return callerThrough(policy, isCustomer ? entry->services->front() : user.service, EndUsers::Own,
                         user.name, std::move(givenPlan));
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

Scope scopeWith(const Subject& subject, const Limits& limits) {
    Scope scope{subject};
    for (const Limit& limit : limits) {
        scope.limits.push_back({&limit});
    }
    return scope;
}

Scope scopeOfKey(const std::string& identity, const KeyLimits& limits) {
    Scope scope = scopeWith({Kind::Key, identity}, limits.limits);
    scope.limitedSince = limits.since;
    return scope;
}

std::vector<Scope> scopesOf(const Policy& policy, const Caller& caller) {
    std::vector<Scope> scopes;
    scopes.reserve(8);
    const auto addGroup = [&](Kind kind, const std::string& name) {
        Subject group{kind, name};
        if (!name.empty() && std::ranges::count(scopes, group, &Scope::subject) == 0) {
            scopes.push_back(scopeOf(policy, group));
        }
    };
    const auto addCaller = [&](const Caller& each) {
        scopes.push_back(scopeOf(policy, each.subject(), each.plan));
        addGroup(Kind::Plan, each.plan);
        addGroup(Kind::Team, each.team);
    };
    addCaller(caller);
    if (!caller.service.empty()) {
        addCaller(serviceCaller(policy, caller.service));
    }
    if (caller.keyLimits) {
        scopes.push_back(scopeOfKey(caller.key, *caller.keyLimits));
    }
    scopes.push_back(scopeOf(policy, {}));
    return scopes;
}

} // namespace headgate
