#include "core/admin/operations.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t holdsPerRun = 200;

Task<ScriptReply> operate(Workspace& workspace, std::string action, std::string note,
                          Workspace::PackArguments packArguments) {
    static const Script script("operate");
    const Workspace::PackArguments pack = [&](Packer& out, LimitLists& lists) {
        packArguments((out << action).raw(note), lists);
    };
    co_return co_await workspace.runWithLimits(script, pack);
}

Task<std::vector<BucketReading>> bucketsOf(Workspace& workspace, Subject subject) {
    const RulesPtr rules = co_await workspace.loadRules();
    checkSubject(*rules->policy, subject);
    std::vector<Subject> subjects(1, subject);
    Inspection inspection = co_await inspect(workspace, std::move(subjects));
    co_return std::move(inspection.subjects.front().buckets);
}

/// It points into `limits`.
Scope scopeWith(const Subject& subject, const Limits& limits) {
    Scope scope{subject};
    for (const Limit& limit : limits) {
        scope.limits.push_back({&limit});
    }
    return scope;
}

/// Of two that are equally empty, the one that would stay so for longer comes first.
bool hasLessLeft(const BucketReading& one, const BucketReading& other) {
    return std::pair(one.remaining().count, -one.limit.per.length) <
           std::pair(other.remaining().count, -other.limit.per.length);
}

} // namespace

Task<Limits> resetBuckets(Workspace& workspace, Subject subject, Signature signature, std::string bucketId) {
    const std::vector<BucketReading> buckets = co_await bucketsOf(workspace, subject);
    Limits limits;
    for (const BucketReading& bucket : buckets) {
        if (!bucket.isAdaptive && bucket.limit.unit() != Unit::Concurrent &&
            (bucketId.empty() || bucket.limit.bucketId() == bucketId)) {
            limits.push_back(bucket.limit);
        }
    }
    const bool forgetsPushBack =
        subject.kind == Subject::Kind::Model && (bucketId.empty() || bucketId == adaptiveBucketId);
    if (limits.empty() && !forgetsPushBack) {
        throw BadInput("There is no limit on {} that can be refilled; 'headgatectl status' lists the limits.",
                       subject.text());
    }
    const std::string description =
        bucketId.empty() || limits.empty()
            ? "Refilled the buckets of " + subject.text()
            : fmt::format("Refilled {}: {}", subject.text(), limits.front().text());
    Workspace::PackArguments pack = [&](Packer& out, LimitLists& lists) {
        out.arrayOf(subject.key(), lists.add(scopeWith(subject, limits)), forgetsPushBack);
    };
    co_await operate(workspace, "reset", signature.packedWith(description), std::move(pack));
    co_return limits;
}

Task<Granted> grant(Workspace& workspace, Grant order, Signature signature) {
    std::vector<BucketReading> buckets = co_await bucketsOf(workspace, order.subject);
    std::erase_if(buckets, [&](const BucketReading& bucket) {
        return bucket.isAdaptive || bucket.limit.mode == Mode::Watch ||
               bucket.limit.unit() != order.amount.unit;
    });
    std::ranges::sort(buckets, hasLessLeft);
    const auto chosen = std::ranges::find_if(buckets, [&](const BucketReading& bucket) {
        return (!order.per || bucket.limit.per.length == order.per->length) &&
               (order.bucketId.empty() || bucket.limit.bucketId() == order.bucketId);
    });
    if (chosen == buckets.end() || order.amount.unit == Unit::Concurrent) {
        throw BadInput("There is no limit in {}{} on {} to add to; 'headgatectl status' lists the limits.",
                       unitWords[order.amount.unit], order.per ? " per " + order.per->text() : "",
                       order.subject.text());
    }
    if (order.amount.count == 0 || chosen->capacity.count + order.amount.count > largestBudget.nanos()) {
        throw BadInput("A grant must be more than zero, and leave a budget within {}.", largestBudget.text());
    }
    const Limits limits{chosen->limit};
    const std::string description =
        fmt::format("Granted {} to {}: {}", order.amount.text(), order.subject.text(), chosen->limit.text());
    Workspace::PackArguments pack = [&](Packer& out, LimitLists& lists) {
        out.arrayOf(order.subject.key(), lists.add(scopeWith(order.subject, limits)), order.amount.count);
    };
    const ScriptReply reply =
        co_await operate(workspace, "grant", signature.packedWith(description), std::move(pack));

    Granted granted{chosen->limit, Unpacker(reply.results).next<Instant>()};
    buckets.erase(chosen);
    if (!buckets.empty() && buckets.front().remaining().count < order.amount.count) {
        granted.stillTighter = buckets.front().limit;
    }
    co_return granted;
}

Task<std::vector<UnconfirmedCall>> listUnconfirmed(Workspace& workspace) {
    const Inspection inspection = co_await inspect(workspace, {});
    std::map<std::string, UnconfirmedCall> byId;
    for (const CallRecord& call : inspection.lapsed) {
        byId[call.id] = {call.id, call.admittedAt, call.user, call.model, call.cost};
    }
    co_await workspace.scan("unconfirmed", [&](const std::string& id, const std::string& record) {
        UnconfirmedCall call{id};
        Unpacker fields(record);
        (fields >> call.admittedAt).skip(1);
        call.user = Subject::fromKey(fields.array().next<std::string>()).name;
        (fields.skip(2) >> call.model).skip(2) >> call.held;
        if (const bool isReleased = fields.skip(3).next<bool>(); !isReleased) {
            byId[id] = std::move(call);
        }
    });
    std::vector<UnconfirmedCall> calls;
    for (auto& entry : byId) {
        calls.push_back(std::move(entry.second));
    }
    std::ranges::stable_sort(calls, {}, &UnconfirmedCall::admittedAt);
    co_return calls;
}

Task<Released> releaseHolds(Workspace& workspace, std::vector<std::string> ids, Signature signature) {
    co_await workspace.loadRules();
    Released released;
    for (std::span<const std::string> rest = ids; !rest.empty();) {
        const auto page = rest.first(std::min(rest.size(), holdsPerRun));
        const std::string description = page.size() == 1
                                            ? "Released the unconfirmed call " + page.front()
                                            : fmt::format("Released {} unconfirmed calls", page.size());
        Workspace::PackArguments pack = [&](Packer& out, LimitLists&) {
            out.arrayOf(std::vector(page.begin(), page.end()));
        };
        const ScriptReply reply =
            co_await operate(workspace, "release", signature.packedWith(description), std::move(pack));
        for (Unpacker sums(reply.results); !sums.atEnd(); ++released.calls) {
            released.money += sums.next<Money>();
        }
        rest = rest.subspan(page.size());
    }
    co_return released;
}

} // namespace headgate
