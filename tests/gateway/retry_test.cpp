#include "tests/support/check.h"
#include "tests/support/test_gateway.h"

// What the gateway does when the relay fails or pushes back.
namespace headgate::test {
namespace {

Chat patient(const std::string& model = "m") {
    Chat chat = waiting("Hello");
    chat.model = model;
    return chat;
}

/// Fails the first so many calls to the model "m".
void fail(TestRelay& relay, int status, int times = 1000,
          const std::map<std::string, std::string>& headers = {}, std::string_view code = {}) {
    relay.adjust([=](RelayAnswer& answer, const ApiRequest& request) mutable {
        if (request.model == "m" && times-- > 0) {
            answer.status = status;
            answer.errorCode = code;
            for (const auto& [name, value] : headers) {
                answer.headers.add(name, value);
            }
        }
    });
}

SubjectReading modelM(TestGateway& rig) {
    return rig.redis.reading({Subject::Kind::Model, "m"});
}

} // namespace

class RetryTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aCallIsTriedAgainAndCountsOnceForItsCaller() {
        TestGateway rig("models: {m: {price: {input: 1, output: 2}, limits: [{requests: 9, per: hour}]}}\n"
                        "limits: [{requests: 1, per: hour}, {requests: 1, per: day}, {usd: 1, per: day}]");
        fail(rig.relay, 500, 2);
        const HttpResult result = rig.send(patient());
        QCOMPARE(result.status, 200);
        QCOMPARE(result.header("x-headgate-tries"), "3");
        QCOMPARE(joined(rig.lastCall().story.setbacks), "m: 500, m: 500");
        QVERIFY((rig.redis.today() ==
                 Totals{.requests = 1, .input = 100, .output = 10, .spent = usd("0.00012")}));
        QCOMPARE(rig.redis.buckets({}).at(0).used.count, 1);
        QCOMPARE(modelM(rig).buckets.at(0).used.count, 3);
        QCOMPARE(rig.lastCall().number, 1);
    }

    void triesEndAtFiveWithTheRelaysOwnError() {
        TestGateway rig(withModels("limits: [{usd: 1, per: day}]"));
        fail(rig.relay, 502);
        QCOMPARE(rig.send(patient()).errorCode(), "simulated_failure");
        QCOMPARE(rig.relay.count(), 5);
        QVERIFY((rig.redis.today() == Totals{.requests = 1, .failed = 1}));
        QCOMPARE(rig.redis.reading({}).held, Money());
    }

