#pragma once

#include "core/policy/policy.h"

namespace headgate {

/// Whom a bucket counts.
struct Subject {
    enum class Kind { Everyone, Model, Plan, Team, User };

    Kind kind = Kind::Everyone;
    std::string name;

    /// Its field in Redis: "*", or "m:", "p:", "t:" or "u:" and the name.
    std::string key() const;
    static Subject fromKey(std::string_view key);

    /// "everyone", "user alice".
    std::string text() const;

    auto operator<=>(const Subject&) const = default;
};

constexpr Words<Subject::Kind, 5> subjectWords{"a subject", {"everyone", "model", "plan", "team", "user"}};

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

/// Who makes a call, as the policy sees it. Empty names mean none.
struct Caller {
    std::string user;
    std::string plan;
    std::string team;
    std::string service; ///< A service key's own user, when it calls for another.
    std::optional<std::string> givenPlan;
};

/// `givenPlan` is what a service key says; it takes the place of the default plan, but not of a listed one.
Caller callerFor(const Policy& policy, const std::string& user, std::optional<std::string> givenPlan = {});

/// A service key's own user. A whole application must not fall under the default plan.
inline Caller serviceCaller(const Policy& policy, const std::string& user) {
    return callerFor(policy, user, "");
}

/// A subject and the limits on it. Points into the policy.
struct Scope {
    struct Entry {
        const Limit* limit = nullptr;
        bool fromPlan = false;

        auto operator<=>(const Entry&) const = default;
    };

    Subject subject;
    std::vector<Entry> limits;
    std::string plan; ///< Where the entries marked `fromPlan` are written.

    Owner ownerOf(const Entry& entry) const;
};

/// For a user, `plan` supplies the limits that the user's own do not replace.
Scope scopeOf(const Policy& policy, const Subject& subject, const std::string& plan = {});

/// Every subject but the model that a caller's calls count against, the user first.
std::vector<Scope> scopesOf(const Policy& policy, const Caller& caller);

} // namespace headgate
