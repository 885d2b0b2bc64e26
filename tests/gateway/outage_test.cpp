#include "core/admin/audit.h"
#include "core/admin/operations.h"
#include "tests/support/check.h"
#include "tests/support/look.h"
#include "tests/support/redis_process.h"
#include "tests/support/test_gateway.h"

// Redis goes away, or comes back with less than it had.
namespace headgate::test {
namespace {

constexpr const char* keepsEveryWrite = "appendonly yes\nappendfsync always";

void allowOutage(GatewayOptions& options) {
    options.onOutage = OnOutage::Allow;
}

HttpResult postToAdmitApi(const TestGateway& rig, const std::string& key, const std::string& action,
                          const std::string& json) {
    return HttpCall(rig.endpoint(), Chat{.key = key, .path = "/headgate/v1/" + action}.wire(json)).finish();
}

std::string admitWith(const TestGateway& rig, const std::string& key) {
    const HttpResult admitted = postToAdmitApi(rig, key, "admit", R"({"model":"m","input_tokens":1000})");
    return admitted.json()["hold"].toString().toStdString();
}

int settleWith(const TestGateway& rig, const std::string& key, const std::string& hold) {
    return postToAdmitApi(
               rig, key, "settle",
               fmt::format(R"({{"hold":"{}","usage":{{"input_tokens":1000,"output_tokens":0}}}})", hold))
        .status;
}

void awaitReturn(TestGateway& rig) {
    await("the test reaches Redis", [&] { return failureOf([&] { rig.inspection(); }).empty(); });
}

} // namespace

class OutageTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void callsAreRefusedAndThoseInFlightFinishAndAreBookedLater() {
        RedisProcess server(keepsEveryWrite);
        TestGateway rig(withModels(""), server.address());
        rig.relay.pause();
        const auto inFlight = rig.begin();
        QTRY_COMPARE(rig.relay.count(), 1);
        server.kill();
        QCOMPARE(rig.send().errorCode(), "limiter_unavailable");
        QCOMPARE(get(rig.endpoint(), "/readyz").status, 503);
        rig.relay.release();
        QCOMPARE(inFlight->finish().status, 200);

        server.start();
        await("calls go again", [&] { return rig.send().status == 200; });
        awaitReturn(rig);
        QCOMPARE(rig.redis.today().requests, 2);
        QCOMPARE(rig.inFlight(), 0);
        QVERIFY(!rig.inspection().loss);
    }

