#include "tests/support/check.h"
#include "tests/support/test_gateway.h"

#include <QRegularExpression>

// Calls that wait, on one gateway and across several.
namespace headgate::test {
namespace {

using Calls = std::vector<std::unique_ptr<HttpCall>>;

constexpr const char* anyPriority = "default_plan: p\nplans: {p: {max_priority: critical}}\n";

Chat from(const std::string& key, const std::string& prompt, const std::string& priority = "normal") {
    Chat chat = waiting(prompt, priority);
    chat.key = key;
    return chat;
}

bool allPass(const Calls& calls) {
    return std::ranges::all_of(calls, [](const auto& call) { return call->finish().status == 200; });
}

/// Returns once the call is seen to wait.
std::unique_ptr<HttpCall> enqueue(TestGateway& rig, const Gateway& gateway, const Chat& chat) {
    const std::int64_t before = rig.waiting();
    auto call = rig.beginAt(gateway, chat);
    if (!QTest::qWaitFor([&] { return rig.waiting() == before + 1; }, 20'000)) {
        throw Error("The call '{}' did not wait.", chat.prompt.substr(0, 20));
    }
    return call;
}

std::unique_ptr<HttpCall> occupy(TestGateway& rig, Chat chat = {}) {
    rig.relay.adjust([](RelayAnswer& answer, const ApiRequest& request) {
        answer.pausesAfter = request.prompt == "busy" ? std::optional(0) : std::nullopt;
    });
    chat.prompt = "busy";
    const int before = rig.relay.count();
    auto call = rig.begin(chat);
    if (!QTest::qWaitFor([&] { return rig.relay.count() > before; }, 20'000)) {
        throw Error("The first call did not reach the relay.");
    }
    return call;
}

int scriptRuns(TestRedis& redis) {
    const QString statistics = redis.call("INFO", "commandstats").text.c_str();
    return QRegularExpression("cmdstat_evalsha:calls=(\\d+)").match(statistics).captured(1).toInt();
}

} // namespace

class QueueTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aCallWaitsForItsTurn() {
        TestGateway rig(withModels("limits: [{requests: 1, per: 5s, algorithm: leaky_bucket}]"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        QCOMPARE(rig.send().status, 200);
        const auto call = rig.begin(waiting("second"));
        QTRY_COMPARE(rig.waiting(), 1);
        rig.redis.advance(5s);
        const HttpResult result = call->finish();
        QCOMPARE(result.status, 200);
        QVERIFY(std::stoi(result.header("x-headgate-wait-ms")) > 0);
        QCOMPARE(rig.lastCall().story.limit, "everyone: 1 request per 5s");
        QCOMPARE(rig.redis.today().refused, 0);
    }

    void aWaitingTierCallTakesWhicheverModelComesFree() {
        TestGateway rig(
            "models:\n  m: {price: {input: 1, output: 1}, limits: [{concurrent: 1}]}\n"
            "  n: {price: {input: 1, output: 1}, limits: [{requests: 0, per: day}]}\ntiers: {t: [m, n]}");
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest& request) {
            answer.pausesAfter = request.model == "m" ? std::optional(0) : std::nullopt;
        });
        const auto running = rig.begin();
        QTRY_COMPARE(rig.relay.count(), 1);
        const auto named = rig.begin(waiting("named"));
        QTRY_COMPARE(rig.waiting(), 1);
        Chat flexible = waiting("tier");
        flexible.model = "t";
        const auto tier = rig.begin(flexible);
        QTRY_COMPARE(rig.waiting(), 2);
        rig.redis.apply("models:\n  m: {price: {input: 1, output: 1}, limits: [{concurrent: 1}]}\n"
                        "  n: {price: {input: 1, output: 1}}\ntiers: {t: [m, n]}");
        QTRY_COMPARE(rig.relay.count(), 2);
        QCOMPARE(tier->finish().header("x-headgate-model"), "n");
    }

    void theMoreUrgentGoFirstWhereverTheyWaitAndThoseWhoLeftNever() {
        TestGateway rig(withModels(std::string(anyPriority) + "limits: [{concurrent: 1}]"));
        const Gateway other(rig.options);
        Calls calls;
        calls.push_back(occupy(rig));
        calls.push_back(enqueue(rig, *rig.gateway, waiting("A", "batch")));
        calls.push_back(enqueue(rig, *rig.gateway, waiting("N1")));
        calls.push_back(enqueue(rig, other, waiting("B1", "critical")));
        auto impatient = enqueue(rig, *rig.gateway, waiting("C", "critical"));
        calls.push_back(enqueue(rig, other, waiting("B2", "1")));
        QCOMPARE(rig.redis.buckets({}).front().waiting, 5);
        impatient.reset();
        QTRY_COMPARE(rig.waiting(), 4);
        rig.relay.release();
        QVERIFY(allPass(calls));
        QCOMPARE(rig.relay.prompts(), "busy, B1, B2, N1, A");
        QTRY_COMPARE(rig.redis.buckets({}).front().waiting, 0);
        QCOMPARE(rig.waiting(), 0);
    }

    void usersTakeTurnsWithinAPriority() {
        TestGateway rig(withModels("limits: [{concurrent: 1}]"));
        const Gateway other(rig.options);
        Calls calls;
        calls.push_back(occupy(rig));
        for (const char* prompt : {"a1", "a2", "a3", "a4"}) {
            calls.push_back(enqueue(rig, *rig.gateway, waiting(prompt)));
        }
        const std::string bob = rig.redis.key("bob");
        calls.push_back(enqueue(rig, *rig.gateway, from(bob, "b1")));
        calls.push_back(enqueue(rig, *rig.gateway, from(bob, "b2")));
        calls.push_back(enqueue(rig, other, from(rig.redis.key("cy"), "c1")));
        rig.relay.release();
        QVERIFY(allPass(calls));
        QCOMPARE(rig.relay.prompts(), "busy, a1, b1, c1, a2, b2, a3, a4");
    }

    void callsToATierAndToItsModelDoNotWaitForEachOther() {
        TestGateway rig(
            "models:\n  m: {price: {input: 1, output: 1}, limits: [{concurrent: 1}]}\n"
            "  n: {price: {input: 1, output: 1}, limits: [{requests: 0, per: day}]}\ntiers: {t: [m, n]}");
        const std::string bob = rig.redis.key("bob");
        Calls calls;
        calls.push_back(occupy(rig));
        for (const auto& [key, model] :
             {std::pair(rig.key, "t"), {rig.key, "t"}, {bob, "m"}, {bob, "m"}, {rig.key, "m"}, {bob, "t"}}) {
            Chat chat = from(key, "next");
            chat.model = model;
            calls.push_back(enqueue(rig, *rig.gateway, chat));
        }
        rig.relay.release();
        QVERIFY(allPass(calls));
        QVERIFY(rig.lastCall().story.waited < 10s); // It did not leave only because its patience had ended.
    }

    void anUrgentCallKeepsItsClaimOnEveryBucketThatCouldLetItGo_data() {
        QTest::addColumn<QString>("model");
        QTest::addColumn<QString>("team");
        QTest::newRow("another model of its tier") << "t"
                                                   << "";
        QTest::newRow("a limit that it has waited for") << "m"
                                                        << "{concurrent: 1}";
    }

    void anUrgentCallKeepsItsClaimOnEveryBucketThatCouldLetItGo() {
        QFETCH(const QString, model);
        QFETCH(const QString, team);
        TestGateway rig("models:\n  m: {price: {input: 1, output: 1}, limits: [{concurrent: 1}]}\n"
                        "  n: {price: {input: 1, output: 1}, limits: [{concurrent: 1}]}\ntiers: {t: [m, n]}\n"
                        "users: {alice: {team: a}, bob: {team: a}}\nteams: {a: {limits: [" +
                        team.toStdString() + "]}}\n" + anyPriority);
        const std::string bob = rig.redis.key("bob");
        const auto onM = occupy(rig, {.key = rig.redis.key("outsider")});
        auto onN = occupy(rig, {.key = bob, .model = "n", .fields = R"("stream":true)"});
        Chat chat = waiting("urgent", "critical");
        chat.model = model.toStdString();
        const auto urgent = enqueue(rig, *rig.gateway, chat);
        chat = from(bob, "batch", "batch");
        chat.model = "n";
        const auto batch = enqueue(rig, *rig.gateway, chat);
        onN.reset();
        QTRY_VERIFY(rig.relay.count() > 2 || rig.redis.buckets({Subject::Kind::Model, "m"}).front().waiting ==
                                                 (model == "m" ? 1 : -1));
        rig.relay.release();
        QCOMPARE((QList{urgent->finish().status, batch->finish().status}), (QList{200, 200}));
        QCOMPARE(rig.relay.prompts(), "busy, busy, urgent, batch");
    }

    void aCallStuckOnItsOwnUsersLimitHoldsUpNobodyElse() {
        TestGateway rig(
            withModels(std::string(anyPriority) +
                       "limits: [{requests: 2, per: 5s}]\nusers: {alice: {limits: [{concurrent: 1}]}}"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        const std::string bob = rig.redis.key("bob");
        const auto busy = occupy(rig);
        QCOMPARE(rig.send({.key = bob}).status, 200);
        const auto stuck = enqueue(rig, *rig.gateway, waiting("stuck", "critical"));
        QCOMPARE(rig.redis.buckets({}).front().waiting, 0);
        rig.redis.advance(6s);
        QCOMPARE((QList{rig.send({.key = bob}).status, rig.send({.key = bob}).status}), (QList{200, 200}));
    }

    void smallCallsDoNotStarveALargeOne() {
        TestGateway rig(withModels("limits: [{tokens: 1000, per: 2s, burst: 1000}]"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        const Gateway other(rig.options);
        const Chat small{rig.redis.key("bob")};
        for (int call = 0; call < 5; ++call) {
            QCOMPARE(rig.send(small).status, 200);
        }
        const auto large = enqueue(rig, *rig.gateway, waiting(std::string(3950, 'x')));
        CHECK_CONTAINS(rig.send(small).errorMessage(), "Other calls are ahead in the queue");
        CHECK_CONTAINS(rig.beginAt(other, small)->finish().errorMessage(),
                       "Other calls are ahead in the queue");
        rig.redis.advance(1200ms);
        QCOMPARE(large->finish().status, 200);
    }

    void aWaitThatTheQueueMakesTooLongIsRefusedAtOnce() {
        TestGateway rig(withModels("limits: [{requests: 1, per: 3s, algorithm: leaky_bucket}]"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        QCOMPARE(rig.send().status, 200);
        Calls calls;
        for (int call = 0; call < 3; ++call) {
            calls.push_back(enqueue(rig, *rig.gateway, waiting("early")));
        }
        const HttpResult refused = rig.send(waiting("fourth"));
        QCOMPARE(refused.header("retry-after"), "12");
        QCOMPARE(refused.header("x-headgate-wait-ms"), "0");
        calls.push_back(enqueue(rig, *rig.gateway, from(rig.redis.key("bob"), "second in turn")));
    }

    void waitingCallsAreCheckedAgainBeforeTheyLeave() {
        TestGateway rig(withModels("limits: [{concurrent: 1}, {usd: 0.0002, per: day}]"));
        const auto busy = occupy(rig);
        const auto first = enqueue(rig, *rig.gateway, waiting("first"));
        const auto second = enqueue(rig, *rig.gateway, waiting("second"));
        rig.relay.release();
        QCOMPARE(first->finish().errorCode(), "budget_too_small");
        QCOMPARE(second->finish().errorCode(), "budget_too_small");
        QCOMPARE(rig.relay.prompts(), "busy");
    }

    void waitingCostsRedisNothingForEachCall() {
        TestGateway rig(withModels("default_plan: p\nplans: {p: {limits: [{concurrent: 1}]}}"));
        const Gateway other(rig.options);
        const std::string key = rig.redis.key("app", true);
        Calls calls;
        for (int number = 0; number < 40; ++number) {
            Chat chat = from(key, "next");
            chat.headers["x-headgate-user"] = std::to_string(number);
            calls.push_back(occupy(rig, chat));
            calls.push_back(enqueue(rig, other, chat));
        }
        // The heartbeat goes on, and is this test's clock.
        const auto beat = [&] {
            return unpack<HousekeeperLease>(
                       rig.redis.call("HGET", rig.redis.workspace().key("meta"), "housekeeper").text)
                .sweptAt;
        };
        const int before = scriptRuns(rig.redis);
        for (int second = 0; second < 2; ++second) {
            const Instant last = beat();
            QTRY_VERIFY(beat() != last);
        }
        QVERIFY(scriptRuns(rig.redis) - before < 20);
        rig.relay.release();
        QVERIFY(allPass(calls));
    }

    void aTestCallsPlaceIsReported() {
        TestGateway rig(withModels(std::string(anyPriority) + "limits: [{concurrent: 1}]"));
        const Gateway other(rig.options);
        const auto busy = occupy(rig);
        const auto urgent = enqueue(rig, other, waiting("urgent", "critical"));
        const auto earlier = enqueue(rig, *rig.gateway, waiting("earlier"));
        Chat tagged = waiting("mine");
        tagged.headers["x-headgate-test"] = "tag";
        const auto mine = enqueue(rig, *rig.gateway, tagged);
        const WriterReport load = rig.inspection().load;
        QCOMPARE(load.tickets.size(), 1U);
        QCOMPARE(
            fmt::format("{} {} {}", load.tickets[0].tag, load.tickets[0].callsAhead, load.tickets[0].limit),
            "tag 2 everyone: 1 concurrent call");
        QVERIFY(load.waitingSince);
    }

    void whileSpendRunsAheadOfItsPaceBatchCallsWaitAndTiersGoCheap() {
        TestGateway rig(withModels("limits: [{usd: 0.01, per: day, pace: true}]\ntiers: {t: [n, m]}"));
        rig.redis.setTime(at("2027-03-10T00:00:00Z"));
        const Chat batch{.headers = {{"x-priority", "batch"}}};
        QCOMPARE(rig.send(batch).status, 200);
        QCOMPARE(rig.send({.model = "t"}).header("x-headgate-model"), "n"); // Now 13.2% is spent.
        QCOMPARE(rig.send({.model = "t"}).header("x-headgate-model"), "m");
        const HttpResult held = rig.send(batch);
        CHECK_CONTAINS(held.errorMessage(), "ahead of a budget's pace");
        QCOMPARE(held.header("retry-after"), "3802"); // 4.4% of a day.
        rig.redis.advance(3802s);
        QCOMPARE(rig.send({.model = "t"}).header("x-headgate-model"), "n");
        rig.redis.advance(3h);
        QCOMPARE(rig.send(batch).status, 200);
    }

    void aBatchBacklogLeavesASlidingWindowEvenlyAndSoLeavesRoom() {
        TestGateway rig(withModels("limits: [{requests: 2, per: 4s}]"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        rig.send();
        rig.send();
        Calls backlog;
        backlog.push_back(enqueue(rig, *rig.gateway, waiting("first", "batch")));
        backlog.push_back(enqueue(rig, *rig.gateway, waiting("second", "batch")));
        rig.redis.advance(5s);
        QCOMPARE(backlog.front()->finish().status, 200);
        QCOMPARE(rig.send({.prompt = "urgent"}).status, 200);
        rig.redis.advance(5s);
        QCOMPARE(backlog.back()->finish().status, 200);
        QCOMPARE(rig.relay.prompts(), "Hello, Hello, first, urgent, second");
    }

    void aScheduleLetsAWaitingCallGoWhenItTurns() {
        TestGateway rig(
            withModels("limits: [{concurrent: 5, schedule: [{from: '08:00', to: '19:00', amount: 1}]}]"));
        rig.redis.setTime(at("2027-03-10T18:59:58Z"));
        const auto busy = occupy(rig);
        const auto next = enqueue(rig, *rig.gateway, waiting("next"));
        rig.redis.advance(2s);
        QCOMPARE(next->finish().status, 200);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::QueueTest)
#include "queue_test.moc"