    void whatMayHaveBeenBilledOrWouldFailAgainIsNotRetried() {
        TestGateway rig(withModels(""));
        const auto tries = [&] {
            const int before = rig.relay.count();
            rig.send(patient());
            return rig.relay.count() - before;
        };
        for (const int status : {400, 401, 403, 404, 422, 504}) {
            fail(rig.relay, status);
            QCOMPARE(tries(), 1);
        }
        fail(rig.relay, 500, 9, {{"x-should-retry", "false"}});
        QCOMPARE(tries(), 1);
        fail(rig.relay, 500, 9, {{"retry-after", "31"}});
        QCOMPARE(tries(), 1);
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 0; });
        QCOMPARE(tries(), 1);
        QVERIFY(modelM(rig).buckets.empty()); // Nor has any of these slowed the model.
    }

    void aRetryWaitsForAsLongAsTheRelayAsks() {
        TestGateway rig(withModels(""));
        fail(rig.relay, 429, 1, {{"retry-after-ms", "150"}});
        const HttpResult result = rig.send(patient());
        QCOMPARE(result.status, 200);
        QVERIFY(std::stoi(result.header("x-headgate-wait-ms")) >= 150);
    }

    void aFailingModelsCallMovesDownItsTierAndIsPricedAfresh_data() {
        QTest::addColumn<int>("status");
        QTest::addColumn<QByteArray>("code");
        QTest::newRow("overloaded") << 529 << QByteArray();
        QTest::newRow("broken") << 500 << QByteArray();
        QTest::newRow("too small") << 400 << QByteArray("context_length_exceeded");
    }

    void aFailingModelsCallMovesDownItsTierAndIsPricedAfresh() {
        QFETCH(const int, status);
        QFETCH(const QByteArray, code);
        TestGateway rig(withModels("tiers: {t: [m, n]}\nlimits: [{usd: 1, per: day}]"));
        fail(rig.relay, status, 9, {}, code.constData());
        const HttpResult result = rig.send({.model = "t"});
        QCOMPARE(result.header("x-headgate-model"), "n");
        QCOMPARE(result.header("x-headgate-cost-usd"), "0.0012");
        QCOMPARE(rig.lastCall().held, usd("0.00093"));
        QCOMPARE(rig.redis.usage({Dimension::Model}).size(), 1U);
    }

    void aRetryObeysWhatChangedDuringTheFirstTry() {
        const std::vector<std::function<void(TestGateway&)>> changes{
            [](TestGateway& rig) { rig.redis.wait(block(rig.redis.workspace(), {user("alice")}, {})); },
            [](TestGateway& rig) {
                rig.redis.wait(revokeKey(rig.redis.workspace(), keyIdOf(hashOfSecret(rig.key))));
            },
            [](TestGateway& rig) { rig.redis.apply("models: {other: {price: {input: 1, output: 1}}}"); }};
        for (const auto& change : changes) {
            TestGateway rig(withModels("tiers: {t: [m, n]}"));
            rig.relay.adjust(
                [](RelayAnswer& answer, const ApiRequest&) { answer = {.status = 500, .pausesAfter = 0}; });
            const auto call = rig.begin(patient("t"));
            QTRY_COMPARE(rig.relay.count(), 1);
            change(rig);
            rig.relay.release();
            QCOMPARE(call->finish().status, 500);
            QCOMPARE(rig.relay.count(), 1);
        }
    }

    void aTierPassesOverModelsThatAreTooDearTooSmallOrOutOfReach() {
        const TestGateway rig(
            "models:\n  dear: {price: {input: 9000, output: 9000}}\n"
            "  small: {price: {input: 1, output: 1}, max_input: 50}\n"
            "  away: {price: {input: 1, output: 1}, relay: away}\n  m: {price: {input: 1, output: 1}}\n"
            "tiers: {t: [dear, small, away, m]}\nlimits: [{usd: 0.5, per: day}]",
            [](GatewayOptions& options) { options.relays["away"].url.endpoint = unusedEndpoint(); });
        QCOMPARE(rig.send({.model = "t"}).header("x-headgate-model"), "small");
        QCOMPARE(rig.send({.model = "t", .prompt = std::string(1000, 'x')}).header("x-headgate-model"), "m");
    }

    void theRelaysSpentQuotaIsNotRetriedAndIsRememberedUntilACallSucceeds() {
        TestGateway rig(withModels("tiers: {t: [m, n]}"));
        fail(rig.relay, 429, 1, {}, "insufficient_quota");
        const HttpResult result = rig.send(patient("t"));
        QCOMPARE(result.errorCode(), "insufficient_quota");
        QCOMPARE(result.header("x-should-retry"), "false");
        QCOMPARE(rig.relay.count(), 1);
        QVERIFY(modelM(rig).adaptation.quotaSpentAt);
        QCOMPARE(rig.send().status, 200);
        QVERIFY(!modelM(rig).adaptation.quotaSpentAt);
    }

    void pushBackPausesTheModelOnEveryGateway_data() {
        QTest::addColumn<int>("status");
        for (const int status : {429, 503, 529}) {
            QTest::addRow("%d", status) << status;
        }
    }

    void pushBackPausesTheModelOnEveryGateway() {
        QFETCH(const int, status);
        TestGateway rig(withModels(""));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        const Gateway other(rig.options);
        fail(rig.relay, status, 1, {{"retry-after", "7"}});
        QCOMPARE(rig.send().status, status);
        rig.redis.advance(2s);
        const HttpResult refused = rig.beginAt(other)->finish();
        QCOMPARE(refused.status, 429);
        QCOMPARE(refused.header("retry-after"), "5");
        QCOMPARE(refused.header("x-headgate-limit"), "model m: what its relay will take");
        QCOMPARE(rig.relay.count(), 1);
        QCOMPARE(modelM(rig).adaptation.pushedBackWith, status);
        QCOMPARE(rig.send({.model = "n"}).status, 200);
        rig.redis.advance(5s);
        QCOMPARE(rig.beginAt(other)->finish().status, 200);
    }

    void theRelaysRateHeadersSlowCallsBeforeItHasToRefuseOne() {
        TestGateway rig(withModels(""));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        const auto report = [&](const char* remaining) {
            fail(rig.relay, 200, 1,
                 {{"x-ratelimit-limit-requests", "60"},
                  {"x-ratelimit-remaining-requests", remaining},
                  {"x-ratelimit-reset-requests", "1m0s"}});
            return rig.send();
        };
        QCOMPARE(report("30").header("x-ratelimit-limit-requests"),
                 ""); // The account's are not the caller's.
        QVERIFY(modelM(rig).buckets.empty());
        QCOMPARE(report("0").status, 200);
        QCOMPARE(rig.send().header("retry-after"), "1");
        QVERIFY(modelM(rig).adaptation.followsHeaders);
        rig.redis.advance(10s);
        QVERIFY(modelM(rig).buckets.empty());
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::RetryTest)
#include "retry_test.moc"
