#include "core/policy/diff.h"

#include "core/base/decimal.h"
#include "core/policy/calendar.h"
#include "core/policy/policy_edits.h"
#include "core/policy/renames.h"

#include <algorithm>
#include <set>

namespace headgate {
namespace {

using Changes = std::vector<Change>;

void note(Changes& changes, const std::string& what, const std::string& before, const std::string& after) {
    if (before != after) {
        changes.push_back({what, before, after});
    }
}

std::string scheduleText(const ScheduleEntry& entry) {
    return fmt::format("{} from {} to {} {}", entry.amount.text(), clockText(entry.from), clockText(entry.to),
                       entry.days.all() ? "every day" : "on " + joined(entry.dayWords(), " "));
}

/// The amount, and whatever else sets `limit` apart from `other`.
std::string limitDetails(const Limit& limit, const Limit& other) {
    std::vector<std::string> parts{limit.amount.text()};
    const auto addIf = [&](bool differs, const std::string& text) {
        if (differs) {
            parts.push_back(text);
        }
    };
    std::string algorithm = algorithmWords[limit.algorithm];
    std::ranges::replace(algorithm, '_', ' ');
    addIf(limit.algorithm != other.algorithm, algorithm);
    addIf(limit.per != other.per, "per " + limit.per.text());
    addIf(limit.burst != other.burst, limit.burst ? "burst " + limit.burst->text() : "no burst");
    addIf(limit.countCached != other.countCached,
          limit.countCached ? "cached input counts" : "cached input is free");
    addIf(limit.hold != other.hold,
          limit.hold == HoldBasis::Estimate ? "holds an estimate" : "holds the worst case");
    addIf(limit.pace != other.pace, limit.pace ? "paced" : "not paced");
    for (const ScheduleEntry& entry : limit.schedule) {
        addIf(limit.schedule != other.schedule, scheduleText(entry));
    }
    return joined(parts);
}

void diffLimits(Changes& changes, const Owner& owner, const Limits& before, const Limits& after) {
    const auto title = [&](const Limit& limit) { return owner.text() + " · " + limit.kindText(); };
    for (const Limit& limit : after) {
        const Limit* old = findTwin(before, limit);
        if (old == nullptr) {
            const Limit usual{limit.amount, limit.per, limit.defaultAlgorithm()};
            changes.push_back({title(limit), "", limitDetails(limit, usual)});
        } else if (*old != limit) {
            changes.push_back({title(limit), limitDetails(*old, limit), limitDetails(limit, *old)});
        }
    }
    for (const Limit& old : before) {
        if (findTwin(after, old) == nullptr) {
            changes.push_back({title(old), old.amount.text(), ""});
        }
    }
}

/// Calls `visit` with the name and the two values, either of which may be null, wherever they differ.
template <typename Value, typename Visitor>
void eachDifference(const Named<Value>& before, const Named<Value>& after, Visitor visit) {
    for (const auto& [name, value] : after) {
        if (const Value* old = before.find(name); old == nullptr || *old != value) {
            visit(name, old, &value);
        }
    }
    for (const auto& [name, old] : before) {
        if (after.find(name) == nullptr) {
            visit(name, &old, static_cast<const Value*>(nullptr));
        }
    }
}

/// What a model, plan, team or user says, but for its limits. The first is its gist.
using Facts = std::vector<std::pair<std::string_view, std::string>>;

std::string tokensText(std::optional<TokenCount> tokens) {
    return tokens ? groupThousands(std::to_string(*tokens)) + " tokens" : "";
}

Facts factsOf(const Model& model) {
    return {
        {"price", model.price.Tariff::text()},
        {"aliases", joined(model.aliases)},
        {"relay", model.relay},
        {"name at its relay", model.upstreamName},
        {"cap field", model.capField ? capFieldWords[*model.capField] : ""},
        {"asks streams for their usage", model.askForUsage ? "yes" : "no"},
        {"most input", tokensText(model.maxInput)},
        {"most output", tokensText(model.maxOutput)},
        {"held for an image", tokensText(model.attachmentTokens)},
        {"adapts", fmt::format("from {:g}% to {:g}%", model.adaptive.min * 100, model.adaptive.max * 100)},
        {"formerly", joined(model.formerly)}};
}

Facts factsOf(const Plan& plan) {
    const std::string listed = plan.models && !plan.models->empty() ? joined(*plan.models) : "no models";
    return {{"models", plan.models ? listed : "all models"},
            {"highest priority", priorityWords[plan.maxPriority]},
            {"most for one call", plan.maxCallCost ? plan.maxCallCost->text() : ""},
            {"formerly", joined(plan.formerly)}};
}

Facts factsOf(const Team& team) {
    return {{"", "listed"}, {"formerly", joined(team.formerly)}};
}

Facts factsOf(const User& user) {
    const std::string listed =
        user.services && !user.services->empty() ? joined(*user.services) : "no service";
    return {{"plan", user.plan.empty() ? "the default plan" : user.plan},
            {"team", user.team},
            {"named through", user.services ? listed : "any service"},
            {"formerly", joined(user.formerly)}};
}

void diffPriceExtras(Changes& changes, const std::string& title, const Price& before, const Price& after) {
    std::map<std::string, std::pair<std::string, std::string>> extras;
    for (const auto& [what, value] : before.extras()) {
        extras[what].first = value;
    }
    for (const auto& [what, value] : after.extras()) {
        extras[what].second = value;
    }
    for (const auto& [what, values] : extras) {
        note(changes, fmt::format("{} · {}", title, what), values.first, values.second);
    }
}

template <typename Value>
void diffNamed(Changes& changes, std::string_view kind, const Named<Value>& before,
               const Named<Value>& after) {
    eachDifference(before, after, [&](const std::string& name, const Value* old, const Value* value) {
        const std::string title = fmt::format("{} {}", kind, name);
        const Facts was = factsOf(old == nullptr ? Value() : *old);
        if (value == nullptr) {
            changes.push_back({title, was.front().second, ""});
            return;
        }
        const Facts now = factsOf(*value);
        if (old == nullptr) {
            changes.push_back({title, "", now.front().second});
        }
        for (std::size_t index = old == nullptr ? 1 : 0; index < now.size(); ++index) {
            note(changes, fmt::format("{} · {}", title, now[index].first), was[index].second,
                 now[index].second);
        }
        if constexpr (std::is_same_v<Value, Model>) {
            diffPriceExtras(changes, title, old == nullptr ? Price() : old->price, value->price);
        }
    });
}

void diffQueue(Changes& changes, const Policy& before, const Policy& after) {
    const auto waitText = [](std::optional<Duration> wait, Duration usual) {
        return wait ? durationText(*wait) : durationText(usual) + " (the default)";
    };
    for (const Priority priority : {Priority::Critical, Priority::Normal, Priority::Batch}) {
        const auto index = static_cast<std::size_t>(priority);
        note(changes, "longest wait at " + priorityWords[priority] + " priority",
             waitText(before.queue.at(index), before.longestWait(priority)),
             waitText(after.queue.at(index), after.longestWait(priority)));
    }
    note(changes, "longest wait for other calls' holds",
         before.queueForHolds ? durationText(*before.queueForHolds) : "",
         after.queueForHolds ? durationText(*after.queueForHolds) : "");
}

std::string alertText(const std::vector<Alert>& alerts, std::size_t index) {
    if (index >= alerts.size()) {
        return {};
    }
    constexpr std::array<std::string_view, 4> sentences{
        "a budget is over {} used", "a budget will run out within {}", "over {} of calls are refused",
        "over {} of calls fail at the relay"};
    const Alert& alert = alerts[index];
    const std::string value = alert.when == AlertKind::BudgetRunsOutWithin
                                  ? durationText(alert.within)
                                  : fmt::format("{:g}%", alert.share * 100);
    return fmt::format(fmt::runtime(sentences.at(static_cast<std::size_t>(alert.when))), value) +
           (alert.lasting > 0s ? " for " + durationText(alert.lasting) : "");
}

std::string routeText(const std::vector<Route>& routes, std::size_t index) {
    return index < routes.size() ? routes[index].text() : "";
}

template <typename Value>
void carry(const Value& draft, const Value& base, Value& latest) {
    if (draft != base) {
        latest = draft;
    }
}

template <typename Value, typename... Fields>
void carryFields(const Value& draft, const Value& base, Value& latest, Fields Value::*... fields) {
    (carry(draft.*fields, base.*fields, latest.*fields), ...);
}

void carry(const Model& draft, const Model& base, Model& latest) {
    carryFields(draft, base, latest, &Model::price, &Model::aliases, &Model::relay, &Model::upstreamName,
                &Model::capField, &Model::askForUsage, &Model::maxInput, &Model::maxOutput,
                &Model::attachmentTokens, &Model::adaptive, &Model::formerly);
}

void carry(const Plan& draft, const Plan& base, Plan& latest) {
    carryFields(draft, base, latest, &Plan::models, &Plan::maxCallCost, &Plan::maxPriority, &Plan::formerly);
}

void carry(const Team& draft, const Team& base, Team& latest) {
    carryFields(draft, base, latest, &Team::formerly);
}

void carry(const User& draft, const User& base, User& latest) {
    carryFields(draft, base, latest, &User::plan, &User::team, &User::services, &User::formerly);
}

template <typename Value>
void carry(const Named<Value>& draft, const Named<Value>& base, Named<Value>& latest) {
    eachDifference(base, draft, [&](const std::string& name, const Value* old, const Value* value) {
        if (value == nullptr) {
            latest.erase(name);
        } else if (old != nullptr && latest.find(name) != nullptr) {
            carry(*value, *old, latest[name]);
        } else {
            latest[name] = *value;
        }
    });
}

/// Those that have limits in either policy.
std::vector<Owner> ownersInEither(const Policy& before, const Policy& after) {
    std::vector<Owner> owners = limitOwners(after);
    std::erase_if(owners, [&](const Owner& owner) {
        return limitsOf(before, owner).empty() && limitsOf(after, owner).empty();
    });
    const std::set<Owner> known(owners.begin(), owners.end());
    std::ranges::copy_if(limitOwners(before), std::back_inserter(owners), [&](const Owner& owner) {
        return !limitsOf(before, owner).empty() && !known.contains(owner);
    });
    return owners;
}

void diffFields(Changes& changes, const Policy& before, const Policy& after) {
    note(changes, "time zone (from the end of the day)", before.timezone, after.timezone);
    note(changes, "default plan", before.defaultPlan, after.defaultPlan);
    diffNamed(changes, "model", before.models, after.models);
    diffNamed(changes, "plan", before.plans, after.plans);
    diffNamed(changes, "team", before.teams, after.teams);
    diffNamed(changes, "user", before.users, after.users);
    for (const Owner& owner : ownersInEither(before, after)) {
        diffLimits(changes, owner, limitsOf(before, owner), limitsOf(after, owner));
    }
    eachDifference(before.tiers, after.tiers,
                   [&](const std::string& name, const Tier* old, const Tier* tier) {
                       changes.push_back({"tier " + name, old == nullptr ? "" : joined(*old),
                                          tier == nullptr ? "" : joined(*tier)});
                   });
    for (std::size_t index = 0; index < std::max(before.routes.size(), after.routes.size()); ++index) {
        note(changes, fmt::format("route {}", index + 1), routeText(before.routes, index),
             routeText(after.routes, index));
    }
    diffQueue(changes, before, after);
    for (std::size_t index = 0; index < std::max(before.alerts.size(), after.alerts.size()); ++index) {
        note(changes, fmt::format("alert {}", index + 1), alertText(before.alerts, index),
             alertText(after.alerts, index));
    }
    note(changes, "calls in the journal", groupThousands(std::to_string(before.journalCalls)),
         groupThousands(std::to_string(after.journalCalls)));
    note(changes, "end user header", before.endUserHeader, after.endUserHeader);
}

} // namespace

std::vector<Change> diffPolicies(const Policy& before, const Policy& after) {
    Changes changes;
    std::vector<Rename> renames = renamesBetween(Lineage(), before, after);
    std::erase_if(renames, [&](const Rename& rename) { return !lists(before, {rename.kind, rename.from}); });
    if (renames.empty()) {
        diffFields(changes, before, after);
        return changes;
    }
    // A rename is one change, however many places name the subject.
    Policy renamed = withNewNames(before, renames);
    for (const auto& [kind, from, to] : renames) {
        changes.push_back({subjectWords[kind] + " renamed", from, to});
        withEntries(
            kind,
            [&name = to](auto& own, const auto& theirs) { own[name].formerly = theirs.find(name)->formerly; },
            renamed, after);
    }
    diffFields(changes, renamed, after);
    return changes;
}

std::string Change::text() const {
    return fmt::format("{}: {} → {}", what, before.empty() ? "none" : before, after.empty() ? "none" : after);
}

std::string summary(const std::vector<Change>& changes) {
    if (changes.empty()) {
        return "No change";
    }
    return changes.front().text() +
           (changes.size() > 1 ? fmt::format(", and {} more", changes.size() - 1) : "");
}

Policy rebase(const Policy& draft, const Policy& base, Policy latest) {
    // Limits and fields are carried one by one, so that an edit to one cannot
    // undo someone else's edit to its neighbour.
    std::vector<std::pair<Owner, Limits>> merged;
    const std::vector<Owner> ownersNow = limitOwners(latest);
    const std::set<Owner> present(ownersNow.begin(), ownersNow.end());
    for (const Owner& owner : limitOwners(draft)) {
        if (!present.contains(owner)) {
            continue; // If the draft has added or edited it, it is carried whole.
        }
        const Limits& started = limitsOf(base, owner);
        const Limits& edited = limitsOf(draft, owner);
        Limits limits = limitsOf(latest, owner);
        std::erase_if(limits, [&](const Limit& limit) {
            return findTwin(started, limit) != nullptr && findTwin(edited, limit) == nullptr;
        });
        for (const Limit& limit : edited) {
            if (std::ranges::find(started, limit) == started.end()) {
                putLimit(limits, limit);
            }
        }
        if (!limits.empty() || edited != started) {
            merged.emplace_back(owner, std::move(limits));
        }
    }
    carry(draft.models, base.models, latest.models);
    carry(draft.plans, base.plans, latest.plans);
    carry(draft.teams, base.teams, latest.teams);
    carry(draft.users, base.users, latest.users);
    for (auto& [owner, limits] : merged) {
        setLimits(latest, owner, std::move(limits));
    }
    carry(draft.timezone, base.timezone, latest.timezone);
    carry(draft.defaultPlan, base.defaultPlan, latest.defaultPlan);
    carry(draft.tiers, base.tiers, latest.tiers);
    carry(draft.routes, base.routes, latest.routes);
    carry(draft.queue, base.queue, latest.queue);
    carry(draft.queueForHolds, base.queueForHolds, latest.queueForHolds);
    carry(draft.alerts, base.alerts, latest.alerts);
    carryFields(draft, base, latest, &Policy::journalCalls, &Policy::endUserHeader);
    return latest;
}

} // namespace headgate
