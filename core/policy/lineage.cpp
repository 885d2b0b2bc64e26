#include "core/policy/lineage.h"

#include "core/policy/renames.h"

#include <algorithm>
#include <set>

namespace headgate {
namespace {

const std::string& translate(const std::map<std::string, std::string>& names, const std::string& name) {
    const auto found = names.find(name);
    return found == names.end() ? name : found->second;
}

/// The ID of a listed customer is what follows "u:" in its key as the service's own user.
bool isCustomerId(const std::string& id) {
    return id.contains('\n');
}

std::optional<ZoneChange> zoneChangeAfter(const Lineage& current, const Policy& before, const Policy& after,
                                          Instant now) {
    const std::optional<ZoneChange>& last = current.zoneChange();
    if (before.timezone == after.timezone || (last && now < last->at)) {
        return last;
    }
    const Calendar calendar(before.timezone, last);
    const QDate today = calendar.dateAt(now);
    return ZoneChange{before.timezone, calendar.startOf(today.addDays(1)), calendar.startOf(today)};
}

/// No name has a control character, and the number of aliases only grows, so nothing has had this ID.
Alias freshAlias(Subject::Kind kind, const std::string& name, const std::vector<Alias>& aliases,
                 PolicyVersion version) {
    return {kind, name, fmt::format("{}\x1f{}", name, aliases.size()), version};
}

/// A customer that is no longer listed for its service becomes the service's own again, with its usage.
void releaseCustomers(std::vector<Alias>& aliases, const Policy& policy, PolicyVersion version) {
    const Lineage lineage(aliases, {});
    std::set<std::string> released;
    for (const Alias& alias : lineage.aliases()) {
        if (!isCustomerId(alias.id) || lineage.idOf(alias.kind, alias.name) != alias.id) {
            continue;
        }
        const std::string service = lineage.nameOf(alias.kind, alias.id.substr(alias.id.find('\n') + 1));
        if (!lists(policy, {alias.kind, alias.name, service}) && released.insert(alias.name).second) {
            const bool isFree = lineage.nameOf(alias.kind, alias.name) == alias.name;
            aliases.push_back(isFree ? Alias{alias.kind, alias.name, alias.name, version}
                                     : freshAlias(alias.kind, alias.name, aliases, version));
        }
    }
}

} // namespace

Lineage::Lineage(std::vector<Alias> aliases, std::optional<ZoneChange> zoneChange)
    : aliases_(std::move(aliases)), zoneChange_(std::move(zoneChange)) {
    for (const Alias& alias : aliases_) {
        Names::value_type& names = names_.at(static_cast<std::size_t>(alias.kind));
        std::string& id = ids_.at(static_cast<std::size_t>(alias.kind))[alias.name];
        if (isCustomerId(id) && translate(names, id) == alias.name) {
            names.erase(id);
        }
        id = alias.id;
        names[id] = alias.name;
    }
}

bool Lineage::wasCalled(Subject::Kind kind, const std::string& name, const std::string& former) const {
    const std::string& id = idOf(kind, name);
    return id == former || std::ranges::any_of(aliases_, [&](const Alias& alias) {
               return alias.kind == kind && alias.id == id && alias.name == former;
           });
}

const std::string& Lineage::idOf(Subject::Kind kind, const std::string& name) const {
    return translate(ids_.at(static_cast<std::size_t>(kind)), name);
}

const std::string& Lineage::nameOf(Subject::Kind kind, const std::string& id) const {
    return translate(names_.at(static_cast<std::size_t>(kind)), id);
}

std::string Lineage::keyOf(const Subject& subject) const {
    if (aliases_.empty()) {
        return subject.key();
    }
    const auto& [kind, name, service] = subject;
    return Subject{kind, service.empty() ? idOf(kind, name) : name, idOf(Subject::Kind::User, service)}.key();
}

Subject Lineage::subjectOf(std::string_view key) const {
    Subject subject = Subject::fromKey(key);
    if (subject.service.empty()) {
        subject.name = nameOf(subject.kind, subject.name);
    } else if (const std::string id(key.substr(2)); nameOf(subject.kind, id) != id) {
        subject = {subject.kind, nameOf(subject.kind, id)};
    } else {
        subject.service = nameOf(Subject::Kind::User, subject.service);
    }
    return subject;
}

Lineage lineageAfter(const Lineage& current, const Policy& before, const Policy& after, Instant now,
                     PolicyVersion version) {
    const std::vector<Rename> renames = renamesBetween(current, before, after);
    std::vector<Alias> aliases = current.aliases();
    std::set<Subject> taken;
    for (const auto& [kind, from, to] : renames) {
        aliases.push_back({kind, to, current.idOf(kind, from), version});
        taken.insert({kind, to});
    }
    for (const auto& [kind, from, to] : renames) {
        if (!taken.contains({kind, from})) {
            aliases.push_back(freshAlias(kind, from, aliases, version));
        }
    }
    releaseCustomers(aliases, after, version);
    return {std::move(aliases), zoneChangeAfter(current, before, after, now)};
}

Lineage lineageRestoring(PolicyVersion restored, const Lineage& current, const Policy& before,
                         const Policy& after, Instant now, PolicyVersion version) {
    std::vector<Alias> aliases = current.aliases();
    const auto later = std::ranges::upper_bound(current.aliases(), restored, {}, &Alias::since);
    const Lineage then({current.aliases().begin(), later}, {});
    std::set<Subject> changed;
    for (const Alias& alias : std::span(later, current.aliases().end())) {
        if (changed.insert({alias.kind, alias.name}).second) {
            aliases.push_back({alias.kind, alias.name, then.idOf(alias.kind, alias.name), version});
        }
    }
    return {std::move(aliases), zoneChangeAfter(current, before, after, now)};
}

std::vector<Subject> newlyListedCustomers(const Policy& before, const Policy& after,
                                          std::span<const std::string> services) {
    std::vector<Subject> customers;
    for (const auto& [name, user] : after.users) {
        if (!user.formerly.empty() || before.users.find(name) != nullptr) {
            continue;
        }
        for (const std::string& service : services) {
            if (user.isNamedBy(service)) {
                customers.push_back({Subject::Kind::User, name, service});
            }
        }
    }
    return customers;
}

Lineage withCustomers(const Lineage& lineage, std::span<const Subject> customers, PolicyVersion version) {
    std::vector<Alias> aliases = lineage.aliases();
    for (const Subject& customer : customers) {
        aliases.push_back({customer.kind, customer.name, lineage.keyOf(customer).substr(2), version});
    }
    return {std::move(aliases), lineage.zoneChange()};
}

} // namespace headgate