    void whenAllowedCallsGoOnUnderTheLastRulesAndAreBookedOnReturn() {
        RedisProcess server(keepsEveryWrite);
        TestGateway rig(withModels("limits: [{requests: 2, per: hour}, {usd: 1, per: 2h}]\nplans: {p: "
                                   "{models: [m]}}\ndefault_plan: p"),
                        server.address());
        const Chat neverSeen{rig.redis.key("bob")};
        const Chat blocked{rig.redis.key("eve")};
        const Chat revoked{rig.redis.key("gone")};
        rig.redis.wait(block(rig.redis.workspace(), {user("eve")}, {}));
        rig.redis.wait(revokeKey(rig.redis.workspace(), keyIdOf(hashOfSecret(revoked.key))));
        allowOutage(rig.options);
        rig.gateway.emplace(rig.options);
        QCOMPARE(rig.send().status, 200);

        server.kill();
        QCOMPARE(rig.send().status + rig.send(neverSeen).status + get(rig.endpoint(), "/readyz").status, 600);
        QCOMPARE(rig.send(blocked).status, 403);
        QCOMPARE(rig.send(revoked).status, 503);
        QCOMPARE(rig.send({.model = "n"}).errorCode(), "model_not_in_plan");
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 0; });
        QCOMPARE(rig.send().status, 502);
        QCOMPARE(rig.relay.count(), 4);

        server.start();
        awaitReturn(rig);
        QTRY_COMPARE(rig.redis.today().requests, 4);
        const Totals today = rig.redis.today();
        QCOMPARE(today.spent - today.unconfirmed, usd("0.00036"));
        QCOMPARE(today.refused, 2);
        QCOMPARE(rig.redis.wait(listUnconfirmed(rig.redis.workspace())).at(0).held, today.unconfirmed);
        QCOMPARE(rig.redis.buckets({}).at(1).used.money(), today.spent);
        QCOMPARE(rig.inFlight(), 0);
        QTRY_COMPARE(rig.send().status, 429);
    }

    void aFlushIsReportedAndRecentSpendIsBookedAgain() {
        const std::string policy = withModels("limits: [{usd: 5, per: day}]");
        TestGateway rig(policy, allowOutage);
        QCOMPARE(rig.send().status + rig.send().status, 400);
        rig.redis.call("FLUSHALL");
        QCOMPARE(rig.send().status, 503);
        rig.redis.apply(policy);
        QTRY_COMPARE(rig.redis.buckets({}).front().used.money(), usd("0.00024"));
        const StatusPtr seen = look(rig.redis.address()).status;
        QVERIFY(seen->alerts.at(0).isGrave);
        CHECK_CONTAINS(seen->alerts.at(0).message, "Redis lost writes");
        CHECK_CONTAINS(rig.redis.wait(readAudit(rig.redis.workspace())).front().summary, "Redis lost writes");
    }

    void whenAllowedACallCountsInBucketsThatNoCallHasTouched() {
        RedisProcess server(keepsEveryWrite);
        TestGateway rig(withModels("limits: [{usd: 1, per: hour}]"), server.address(), allowOutage);
        server.kill();
        QCOMPARE(rig.send().status, 200);
        server.start();
        awaitReturn(rig);
        QTRY_COMPARE(rig.redis.buckets({}).front().used.money(), usd("0.00012"));
    }

    void aHoldWhoseSettlementWasLostLongAgoIsNotKeptForEver() {
        RedisProcess server;
        TestGateway rig(withModels("limits: [{concurrent: 1}]"), server.address());
        rig.redis.setTime(systemNow());
        rig.relay.pause();
        const auto inFlight = rig.begin();
        QTRY_COMPARE(rig.relay.count(), 1);
        server.call("SAVE");
        const Instant savedAt = rig.redis.time();
        rig.relay.release();
        QCOMPARE(inFlight->finish().status, 200);
        rig.redis.advance(2min);
        QCOMPARE(get(rig.endpoint(), "/readyz").status, 200);
        rig.redis.setTime(savedAt); // So that its lease does not lapse, which would free the hold too.
        server.kill();
        server.start();
        await("calls go again", [&] { return rig.send().status == 200; });
        awaitReturn(rig);
        QCOMPARE(rig.redis.wait(listUnconfirmed(rig.redis.workspace())).size(), 1U);
    }

    void aSettlementIsBookedOnceThoughRedisIsAwayOrHasLostItsAdmission() {
        RedisProcess server;
        TestGateway rig(withModels("limits: [{usd: 1, per: 2h}]"), server.address());
        const std::string key = rig.redis.key("app", true);
        const std::string saved = admitWith(rig, key);
        server.call("SAVE");
        const std::string lost = admitWith(rig, key);
        const std::string settledLater = admitWith(rig, key);
        server.kill();
        QCOMPARE(settleWith(rig, key, saved) + settleWith(rig, key, lost), 400);
        server.start();
        await("the gateway is ready", [&] { return get(rig.endpoint(), "/readyz").status == 200; });
        awaitReturn(rig);
        for (const std::string& hold : {saved, lost, settledLater, settledLater}) {
            QCOMPARE(settleWith(rig, key, hold), 200);
        }
        QCOMPARE(rig.redis.today().spent, usd("0.003"));
        QCOMPARE(rig.redis.buckets({}).front().used.money(), usd("0.003"));
        QCOMPARE(rig.inFlight(), 0);
    }

    void aStoppingGatewayUsesItsGraceToBookAndSaysIfItCannot_data() {
        QTest::addColumn<bool>("redisReturns");
        QTest::newRow("Redis returns") << true;
        QTest::newRow("Redis stays away") << false;
    }

    void aStoppingGatewayUsesItsGraceToBookAndSaysIfItCannot() {
        QFETCH(bool, redisReturns);
        RedisProcess server(keepsEveryWrite);
        TestGateway rig(withModels(""), server.address());
        Program gateway(HEADGATECTL,
                        {"serve", "--listen", "0", "--grace", redisReturns ? "50s" : "300ms", "--redis",
                         rig.redis.url().c_str(), "--relay", rig.relay.target().url.text().c_str()},
                        {{"HEADGATE_RELAY_KEY", rig.relay.target().key.c_str()}});
        const Endpoint endpoint = gateway.url().endpoint;
        rig.relay.pause();
        HttpCall inFlight(endpoint, Chat{rig.key}.wire());
        QTRY_COMPARE(rig.relay.count(), 1);
        server.kill();
        rig.relay.release();
        QCOMPARE(inFlight.finish().status, 200);
        gateway.process().terminate();
        await("it stops listening", [&] { return !failureOf([&] { get(endpoint, "/healthz"); }).empty(); });
        if (redisReturns) {
            server.start();
        }
        QCOMPARE(gateway.finish().status, redisReturns ? 0 : 1);
        if (redisReturns) {
            awaitReturn(rig);
            QCOMPARE(rig.redis.today().spent, usd("0.00012"));
        }
    }

    void settlementsOfTheAdmitApiAreBookedAgainWhetherOrNotTheirAdmissionWasLost() {
        RedisProcess server;
        TestGateway rig(withModels(""), server.address());
        const std::string key = rig.redis.key("app", true);
        const std::string saved = admitWith(rig, key);
        server.call("SAVE");
        for (const std::string& hold : {saved, admitWith(rig, key)}) {
            settleWith(rig, key, hold);
        }
        server.kill();
        server.start();
        await("the gateway is ready", [&] { return get(rig.endpoint(), "/readyz").status == 200; });
        awaitReturn(rig);
        QCOMPARE(rig.redis.today().spent, usd("0.002"));
        QCOMPARE(rig.inFlight(), 0);
    }

    void evictingAGatewaysOwnRecordsNeitherDoublesNorLosesACall() {
        TestGateway rig(withModels(""));
        rig.send();
        rig.redis.call("DEL", rig.redis.workspace().key("writers"));
        rig.relay.pause();
        const auto inFlight = rig.begin();
        QTRY_COMPARE(rig.relay.count(), 2);
        QVERIFY(!rig.inspection().loss);
        rig.redis.call("DEL", rig.redis.call("KEYS", "*:holds:*").items.at(0).text);
        rig.relay.release();
        QCOMPARE(inFlight->finish().status, 200);
        QCOMPARE(rig.redis.today().spent, usd("0.00024"));
        QCOMPARE(rig.inFlight(), 0);
        CHECK_CONTAINS(rig.inspection().loss.value_or(Loss()).what, "calls in flight");
    }

    void anEvictedRecordIsReported_data() {
        QTest::addColumn<std::string>("key");
        for (const char* key : {"totals", "subjects", "ledger:2027-03-10", "ledger:2027-03",
                                "ledger:2027-03-09", "ledger:2027-02"}) {
            QTest::newRow(key) << std::string(key);
        }
    }

    void anEvictedRecordIsReported() {
        QFETCH(std::string, key);
        TestGateway rig(withModels(""));
        for (const char* time : {"2027-02-28T12:00:00Z", "2027-03-09T12:00:00Z", "2027-03-10T12:00:00Z",
                                 "2027-03-10T12:01:00Z"}) {
            rig.redis.setTime(at(time));
            QCOMPARE(rig.send().status + get(rig.endpoint(), "/readyz").status, 400);
        }
        QVERIFY(!rig.inspection().loss);
        QCOMPARE(rig.redis.call("DEL", rig.redis.workspace().key(key)).integer, 1);
        for (int minute = 0; minute < 3; ++minute) {
            rig.redis.advance(2min);
            QCOMPARE(rig.send().status + get(rig.endpoint(), "/readyz").status, 400);
        }
        const std::optional<Loss> loss = rig.inspection().loss;
        QCOMPARE(loss.value_or(Loss()).what, "Redis has dropped usage records (" + key + ")");
        // The gateway's own heartbeat may find the loss before the time has moved on.
        QVERIFY(loss->at == at("2027-03-10T12:01:00Z") || loss->at == at("2027-03-10T12:03:00Z"));
    }

    void aWorkspaceWhoseOwnFactsWereEvictedGoesOnFromItsRemains() {
        TestGateway rig(withModels(""));
        QCOMPARE(rig.send().status + rig.send().status, 400);
        rig.redis.call("DEL", rig.redis.workspace().key("meta"));
        QCOMPARE(rig.send().status, 503);
        QCOMPARE(rig.redis.apply(withModels("")), 2);
        QCOMPARE(rig.send().status, 200);
        QCOMPARE(rig.lastCall().number, 3);
        CHECK_CONTAINS(rig.inspection().loss.value_or(Loss()).what, "a part of the workspace");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::OutageTest)
#include "outage_test.moc"
