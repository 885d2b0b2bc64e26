#include "core/admin/operations.h"

#include "core/limiter/openings.h"
#include "core/store/linker.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t holdsPerRun = 200;

/// `scope` has the limits whose buckets the order is for, if any.
Task<ScriptReply> operate(Workspace& workspace, OperateOrder order, std::optional<Scope> scope = {}) {
    static const Script script = linkScript("operate");
    const Workspace::MakeOrder makeOrder = [&](LimitLists& lists) {
        if (scope) {
            order.subject = workspace.rules()->lineage.keyOf(scope->subject);
            order.list = lists.add(*scope);
        }
        return ScriptOrder{pack(order)};
    };
    co_return co_await runOpening(workspace, script, makeOrder);
}

Task<std::vector<BucketReading>> bucketsOf(Workspace& workspace, Subject subject) {
    const RulesPtr rules = co_await workspace.loadRules();
    checkSubject(*rules->policy, subject);
    std::vector<Subject> subjects(1, subject);
    Inspection inspection = co_await inspect(workspace, std::move(subjects));
    co_return std::move(inspection.subjects.front().buckets);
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
    const bool isPointless = limits.empty() && !forgetsPushBack;
    if (isPointless && !std::ranges::contains(co_await findDamagedSubjects(workspace), subject)) {
        throw BadInput("There is no limit on {} that can be refilled; 'headgatectl status' lists the limits.",
                       subject.text());
    }
    const std::string description =
        bucketId.empty() || limits.empty()
            ? "Refilled the buckets of " + subject.text()
            : fmt::format("Refilled {}: {}", subject.text(), limits.front().text());
    co_await operate(workspace,
                     {.operation = Operation::Reset,
                      .note = signature.noting(description),
                      .forgetsPushBack = forgetsPushBack},
                     scopeWith(subject, limits));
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
    const ScriptReply reply = co_await operate(
        workspace,
        {.operation = Operation::Grant, .note = signature.noting(description), .amount = order.amount.count},
        scopeWith(order.subject, limits));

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
        byId[call.id] = {call.id, call.admittedAt, call.subject(), call.model, call.cost};
    }
    co_await workspace.scan("unconfirmed", [&](const std::string& id, const std::string& record) {
        const Lineage& lineage = inspection.rules->lineage;
        if (const auto [hold, bill, bookedAt] = unpack<UnconfirmedRecord>(record);
            bill.outcome != Outcome::Released) {
            byId[id] = {id, hold.admittedAt, lineage.subjectOf(hold.records.at(0)),
                        lineage.nameOf(Subject::Kind::Model, hold.model), bill.usd};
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
        const ScriptReply reply = co_await operate(workspace, {.operation = Operation::Release,
                                                               .note = signature.noting(description),
                                                               .callIds = {page.begin(), page.end()}});
        for (Unpacker sums(reply.results); !sums.atEnd(); ++released.calls) {
            released.money += sums.next<Money>();
        }
        rest = rest.subspan(page.size());
    }
    co_return released;
}

} // namespace headgate
