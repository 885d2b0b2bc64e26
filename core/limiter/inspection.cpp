#include "core/limiter/inspection.h"

#include "core/limiter/openings.h"
#include "core/store/inspect_protocol.h"
#include "core/store/linker.h"
#include "core/store/verdict.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

using Kind = Subject::Kind;

constexpr std::size_t subjectsPerRun = 500;

std::optional<std::string> givenPlanIn(const Lineage& lineage, const std::string& stored) {
    if (stored.empty()) {
        return std::nullopt;
    }
    return stored == emptyGivenPlan ? "" : lineage.nameOf(Kind::Plan, stored);
}

/// One damaged record must not hide the others.
std::optional<std::string> givenPlanOf(const Lineage& lineage, std::string_view record) {
    try {
        return givenPlanIn(lineage, takeFlat<SubjectRecord>(record).givenPlan);
    } catch (const DamagedRecord&) {
        return std::nullopt;
    }
}

/// Keeps the first of each user. Pointers are sorted, because they move much faster than names.
std::vector<KnownSubject> inOrderOnce(std::vector<KnownSubject> users) {
    std::vector<KnownSubject*> order(std::from_range,
                                     users | std::views::transform([](KnownSubject& user) { return &user; }));
    std::ranges::stable_sort(order, {}, &KnownSubject::subject);
    std::vector<KnownSubject> sorted;
    sorted.reserve(users.size());
    for (KnownSubject* user : order) {
        if (sorted.empty() || sorted.back().subject != user->subject) {
            sorted.push_back(std::move(*user));
        }
    }
    return sorted;
}

BucketReading bucketOf(const BucketRow& row, const BucketDetails& details, const Scope& scope,
                       const Scope::Entry& entry, Instant now) {
    const Unit unit = entry.limit->unit();
    BucketReading bucket{.subject = scope.subject,
                         .owner = scope.ownerOf(entry),
                         .limit = *entry.limit,
                         .capacity = {unit, details.capacity},
                         .used = {unit, row.used},
                         .held = {unit, row.held},
                         .untilFull = row.untilFull,
                         .wouldRefuse = details.wouldRefuse,
                         .granted = {unit, details.granted},
                         .waiting = details.waiting,
                         .waitingSince = details.waiting > 0 ? details.waitingSince : std::nullopt,
                         .pausedFor = details.pausedFor,
                         .isAheadOfPace = details.isAheadOfPace,
                         .isAdaptive = entry.limit == &adaptiveLimit(),
                         .readAt = now};
    bucket.limit.amount.count = details.amount;
    return bucket;
}

/// A model's adaptive limit follows those of the policy.
void takeReading(std::string_view& rows, const std::vector<BucketDetails>& details, const Lineage& lineage,
                 const Scope& scope, Instant now, SubjectReading& reading) {
    const auto row = takeFlat<SubjectRow>(rows);
    reading.givenPlan = givenPlanIn(lineage, row.givenPlan);
    reading.inFlight = row.inFlight;
    reading.held = row.held;
    reading.budgetUsed = fromMillionths(row.budgetUsed);
    reading.buckets.clear();
    reading.buckets.reserve(static_cast<std::size_t>(row.buckets));
    for (std::size_t index = 0; std::cmp_less(index, row.buckets); ++index) {
        const Scope::Entry entry =
            index < scope.limits.size() ? scope.limits[index] : Scope::Entry{&adaptiveLimit()};
        const auto bucket = takeFlat<BucketRow>(rows);
        reading.buckets.push_back(
            bucketOf(bucket, details.at(static_cast<std::size_t>(bucket.details - 1)), scope, entry, now));
    }
}

void add(WriterReport& sum, const WriterReport& part) {
    sum.waiting += part.waiting;
    sum.inFlight += part.inFlight;
    sum.callsPerMinute += part.callsPerMinute;
    sum.waitingSince = sum.waitingSince && part.waitingSince ? std::min(sum.waitingSince, part.waitingSince)
                                                             : std::max(sum.waitingSince, part.waitingSince);
    sum.tickets.insert(sum.tickets.end(), part.tickets.begin(), part.tickets.end());
    sum.version = part.version;
    sum.host = part.host;
    sum.relays = part.relays;
}

