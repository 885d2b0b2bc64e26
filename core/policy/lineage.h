#pragma once

#include "core/policy/calendar.h"
#include "core/policy/scope.h"

namespace headgate {

/// From one version of the policy on, the usage of `name` is stored under `id`.
struct Alias {
    Subject::Kind kind = Subject::Kind::User;
    std::string name;
    std::string id;
    PolicyVersion since = 0;
};

/// What a policy inherits from its earlier versions. A name is not an identity: Redis knows each model, plan,
/// team and user by an ID, which is the name that it first had, so a rename moves no data.
class Lineage {
public:
    Lineage() = default;
    /// The aliases are in the order in which they were made, and a later one overrules an earlier one.
    Lineage(std::vector<Alias> aliases, std::optional<ZoneChange> zoneChange);

    const std::vector<Alias>& aliases() const { return aliases_; }
    const std::optional<ZoneChange>& zoneChange() const { return zoneChange_; }

    /// Each returns its argument unless an alias says otherwise.
    const std::string& idOf(Subject::Kind kind, const std::string& name) const;
    const std::string& nameOf(Subject::Kind kind, const std::string& id) const;

    /// Whether the subject that is now called `name` was ever called `former`.
    bool wasCalled(Subject::Kind kind, const std::string& name, const std::string& former) const;

    /// The subject's field in Redis, and the other way round.
    std::string keyOf(const Subject& subject) const;
    Subject subjectOf(std::string_view key) const;

private:
    using Names = std::array<std::map<std::string, std::string>, subjectWords.all.size()>;

    std::vector<Alias> aliases_;
    std::optional<ZoneChange> zoneChange_;
    Names ids_;
    Names names_;
};

/// What the policy `after` inherits, if it replaces `before` at `now` as `version`.
Lineage lineageAfter(const Lineage& current, const Policy& before, const Policy& after, Instant now,
                     PolicyVersion version = 0);

/// The same for a roll-back, which gives every name the ID that it had in the version `restored`.
Lineage lineageRestoring(PolicyVersion restored, const Lineage& current, const Policy& before,
                         const Policy& after, Instant now, PolicyVersion version);

/// The own users of these services whom `after` is the first to list. Those of one name follow each other.
std::vector<Subject> newlyListedCustomers(const Policy& before, const Policy& after,
                                          std::span<const std::string> services);

/// Lets each of these keep, as a listed user, the usage that it had as its service's own.
Lineage withCustomers(const Lineage& lineage, std::span<const Subject> customers, PolicyVersion version);

} // namespace headgate
