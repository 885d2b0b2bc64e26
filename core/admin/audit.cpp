#include "core/admin/audit.h"

#include "core/store/records.h"

#include <algorithm>

namespace headgate {
namespace {

AuditEntry unpackEntry(const std::string& id, const std::string& record) {
    auto [at, author, summary, reason] = unpack<AuditRecord>(record);
    return {id, at, std::move(author), std::move(summary), std::move(reason)};
}

} // namespace

Task<std::vector<AuditEntry>> readVersions(Workspace& workspace) {
    std::vector<AuditEntry> entries;
    co_await workspace.scan("changes", [&](const std::string& version, const std::string& record) {
        entries.emplace_back(unpackEntry(version, record)).version = std::stoll(version);
    });
    std::ranges::sort(entries, std::greater(), &AuditEntry::version);
    co_return entries;
}

Task<std::vector<AuditEntry>> readAudit(Workspace& workspace) {
    co_await workspace.loadRules();
    const Reply actions =
        co_await workspace.redis().call(Command("XREVRANGE", workspace.key("actions"), "+", "-"));
    std::vector<AuditEntry> entries;
    for (const Reply& action : actions.items) {
        entries.push_back(unpackEntry(action.items.at(0).text, action.items.at(1).items.at(1).text));
    }
    const std::vector<AuditEntry> versions = co_await readVersions(workspace);
    entries.insert(entries.end(), versions.begin(), versions.end());
    std::ranges::stable_sort(entries, std::greater(), &AuditEntry::at);
    co_return entries;
}

Task<std::vector<Change>> diffVersions(Workspace& workspace, PolicyVersion from, PolicyVersion to) {
    const PolicyPtr after = co_await workspace.loadPolicy(to);
    const PolicyPtr before = co_await workspace.loadPolicy(from);
    co_return diffPolicies(*before, *after);
}

Task<std::vector<Change>> changesIn(Workspace& workspace, PolicyVersion version) {
    const std::vector<AuditEntry> kept = co_await readVersions(workspace);
    if (std::ranges::count(kept, version - 1, &AuditEntry::version) > 0) {
        co_return co_await diffVersions(workspace, version - 1, version);
    }
    const PolicyPtr oldest = co_await workspace.loadPolicy(version);
    co_return diffPolicies({}, *oldest);
}

Task<PolicyVersion> rollBack(Workspace& workspace, PolicyVersion version, PolicyVersion base,
                             Signature signature) {
    const PolicyPtr earlier = co_await workspace.loadPolicy(version);
    PolicyEdit edit{*earlier, base, signature.author,
                    fmt::format("Rolled back to version {}{}{}", version,
                                signature.reason.empty() ? "" : ": ", signature.reason)};
    edit.restores = version;
    co_return co_await applyPolicy(workspace, std::move(edit));
}

} // namespace headgate
