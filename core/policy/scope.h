#pragma once

#include "core/policy/policy.h"

namespace headgate {

/// Whom a bucket counts.
struct Subject {
    enum class Kind { Everyone, Model, Plan, Team, User, Key };

    Kind kind = Kind::Everyone;
    std::string name;
    std::string service; ///< Set for an end user who belongs to one service.

    /// "*", or "m:", "p:", "t:", "u:" or "k:" and the name; then a line break and the service, if there is
    /// one. Redis has a renamed subject under another key, which Lineage::keyOf gives.
    std::string key() const;
    static Subject fromKey(std::string_view key);

    /// What follows the colon in key(), which tells a user from all others; and the other way round.
    std::string qualifiedName() const { return service.empty() ? name : name + '\n' + service; }
    static Subject ofUser(std::string_view qualifiedName) {
        return fromKey(std::string("u:").append(qualifiedName));
    }

    /// "alice", "42 of shop".
    std::string shownName() const { return service.empty() ? name : name + " of " + service; }

    /// "everyone", "user alice", "user 42 of shop".
    std::string text() const;

    auto operator<=>(const Subject&) const = default;
};

constexpr Words<Subject::Kind, 6> subjectWords{"a subject",
                                               {"everyone", "model", "plan", "team", "user", "key"}};

inline constexpr std::array<Subject::Kind, 4> listedKinds{Subject::Kind::Model, Subject::Kind::Plan,
                                                          Subject::Kind::Team, Subject::Kind::User};

/// Calls `visit` with the policies' models, plans, teams or users. `kind` is one of `listedKinds`.
template <typename Visitor, typename... Policies>
auto withEntries(Subject::Kind kind, Visitor visit, Policies&... policies) {
    switch (kind) {
    case Subject::Kind::Model:
        return visit(policies.models...);
    case Subject::Kind::Plan:
        return visit(policies.plans...);
    case Subject::Kind::Team:
        return visit(policies.teams...);
    default:
        return visit(policies.users...);
    }
}

/// The entry that speaks of this user, or null. An entry of the same name may be somebody else's.
const User* entryOf(const Policy& policy, const Subject& user);

/// Whether the policy has an entry for this model, plan, team or user.
bool lists(const Policy& policy, const Subject& subject);

/// Throws BadInput for a model, plan or team that the policy does not have, or a name that no user can have.
void checkSubject(const Policy& policy, const Subject& subject);

/// The user's entry. A new one is for this user alone: it names no service but the user's own. Throws
/// BadInput if another user of that name is listed.
User& listUser(Policy& policy, const Subject& user);

/// One list of limits in the policy. A plan has two: those that each user gets, and the shared ones.
struct Owner {
    Subject subject;
    bool perUser = false;

    /// "everyone", "plan free", "plan free, shared".
    std::string text() const;

    auto operator<=>(const Owner&) const = default;
};

/// How refusals name a limit: "plan free: 20 requests per minute".
inline std::string limitTitle(const Owner& owner, const Limit& limit) {
    return owner.text() + ": " + limit.text();
}

std::vector<Owner> limitOwners(const Policy& policy);
const Limits& limitsOf(const Policy& policy, const Owner& owner);

/// Adds the owner to the policy if it is new.
void setLimits(Policy& policy, const Owner& owner, Limits limits);

/// Takes a user out of `edited` again if it is not in `original` and nothing is said about it.
void dropIfBlank(Policy& edited, const Policy& original, const Subject& subject);

/// The limits of one client key.
struct KeyLimits {
    Limits limits;
    std::int64_t since = 0; ///< The rules' stamp when they last changed.
};

/// Who makes a call, as the policy sees it. Empty names mean none.
struct Caller {
    std::string user;
    std::string plan;
    std::string team;
    std::string service; ///< A service key's own user, when it calls for another.
    std::optional<std::string> givenPlan;
    bool belongsToService = false; ///< The user is the service's own, and not the workspace's of that name.
    std::string key;               ///< The identity of the client key, which a rotation keeps.
    std::shared_ptr<const KeyLimits> keyLimits; ///< Null if the key has none.

    Subject subject() const { return {Subject::Kind::User, user, belongsToService ? service : ""}; }
};

/// `givenPlan` is what a service key says; it takes the place of the default plan, but not of a listed one.
Caller callerFor(const Policy& policy, const std::string& user, std::optional<std::string> givenPlan = {});

/// Whose users the names are that a service gives.
enum class EndUsers { Own, Shared };

/// An end user of `service`. Without a service it is the same as callerFor.
Caller callerThrough(const Policy& policy, const std::string& service, EndUsers endUsers,
                     const std::string& user, std::optional<std::string> givenPlan);

/// The caller whose calls count against this user. A user who is listed for one service calls through that.
Caller callerAs(const Policy& policy, const Subject& user, std::optional<std::string> givenPlan = {});

/// A service key's own user. A whole application must not fall under the default plan.
inline Caller serviceCaller(const Policy& policy, const std::string& user) {
    return callerFor(policy, user, "");
}

/// A subject and the limits on it. Points into the policy or, for a key, into the caller.
struct Scope {
    struct Entry {
        const Limit* limit = nullptr;
        bool fromPlan = false;

        auto operator<=>(const Entry&) const = default;
    };

    Subject subject;
    std::vector<Entry> limits;
    std::string plan;              ///< Where the entries marked `fromPlan` are written.
    std::int64_t limitedSince = 0; ///< For a key, KeyLimits::since.

    Owner ownerOf(const Entry& entry) const;

    /// Whether the limit is on this model alone or, with no name, on all of the subject's calls.
    bool countsFor(const Entry& entry, std::string_view model) const {
        return subject.kind == Subject::Kind::Model ? model.empty() : entry.limit->model == model;
    }
};

/// For a user, `plan` supplies the limits that the user's own do not replace.
Scope scopeOf(const Policy& policy, const Subject& subject, const std::string& plan = {});

/// Each points into `limits`.
Scope scopeWith(const Subject& subject, const Limits& limits);
Scope scopeOfKey(const std::string& identity, const KeyLimits& limits);

/// Every subject but the model that a caller's calls count against: the user first, and everyone last. A key
/// is among them only if it has limits.
std::vector<Scope> scopesOf(const Policy& policy, const Caller& caller);

} // namespace headgate
