#include "core/admin/keys.h"

#include "core/admin/edit_script.h"
#include "core/limiter/inspection.h"
#include "core/limiter/usage.h"
#include "core/policy/policy_file.h"

#include <algorithm>
#include <unordered_map>

namespace headgate {
namespace {

constexpr std::size_t keyPrefixLength = 9;

/// The keys as Redis has them, with their users' IDs, ready to be changed. The oldest is first.
Task<std::vector<KeyChange>> storedKeys(Workspace& workspace,
                                        std::function<bool(const ClientKey&)> isWanted) {
    std::vector<KeyChange> found;
    co_await workspace.scan("keys", [&](const std::string&, const std::string& record) {
        if (auto key = unpack<ClientKey>(record); isWanted(key)) {
            found.push_back({std::move(key), record});
        }
    });
    std::ranges::sort(found, {}, [](const KeyChange& each) { return each.key.createdAt; });
    co_return found;
}

Task<KeyChange> storedKey(Workspace& workspace, const std::string& id) {
    co_await workspace.loadRules();
    const Reply record = co_await workspace.redis().call(Command("HGET", workspace.key("keys"), id));
    if (record.isNil()) {
        throw BadInput("No key has that ID; 'headgatectl keys list' shows the IDs.");
    }
    co_return KeyChange{unpack<ClientKey>(record.text), record.text};
}

/// Returns false, with nothing changed, if one of the keys is no longer as it was read.
Task<bool> putKeys(Workspace& workspace, std::vector<KeyChange> changes, std::string summary) {
    const ScriptReply reply =
        co_await runEdit(workspace, Edit::PutKeys, pack(PutKeysOrder{std::move(changes)}),
                         {currentOperator()}, std::move(summary));
    co_return reply.status == ScriptReply::Status::Done;
}

/// Gives the key a secret, and returns that.
std::string issue(ClientKey& key) {
    std::string secret = newSecret();
    key.hash = hashOfSecret(secret);
    key.id = keyIdOf(key.hash);
    key.prefix = secret.substr(0, keyPrefixLength);
    return secret;
}

std::string storedLimits(const Limits& limits) {
    std::string document = limits.empty() ? "" : writeKeyLimits(limits);
    if (!document.empty()) {
        readKeyLimits(document); // A gateway must be able to read what is stored.
    }
    return document;
}

std::string limitsText(const Limits& limits) {
    std::vector<std::string> texts;
    std::ranges::transform(limits, std::back_inserter(texts), &Limit::text);
    return joined(texts);
}

/// Sets whose users a new service key names. Returns the service's other keys that must change to agree.
Task<std::vector<KeyChange>> joinService(Workspace& workspace, ClientKey& key,
                                         std::optional<EndUsers> endUsers) {
    std::vector<KeyChange> others = co_await storedKeys(
        workspace, [&key](const ClientKey& each) { return each.isService && each.user == key.user; });
    key.sharesUsers =
        endUsers ? *endUsers == EndUsers::Shared : !others.empty() && others.back().key.sharesUsers;
    std::erase_if(others, [&](const KeyChange& other) { return other.key.sharesUsers == key.sharesUsers; });
    for (KeyChange& other : others) {
        other.key.sharesUsers = key.sharesUsers;
    }
    co_return others;
}

} // namespace

Task<std::string> createKey(Workspace& workspace, KeyOrder order) {
    checkName(order.user);
    if (!order.label.empty()) {
        checkName(order.label, "A label");
    }
    ClientKey key{.isService = order.isService, .label = order.label, .limits = storedLimits(order.limits)};
    key.user = (co_await workspace.loadRules())->lineage.idOf(Subject::Kind::User, order.user);
    while (true) {
        std::string secret = issue(key);
        key.identity = key.id;
        std::vector<KeyChange> changes;
        if (key.isService) {
            changes = co_await joinService(workspace, key, order.endUsers);
        }
        std::string summary =
            fmt::format("Created the {}key {} for {}", key.isService ? "service " : "", key.id, order.user);
        summary += order.limits.empty() ? "" : ", limited to " + limitsText(order.limits);
        if (!changes.empty()) {
            summary += key.sharesUsers ? ", whose users are now shared" : ", whose users are now its own";
        }
        changes.push_back({.key = key, .expiresIn = order.lifetime});
        if (co_await putKeys(workspace, std::move(changes), std::move(summary))) {
            co_return secret;
        }
    }
}

Task<std::string> createSuccessor(Workspace& workspace, std::string id, std::optional<Duration> lifetime) {
    while (true) {
        const KeyChange old = co_await storedKey(workspace, id);
        ClientKey key = old.key;
        key.revokedAt.reset();
        if (lifetime) {
            key.expiresAt.reset();
        } else if (key.expiresAt && *key.expiresAt <= co_await workspace.askTime()) {
            throw BadInput("The key {} has expired; give the new one a lifetime with --expires.", id);
        }
        std::string secret = issue(key);
        std::vector<KeyChange> changes{old, {.key = key, .expiresIn = lifetime}};
        if (co_await putKeys(workspace, std::move(changes),
                             fmt::format("Rotated the key {} to {}", id, key.id))) {
            co_return secret;
        }
    }
}

Task<> revokeKey(Workspace& workspace, std::string id, Duration grace) {
    const std::string summary = grace > 0s
                                    ? fmt::format("Let the key {} expire in {}", id, durationText(grace))
                                    : "Revoked the key " + id;
    for (bool isDone = false; !isDone;) {
        KeyChange change = co_await storedKey(workspace, id);
        change.revokes = grace <= 0s;
        change.expiresIn = change.revokes ? std::nullopt : std::optional(grace);
        isDone = co_await putKeys(workspace, std::vector(1, change), summary);
    }
}

Task<> setKeyLimits(Workspace& workspace, std::string id, Limits limits) {
    const std::string document = storedLimits(limits);
    const std::string identity = (co_await storedKey(workspace, id)).key.identity;
    const std::string summary = limits.empty()
                                    ? "Removed the limits of the key " + id
                                    : fmt::format("Limited the key {} to {}", id, limitsText(limits));
    for (bool isDone = false; !isDone;) {
        std::vector<KeyChange> changes = co_await storedKeys(
            workspace, [&identity](const ClientKey& each) { return each.identity == identity; });
        for (KeyChange& change : changes) {
            change.key.limits = document;
        }
        isDone = co_await putKeys(workspace, std::move(changes), summary);
    }
}

Task<ClientKey> findKey(Workspace& workspace, std::string id) {
    const KeyChange stored = co_await storedKey(workspace, id);
    co_return unpackKey(workspace.rules()->lineage, stored.expected);
}

Task<Inspection> inspectKeys(Workspace& workspace, std::optional<Caller> caller) {
    std::map<std::string, std::shared_ptr<const KeyLimits>> limits;
    for (const ClientKey& key : co_await listKeys(workspace)) {
        const bool isTheirs =
            !caller || key.user == caller->service || (key.user == caller->user && !caller->belongsToService);
        if (isTheirs && !key.limits.empty() && !key.revokedAt &&
            workspace.now() < key.expiresAt.value_or(Instant::max())) {
            limits[key.identity] = limitsOfKey(key);
        }
    }
    std::vector<Scope> scopes;
    for (const auto& [identity, own] : limits) {
        scopes.push_back(scopeOfKey(identity, *own));
    }
    co_return co_await inspectScopes(workspace, workspace.rules()->policy, std::move(scopes));
}

Task<std::vector<KeyReport>> reportKeys(Workspace& workspace) {
    std::vector<ClientKey> keys = co_await listKeys(workspace);
    const QDate today = workspace.dayAt(co_await workspace.askTime());
    const QDate first = today.addDays(1 - today.day());
    const UsageQuery month{.by = {Dimension::Key}, .from = first, .to = first.addMonths(1).addDays(-1)};
    std::unordered_map<std::string, Money> spent;
    for (const UsageRow& row : co_await queryUsage(workspace, month)) {
        spent[row.names.front()] += row.totals.spent;
    }
    const KeyUses uses = co_await readKeyUses(workspace);

    std::vector<KeyReport> reports;
    for (ClientKey& key : keys) {
        const auto use = uses.find(key.id);
        KeyReport report{.limits = key.limits.empty() ? Limits() : readKeyLimits(key.limits),
                         .spentThisMonth = spent[key.identity],
                         .lastUsedAt = use == uses.end() ? std::nullopt : std::optional(use->second)};
        report.key = std::move(key);
        reports.push_back(std::move(report));
    }
    co_return reports;
}

} // namespace headgate