void noteWriters(const std::vector<WriterRow>& writers, Inspection& inspection) {
    std::map<std::string, GatewayReading> gateways;
    inspection.load = {};
    for (const auto& [name, packedReport, silentFor] : writers) {
        const auto report = unpack<WriterReport>(packedReport);
        GatewayReading& gateway = gateways[name.substr(0, name.find('.'))];
        gateway.silentFor = std::max(gateway.silentFor, silentFor);
        ++gateway.threads;
        add(gateway.report, report);
        add(inspection.load, report);
    }
    inspection.gateways.clear();
    for (auto& [id, gateway] : gateways) {
        gateway.id = id;
        inspection.gateways.push_back(std::move(gateway));
    }
}

InspectOrder inspectOrderFor(LimitLists& lists, const Rules& rules, const Policy& policy,
                             std::span<const Scope> scopes) {
    if (&policy != rules.policy.get()) {
        lists.distrustModelRecords();
    }
    InspectOrder order;
    for (const Scope& scope : scopes) {
        order.subjects.push_back(rules.lineage.keyOf(scope.subject));
        order.lists.push_back(lists.add(scope));
        if (const Model* model =
                scope.subject.kind == Kind::Model ? policy.models.find(scope.subject.name) : nullptr) {
            order.models.emplace_back(std::ssize(order.subjects), toMillionths(model->adaptive.min),
                                      toMillionths(model->adaptive.max));
        }
    }
    return order;
}

/// Returns the stamp of the rules that were current.
Task<std::int64_t> readScopes(Workspace& workspace, Inspection& inspection, const Policy& policy,
                              std::span<const Scope> scopes, std::span<SubjectReading> page) {
    static const Script script = linkScript("inspect");
    InspectOrder order;
    const Workspace::MakeOrder makeOrder = [&](LimitLists& lists) {
        order = inspectOrderFor(lists, *workspace.rules(), policy, scopes);
        return ScriptOrder{pack(order)};
    };
    const ScriptReply reply = co_await runOpening(workspace, script, makeOrder);
    auto result = unpack<InspectResult>(reply.results);
    const Lineage& lineage = workspace.rules()->lineage;
    inspection.now = reply.now;
    noteWriters(result.writers, inspection);
    inspection.lapsed = unpackCalls(lineage, result.lapsed, reply.now, 0);
    inspection.lapsedRecords = std::move(result.lapsed);
    for (std::string_view rows = result.readings;
         const auto& [scope, reading] : std::views::zip(scopes, page)) {
        takeReading(rows, result.details, lineage, scope, reply.now, reading);
    }
    for (const auto& [model, row] : std::views::zip(order.models, result.adaptations)) {
        page[static_cast<std::size_t>(model.position - 1)].adaptation = {
            fromMillionths(row.scale), row.pushedBackAt, row.pushedBackWith,
            row.followsHeaders,        row.answersLate,  row.quotaSpentAt};
    }
    if (result.loss) {
        inspection.loss = Loss{result.loss->at, result.loss->what};
    }
    co_return reply.stamp;
}

Scope scopeFor(const Policy& policy, const SubjectReading& reading) {
    const Subject& subject = reading.subject;
    return scopeOf(policy, subject,
                   subject.kind == Kind::User ? callerAs(policy, subject, reading.givenPlan).plan : "");
}

/// Returns false if what it learned changes the limits that apply, so that it must be read again.
Task<bool> readPage(Workspace& workspace, Inspection& inspection, std::span<SubjectReading> page) {
    const RulesPtr rules = inspection.rules;
    std::vector<Scope> scopes;
    scopes.reserve(page.size());
    for (const SubjectReading& reading : page) {
        scopes.push_back(scopeFor(*rules->policy, reading));
    }
    const std::int64_t stamp = co_await readScopes(workspace, inspection, *rules->policy, scopes, page);
    bool settled = stamp == rules->stamp;
    for (std::size_t index = 0; index < page.size(); ++index) {
        settled = settled && (!page[index].givenPlan ||
                              scopeFor(*rules->policy, page[index]).plan == scopes[index].plan);
    }
    if (stamp != rules->stamp) {
        inspection.rules = co_await workspace.loadRules();
    }
    co_return settled;
}

} // namespace

Task<Inspection> inspect(Workspace& workspace, std::vector<Subject> subjects) {
    std::vector<KnownSubject> known;
    known.reserve(subjects.size());
    for (Subject& subject : subjects) {
        known.emplace_back(std::move(subject));
    }
    return inspectKnown(workspace, std::move(known));
}

