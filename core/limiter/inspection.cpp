#include "core/limiter/inspection.h"

#include "core/store/verdict.h"

#include <algorithm>

namespace headgate {
namespace {

using Kind = Subject::Kind;

constexpr std::size_t subjectsPerRun = 200;

double fromMillionths(std::int64_t millionths) {
    return static_cast<double>(millionths) / static_cast<double>(toMillionths(1));
}

BucketReading unpackBucket(Unpacker fields, const Scope& scope, const Scope::Entry& entry) {
    const Quantity none{entry.limit->unit()};
    BucketReading bucket{scope.subject, scope.ownerOf(entry), *entry.limit, none, none, none};
    bucket.granted = none;
    bucket.isAdaptive = entry.limit == &adaptiveLimit();
    fields >> bucket.limit.amount.count >> bucket.capacity.count >> bucket.used.count >> bucket.held.count >>
        bucket.untilFull >> bucket.wouldRefuse >> bucket.granted.count >> bucket.waiting >>
        bucket.waitingSince >> bucket.pausedFor >> bucket.isAheadOfPace;
    return bucket;
}

void unpackReading(Unpacker fields, const Scope& scope, SubjectReading& reading) {
    fields >> reading.givenPlan >> reading.inFlight >> reading.held;
    reading.today = unpackLedgerRows(fields.array());
    reading.buckets.clear();
    Unpacker buckets = fields.array();
    for (const Scope::Entry& entry : scope.limits) {
        reading.buckets.push_back(unpackBucket(buckets.array(), scope, entry));
    }
    if (!buckets.atEnd()) {
        reading.buckets.push_back(unpackBucket(buckets.array(), scope, {&adaptiveLimit()}));
    }
    if (Unpacker reasons = fields.array(); !reasons.atEnd()) {
        Adaptation& adaptation = reading.adaptation;
        adaptation.scale = fromMillionths(reasons.next<std::int64_t>());
        reasons >> adaptation.pushedBackAt >> adaptation.pushedBackWith >> adaptation.followsHeaders >>
            adaptation.answersLate >> adaptation.quotaSpentAt;
    }
    reading.budgetUsed = fromMillionths(fields.next<std::int64_t>());
}

void add(WriterReport& sum, const WriterReport& part) {
    sum.waiting += part.waiting;
    sum.inFlight += part.inFlight;
    sum.callsPerMinute += part.callsPerMinute;
    sum.waitingSince = sum.waitingSince && part.waitingSince ? std::min(sum.waitingSince, part.waitingSince)
                                                             : std::max(sum.waitingSince, part.waitingSince);
    sum.places.insert(sum.places.end(), part.places.begin(), part.places.end());
    sum.version = part.version;
    sum.host = part.host;
    sum.relays = part.relays;
}

void unpackWriters(Unpacker writers, Inspection& inspection) {
    std::map<std::string, GatewayReading> gateways;
    inspection.load = {};
    while (!writers.atEnd()) {
        Unpacker writer = writers.array();
        const auto name = writer.next<std::string>();
        const WriterReport report = WriterReport::unpack(writer.next<std::string>());
        GatewayReading& gateway = gateways[name.substr(0, name.find('.'))];
        gateway.silentFor = std::max(gateway.silentFor, writer.next<Duration>());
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

void packWanted(Packer& out, LimitLists& lists, const Policy& policy, std::span<const Scope> scopes) {
    out.array(scopes.size());
    for (const Scope& scope : scopes) {
        const Model* model =
            scope.subject.kind == Kind::Model ? policy.models.find(scope.subject.name) : nullptr;
        out.array(model == nullptr ? 2 : 4) << scope.subject.key() << lists.add(scope);
        if (model != nullptr) {
            out << toMillionths(model->adaptive.min) << toMillionths(model->adaptive.max);
        }
    }
}

/// Returns the stamp of the rules that were current.
Task<std::int64_t> readScopes(Workspace& workspace, Inspection& inspection, const Policy& policy,
                              std::span<const Scope> scopes, std::span<SubjectReading> page) {
    static const Script script("inspect");
    const Workspace::PackArguments pack = [&](Packer& out, LimitLists& lists) {
        packWanted(out, lists, policy, scopes);
    };
    const ScriptReply reply = co_await workspace.runWithLimits(script, pack);
    inspection.now = reply.now;
    Unpacker results(reply.results);
    unpackWriters(results.array(), inspection);
    inspection.lapsed = unpackCalls(results.array());
    Unpacker readings = results.array();
    for (std::size_t index = 0; index < page.size(); ++index) {
        unpackReading(readings.array(), scopes[index], page[index]);
        for (BucketReading& bucket : page[index].buckets) {
            bucket.readAt = reply.now;
        }
    }
    Unpacker loss = results.array();
    if (const auto at = loss.next<std::optional<Instant>>()) {
        inspection.loss = Loss{*at, loss.next<std::string>()};
    }
    co_return reply.stamp;
}

Scope scopeFor(const Policy& policy, const SubjectReading& reading) {
    const Subject& subject = reading.subject;
    return scopeOf(policy, subject,
                   subject.kind == Kind::User ? callerFor(policy, subject.name, reading.givenPlan).plan : "");
}

/// Returns false if what it learned changes the limits that apply, so that it must be read again.
Task<bool> readPage(Workspace& workspace, Inspection& inspection, std::span<SubjectReading> page) {
    const RulesPtr rules = inspection.rules;
    std::vector<Scope> scopes;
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
    Inspection inspection{.rules = workspace.rules()};
    if (!inspection.rules) {
        inspection.rules = co_await workspace.loadRules();
    }
    for (Subject& subject : subjects) {
        inspection.subjects.push_back({.subject = std::move(subject)});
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

Task<Caller> standInFor(Workspace& workspace, const Policy& policy, std::string user) {
    // Each row of a batch asks, and an inspection would cost Redis a script run each time.
    const Subject subject{Kind::User, user};
    const Reply record =
        co_await workspace.redis().call(Command("HGET", workspace.key("subjects"), subject.key()));
    std::optional<std::string> givenPlan;
    if (!record.isNil()) {
        Unpacker(record.text).skip(1) >> givenPlan; // As resources/lua/subjects.lua keeps it.
    }
    co_return callerFor(policy, user, givenPlan);
}

Task<bool> isKnownUser(Workspace& workspace, std::string name) {
    const RulesPtr rules = co_await workspace.loadRules();
    const Subject user{Kind::User, name};
    const Reply hasCalled =
        co_await workspace.redis().call(Command("HEXISTS", workspace.key("subjects"), user.key()));
    co_return hasCalled.integer == 1 || rules->policy->users.find(name) != nullptr;
}

Task<std::vector<Subject>> knownUsers(Workspace& workspace) {
    const RulesPtr rules = co_await workspace.loadRules();
    std::vector<Subject> users;
    for (const auto& entry : rules->policy->users) {
        users.push_back({Kind::User, entry.first});
    }
    co_await workspace.scan("subjects", [&](const std::string& key, const std::string&) {
        if (Subject subject = Subject::fromKey(key); subject.kind == Kind::User) {
            users.push_back(std::move(subject));
        }
    });
    std::ranges::sort(users);
    users.erase(std::unique(users.begin(), users.end()), users.end());
    co_return users;
}

} // namespace headgate
