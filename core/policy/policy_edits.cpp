#include "core/policy/policy_edits.h"

#include <QUrl>

#include "core/policy/renames.h"
#include <algorithm>

namespace headgate {
namespace {

using Kind = Subject::Kind;

constexpr std::size_t mostReferrersNamed = 4;

std::vector<std::string> referrersOf(const Policy& policy, const Subject& subject) {
    std::vector<std::string> found;
    const auto note = [&](Kind kind, bool refers, std::string_view what, const std::string& name) {
        if (subject.kind == kind && refers) {
            found.push_back(fmt::format("{} {}", what, name));
        }
    };
    const auto isIn = [&](const std::vector<std::string>& names) {
        return std::ranges::count(names, subject.name) > 0;
    };
    note(Kind::Plan, policy.defaultPlan == subject.name, "the", "default plan");
    for (const auto& [name, tier] : policy.tiers) {
        note(Kind::Model, isIn(tier), "tier", name);
    }
    for (const auto& [name, plan] : policy.plans) {
        note(Kind::Model, plan.models && isIn(*plan.models), "plan", name);
    }
    for (std::size_t number = 0; const Route& route : policy.routes) {
        note(Kind::Plan, isIn(route.plans), "route", std::to_string(++number));
    }
    for (const Owner& owner : limitOwners(policy)) {
        note(Kind::Model, std::ranges::count(limitsOf(policy, owner), subject.name, &Limit::model) > 0,
             "a limit of", owner.text());
    }
    for (const auto& [name, user] : policy.users) {
        note(Kind::Plan, user.plan == subject.name, "user", name);
        note(Kind::Team, user.team == subject.name, "user", name);
    }
    return found;
}

Policy watchingWhatDiffers(Policy draft, const Policy& base) {
    for (const Owner& owner : limitOwners(draft)) {
        Limits limits = limitsOf(draft, owner);
        if (limits.empty()) {
            continue;
        }
        const Limits& applied = limitsOf(base, owner);
        for (Limit limit : limitsOf(draft, owner)) {
            if (limit.mode == Mode::Watch || std::ranges::count(applied, limit) > 0) {
                continue;
            }
            if (const Limit* old = findTwin(applied, limit)) {
                putLimit(limits, *old);
            } else {
                std::erase(limits, limit);
            }
            limit.mode = Mode::Watch;
            putLimit(limits, limit);
        }
        setLimits(draft, owner, std::move(limits));
    }
    return draft;
}

} // namespace

void putLimit(Limits& limits, const Limit& limit) {
    const auto twin = std::ranges::find(limits, limit.bucketId(), &Limit::bucketId);
    (twin == limits.end() ? limits.emplace_back() : *twin) = limit;
}

void addGroup(Policy& policy, const Subject& subject) {
    checkName(subject.name);
    if (lists(policy, subject)) {
        throw BadInput("There is a {} already; choose another name.", subject.text());
    }
    setLimits(policy, {subject}, {});
}

void removeSubject(Policy& policy, const Subject& subject) {
    if (std::vector<std::string> referrers = referrersOf(policy, subject); !referrers.empty()) {
        const std::size_t all = referrers.size();
        referrers.resize(std::min(all, mostReferrersNamed));
        throw BadInput("The {} is still named by {}{}; change that first.", subject.text(), joined(referrers),
                       all > referrers.size() ? fmt::format(" and {} more", all - referrers.size()) : "");
    }
    if (lists(policy, subject)) {
        withEntries(subject.kind, [&](auto& named) { named.erase(subject.name); }, policy);
    }
}

void enforce(Limits& limits, const Limit& watching) {
    Limit enforced = watching;
    enforced.mode = Mode::Enforce;
    std::erase_if(limits, [&](const Limit& limit) { return limit.bucketId() == watching.bucketId(); });
    putLimit(limits, enforced);
}

void bookStatedCosts(Policy& policy, const std::string& relayUrl) {
    if (QUrl(QString::fromStdString(relayUrl)).host() != "openrouter.ai" ||
        std::ranges::any_of(policy.models, [](const auto& model) { return model.second.price.stated; })) {
        return;
    }
    for (const auto& [name, model] : policy.models) {
        policy.models[name].price.stated = model.relay == defaultRelay;
    }
}

Policy onlyWatching(Policy draft, const Policy& base) {
    // A renamed subject's limits are not new.
    if (const std::vector<Rename> renames = renamesBetween({}, base, draft); !renames.empty()) {
        return watchingWhatDiffers(std::move(draft), withNewNames(base, renames));
    }
    return watchingWhatDiffers(std::move(draft), base);
}

} // namespace headgate