Task<Inspection> inspectKnown(Workspace& workspace, std::vector<KnownSubject> subjects) {
    Inspection inspection{.rules = workspace.rules()};
    if (!inspection.rules) {
        inspection.rules = co_await workspace.loadRules();
    }
    inspection.subjects.reserve(subjects.size());
    for (auto& [subject, givenPlan] : subjects) {
        inspection.subjects.push_back({.subject = std::move(subject), .givenPlan = std::move(givenPlan)});
    }
    std::span<SubjectReading> rest = inspection.subjects;
    do {
        const auto page = rest.first(std::min(rest.size(), subjectsPerRun));
        if (const bool settled = co_await readPage(workspace, inspection, page); !settled) {
            co_await readPage(workspace, inspection, page);
        }
        rest = rest.subspan(page.size());
    } while (!rest.empty());
    co_return inspection;
}

Task<Inspection> inspectScopes(Workspace& workspace, PolicyPtr policy, std::vector<Scope> scopes) {
    Inspection inspection;
    for (const Scope& scope : scopes) {
        inspection.subjects.push_back({.subject = scope.subject});
    }
    for (std::size_t first = 0; first < scopes.size(); first += subjectsPerRun) {
        const std::size_t count = std::min(scopes.size() - first, subjectsPerRun);
        co_await readScopes(workspace, inspection, *policy, std::span(scopes).subspan(first, count),
                            std::span(inspection.subjects).subspan(first, count));
    }
    co_return inspection;
}

Task<double> budgetUsedBy(Workspace& workspace, PolicyPtr policy, Caller caller) {
    const Inspection inspection = co_await inspectScopes(workspace, policy, scopesOf(*policy, caller));
    co_return inspection.mostUsedBudget();
}

Task<Caller> standInFor(Workspace& workspace, const Policy& policy, Subject user) {
    // Each row of a batch asks, and an inspection would cost Redis a script run each time.
    const RulesPtr rules = workspace.rules();
    const Reply record = co_await workspace.redis().call(
        Command("HGET", workspace.key("subjects"), rules->lineage.keyOf(user)));
    std::optional<std::string> givenPlan;
    if (!record.isNil()) {
        std::string_view bytes = record.text;
        givenPlan = givenPlanIn(rules->lineage, takeFlat<SubjectRecord>(bytes).givenPlan);
    }
    co_return callerAs(policy, user, givenPlan);
}

Task<bool> isKnownUser(Workspace& workspace, Subject user) {
    const RulesPtr rules = co_await workspace.loadRules();
    const Reply hasCalled = co_await workspace.redis().call(
        Command("HEXISTS", workspace.key("subjects"), rules->lineage.keyOf(user)));
    co_return hasCalled.integer == 1 || lists(*rules->policy, user);
}

// Workspace::scan would first look for repeats, which the sorting finds anyway.
Task<std::vector<KnownSubject>> knownUsers(Workspace& workspace) {
    const RulesPtr rules = co_await workspace.loadRules();
    std::vector<KnownSubject> users;
    std::string cursor = "0";
    do {
        const Reply page = co_await workspace.redis().call(
            Command("HSCAN", workspace.key("subjects"), cursor, "COUNT", "1000"));
        cursor = page.items.at(0).text;
        for (const auto& entry : page.items.at(1).items | std::views::chunk(2)) {
            if (const std::string& key = entry.front().text; key.starts_with("u:") && !key.contains('\t')) {
                users.emplace_back(rules->lineage.subjectOf(key),
                                   givenPlanOf(rules->lineage, entry.back().text));
            }
        }
    } while (cursor != "0");
    for (const auto& entry : rules->policy->users) {
        users.emplace_back(Subject{Kind::User, entry.first});
    }
    co_return inOrderOnce(std::move(users));
}

Task<std::vector<Subject>> findDamagedSubjects(Workspace& workspace) {
    const RulesPtr rules = co_await workspace.loadRules();
    std::set<Subject> damaged;
    co_await workspace.scan("subjects", [&](const std::string& name, const std::string& record) {
        if (!isWholeSubjectRecord(record)) {
            damaged.insert(rules->lineage.subjectOf(subjectKeyIn(name)));
        }
    });
    co_return std::vector(std::from_range, damaged);
}

} // namespace headgate
