#include "core/admin/succession.h"

#include "core/admin/user_lookup.h"
#include "core/limiter/inspection.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t mostRefillsNamed = 3;

/// Throws BudgetRefill if something has been spent of a budget that one of the replacements starts again.
Task<> refuseRefills(Workspace& workspace, const Rules& current, std::vector<Replacement> replacements) {
    std::vector<Scope> scopes;
    for (const auto& [rename, budgets] : replacements) {
        scopes.push_back(scopeWith({rename.kind, rename.from}, budgets));
    }
    const Inspection inspection = co_await inspectScopes(workspace, current.policy, std::move(scopes));
    std::vector<Rename> renames;
    std::vector<std::string> sentences;
    for (const auto& [replacement, reading] : std::views::zip(replacements, inspection.subjects)) {
        const auto spent = [](const BucketReading& bucket) {
            return bucket.isAdaptive ? 0 : bucket.used.count + bucket.held.count;
        };
        const auto most = std::ranges::max_element(reading.buckets, {}, spent);
        if (most == reading.buckets.end() || spent(*most) == 0) {
            continue;
        }
        const Rename& rename = renames.emplace_back(replacement.rename);
        if (sentences.size() < mostRefillsNamed) {
            sentences.push_back(
                fmt::format("This edit removes {}, which has used {} of a budget, and adds {} with that "
                            "budget full.",
                            reading.subject.text(), Money::fromNanos(spent(*most)).text(),
                            Subject{rename.kind, rename.to}.text()));
        }
    }
    if (renames.size() > sentences.size()) {
        sentences.push_back(fmt::format("The same goes for {} more.", renames.size() - sentences.size()));
    }
    if (!renames.empty()) {
        throw BudgetRefill(joined(sentences, " "), std::move(renames));
    }
}

/// The services' own users whom the edit lists, and who are to keep their usage. A listed name is one user,
/// so where several of that name have called, the workspace's own goes on, or else the first service's.
Task<std::vector<Subject>> customersToKeep(Workspace& workspace, const Rules& current,
                                           const PolicyEdit& edit) {
    const std::vector<std::string> services = co_await servicesWithOwnUsers(workspace);
    std::vector<Subject> customers =
        co_await thoseWhoCalled(workspace, newlyListedCustomers(*current.policy, edit.policy, services));
    customers.erase(std::ranges::unique(customers, {}, &Subject::name).begin(), customers.end());
    std::vector<Subject> namesakes;
    for (const Subject& customer : customers) {
        namesakes.push_back({Subject::Kind::User, customer.name});
    }
    std::set<std::string> taken;
    for (const Subject& namesake : co_await thoseWhoCalled(workspace, std::move(namesakes))) {
        if (edit.policy.users.find(namesake.name)->services && !edit.allowsRefill) {
            const Subject& customer = *std::ranges::find(customers, namesake.name, &Subject::name);
            throw BudgetRefill(
                fmt::format("This edit makes one user of {} and the workspace's own {}, with only "
                            "the latter's usage. To keep them apart, rename the workspace's own first.",
                            customer.text(), namesake.text()),
                {});
        }
        taken.insert(namesake.name);
    }
    std::erase_if(customers, [&](const Subject& customer) { return taken.contains(customer.name); });
    co_return customers;
}

} // namespace

Task<Lineage> lineageForEdit(Workspace& workspace, const Rules& current, const PolicyEdit& edit) {
    const Policy& before = *current.policy;
    const Policy& after = edit.policy;
    const PolicyVersion version = current.version + 1;
    Instant now = workspace.now();
    if (current.stamp == 0) { // No policy is in force, so no usage can be read.
        co_return current.lineage;
    }
    if (before.timezone != after.timezone) {
        now = co_await workspace.askTime();
    }
    if (edit.restores) {
        co_return lineageRestoring(*edit.restores, current.lineage, before, after, now, version);
    }
    Lineage next = lineageAfter(current.lineage, before, after, now, version);
    if (!edit.allowsRefill) {
        co_await refuseRefills(workspace, current, replacementsIn(before, current.lineage, after, next));
    }
    const auto isNew = [&](const auto& user) { return before.users.find(user.first) == nullptr; };
    if (std::ranges::any_of(after.users, isNew)) {
        next = withCustomers(next, co_await customersToKeep(workspace, current, edit), version);
    }
    co_return next;
}

} // namespace headgate
