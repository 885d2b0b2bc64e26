#include "core/limiter/inspection.h"

#include <algorithm>
#include <set>

namespace headgate {
namespace {

using Kind = Subject::Kind;

constexpr std::size_t subjectsPerRun = 200;

void unpackReading(Unpacker fields, const Scope& scope, SubjectReading& reading) {
    fields >> reading.givenPlan >> reading.inFlight >> reading.held;
    reading.today = unpackLedgerRows(fields.array());
    reading.buckets.clear();
    Unpacker buckets = fields.array();
    for (const Scope::Entry& entry : scope.limits) {
        const Quantity none{entry.limit->unit()};
        BucketReading bucket{scope.subject, scope.ownerOf(entry), *entry.limit, none, none, none};
        buckets.array() >> bucket.limit.amount.count >> bucket.capacity.count >> bucket.used.count >>
            bucket.held.count >> bucket.untilFull >> bucket.wouldRefuse;
        reading.buckets.push_back(std::move(bucket));
    }
}

void countWriters(Unpacker writers, Inspection& inspection) {
    std::set<std::string> gateways;
    inspection.waiting = 0;
    while (!writers.atEnd()) {
        Unpacker writer = writers.array();
        const auto name = writer.next<std::string>();
        gateways.insert(name.substr(0, name.find('.')));
        inspection.waiting += writer.next<std::int64_t>();
    }
    inspection.gateways = std::ssize(gateways);
}

Scope scopeFor(const Policy& policy, const SubjectReading& reading) {
    const Subject& subject = reading.subject;
    return scopeOf(policy, subject,
                   subject.kind == Kind::User ? callerFor(policy, subject.name, reading.givenPlan).plan : "");
}

/// Returns false if what it learned changes the limits that apply, so that it must be read again.
Task<bool> readPage(Workspace& workspace, Inspection& inspection, std::span<SubjectReading> page) {
    static const Script script("inspect");
    const RulesPtr rules = inspection.rules;
    std::vector<Scope> scopes;
    for (const SubjectReading& reading : page) {
        scopes.push_back(scopeFor(*rules->policy, reading));
    }
    const Workspace::PackArguments pack = [&](Packer& out, LimitLists& lists) { lists.pack(out, scopes); };
    const ScriptReply reply = co_await workspace.runWithLimits(script, pack);

    inspection.now = reply.now;
    Unpacker results(reply.results);
    countWriters(results.array(), inspection);
    Unpacker readings = results.array();
    bool settled = reply.stamp == rules->stamp;
    for (std::size_t index = 0; index < page.size(); ++index) {
        unpackReading(readings.array(), scopes[index], page[index]);
        settled = settled && (!page[index].givenPlan ||
                              scopeFor(*rules->policy, page[index]).plan == scopes[index].plan);
    }
    if (reply.stamp != rules->stamp) {
        inspection.rules = co_await workspace.loadRules();
    }
    co_return settled;
}

} // namespace

Quantity BucketReading::remaining() const {
    return {capacity.unit, std::max<std::int64_t>(capacity.count - used.count - held.count, 0)};
}

double BucketReading::shareOf(const Quantity& part) const {
    return capacity.count == 0
               ? 0
               : std::min(static_cast<double>(part.count) / static_cast<double>(capacity.count), 1.0);
}

const BucketReading* SubjectReading::tightest() const {
    const BucketReading* found = nullptr;
    for (const BucketReading& bucket : buckets) {
        if (bucket.limit.mode == Mode::Enforce && (found == nullptr || bucket.fill() < found->fill())) {
            found = &bucket;
        }
    }
    return found;
}

Task<Inspection> inspect(Workspace& workspace, std::vector<Subject> subjects) {
    Inspection inspection{.rules = workspace.rules()};
    if (!inspection.rules) {
        inspection.rules = co_await workspace.loadRules();
    }
    for (Subject& subject : subjects) {
        inspection.subjects.push_back({.subject = std::move(subject)});
    }
    for (std::span<SubjectReading> rest = inspection.subjects; !rest.empty();) {
        const auto page = rest.first(std::min(rest.size(), subjectsPerRun));
        if (const bool settled = co_await readPage(workspace, inspection, page); !settled) {
            co_await readPage(workspace, inspection, page);
        }
        rest = rest.subspan(page.size());
    }
    co_return inspection;
}

std::vector<Subject> sharedSubjects(const Policy& policy) {
    std::vector<Subject> subjects{Subject()};
    const auto add = [&](Kind kind, const auto& named) {
        for (const auto& entry : named) {
            Subject subject{kind, entry.first};
            if (kind == Kind::Model || !limitsOf(policy, {subject}).empty()) {
                subjects.push_back(std::move(subject));
            }
        }
    };
    add(Kind::Model, policy.models);
    add(Kind::Plan, policy.plans);
    add(Kind::Team, policy.teams);
    return subjects;
}

Task<std::vector<Subject>> knownUsers(Workspace& workspace) {
    const RulesPtr rules = co_await workspace.loadRules();
    std::set<Subject> users;
    for (const auto& entry : rules->policy->users) {
        users.insert({Kind::User, entry.first});
    }
    co_await workspace.scan("subjects", [&](const std::string& key, const std::string&) {
        if (Subject subject = Subject::fromKey(key); subject.kind == Kind::User) {
            users.insert(std::move(subject));
        }
    });
    co_return std::vector(users.begin(), users.end());
}

} // namespace headgate
