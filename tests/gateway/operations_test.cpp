#include "core/admin/operations.h"
#include "tests/support/check.h"
#include "tests/support/test_gateway.h"

#include <QJsonArray>

// Reset, grant, block, and the release of unconfirmed spend.
namespace headgate::test {
namespace {

const Signature byTest{"tester", "a reason"};

int passes(const TestGateway& rig, int tries) {
    int passed = 0;
    for (; tries > 0; --tries) {
        passed += rig.send().status == 200 ? 1 : 0;
    }
    return passed;
}

void addAlgorithms() {
    QTest::addColumn<QString>("limit");
    QTest::newRow("calendar") << "per: day";
    QTest::newRow("sliding window") << "per: 24h";
    QTest::newRow("fixed window") << "per: 24h, algorithm: fixed_window";
    QTest::newRow("token bucket") << "per: 24h, algorithm: token_bucket";
}

} // namespace

class OperationsTest : public QObject {
    Q_OBJECT

    static void block(TestGateway& rig, const BlockOrder& order) {
        rig.redis.wait(headgate::block(rig.redis.workspace(), order, byTest));
    }

private Q_SLOTS:
    void aResetRefillsTheBucketAndLeavesTheLedger_data() { addAlgorithms(); }

    void aResetRefillsTheBucketAndLeavesTheLedger() {
        QFETCH(const QString, limit);
        TestGateway rig(withModels("users: {alice: {limits: [{requests: 3, " + limit.toStdString() + "}]}}"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        QCOMPARE(passes(rig, 5), 3);
        rig.redis.wait(resetBuckets(rig.redis.workspace(), user("alice"), byTest));
        QCOMPARE(passes(rig, 5), 3);
        QCOMPARE(rig.redis.today().requests, 6);
        rig.redis.advance(25h);
        QCOMPARE(passes(rig, 5), 3);
    }

    void aGrantIsForThisPeriodOnlyAndLeavesNoDebt_data() { addAlgorithms(); }

    void aGrantIsForThisPeriodOnlyAndLeavesNoDebt() {
        QFETCH(const QString, limit);
        TestGateway rig(withModels("users: {alice: {limits: [{requests: 3, " + limit.toStdString() + "}]}}"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        const auto give = [&](std::int64_t count) {
            rig.redis.wait(grant(rig.redis.workspace(), {user("alice"), {Unit::Requests, count}}, byTest));
        };
        QCOMPARE(passes(rig, 4), 3);
        give(2);
        give(3);
        QCOMPARE(passes(rig, 7), 5);
        give(4);
        rig.redis.advance(25h);
        QCOMPARE(passes(rig, 7), 3);
    }

    void aGrantGoesToTheTightestBudgetAndCanPayForWhatNeverFitted() {
        TestGateway rig(withModels("users: {alice: {limits: [{usd: 0.5, per: month}, {usd: 0, per: day}]}}"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        const auto give = [&](const char* amount, std::optional<Period> per = {}) {
            return rig.redis.wait(grant(rig.redis.workspace(),
                                        {user("alice"), Quantity::parse(Unit::Usd, amount), per}, byTest));
        };
        const Granted first = give("1");
        QCOMPARE(first.limit.text(), "$0 per day");
        QCOMPARE(first.endsAt, at("2027-03-11T00:00:00Z"));
        QCOMPARE(first.stillTighter->text(), "$0.50 per month");
        const Chat dear{.fields = R"("max_tokens":400000,"thinking":{"budget_tokens":399000})"};
        QCOMPARE(rig.send(dear).errorCode(), "budget_too_small");
        give("1", Period::parse("month"));
        QCOMPARE(rig.send(dear).status, 200);
        CHECK_CONTAINS(failureOf<BadInput>([&] { give("1", Period::parse("hour")); }),
                       "no limit in usd per hour on user alice");
        CHECK_CONTAINS(failureOf<BadInput>([&] { give("9M"); }), "within $9,000,000");
    }

    void aBlockBindsTheNextCallUntilItEndsOrIsLifted() {
        TestGateway rig(withModels("teams: {t: {}}\nusers: {alice: {team: t}}\ntiers: {both: [m, n]}"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        const std::string bob = rig.redis.key("bob");
        QCOMPARE(rig.send().status, 200);
        block(rig, {{Subject::Kind::Team, "t"}, 1h});
        CHECK_CONTAINS(rig.send().errorMessage(), "blocked the calls of team t until 2027-03-10T13:00:00Z");
        QCOMPARE((QList{rig.send().status, rig.send({.key = bob}).status}), (QList{403, 200}));
        rig.redis.advance(1h);
        QCOMPARE(rig.send().status, 200);

        const Subject model{Subject::Kind::Model, "m"};
        block(rig, {model});
        QCOMPARE(rig.send().errorCode(), "blocked");
        QCOMPARE(rig.send({.model = "both"}).header("x-headgate-model"), "n");
        rig.redis.wait(unblock(rig.redis.workspace(), model, byTest));
        QCOMPARE(rig.send().status, 200);
        CHECK_CONTAINS(
            failureOf<BadInput>([&] { rig.redis.wait(unblock(rig.redis.workspace(), model, byTest)); }),
            "no block on model m");
        CHECK_CONTAINS(failureOf<BadInput>([&] { block(rig, {{Subject::Kind::Team, "tt"}}); }),
                       "did you mean 't'?");
    }

    void aBlockRefusesWaitingCallsAndCutsStreamsOnlyIfAskedTo() {
        TestGateway rig(withModels("limits: [{concurrent: 1}]"));
        rig.relay.pause(2);
        const auto stream = rig.begin({.fields = R"("stream":true)"});
        stream->readUntil("data:", 2);
        const auto first = rig.begin(waiting("first"));
        const auto second = rig.begin(waiting("second"));
        QTRY_COMPARE(rig.waiting(), 2);
        block(rig, {user("alice")});
        QCOMPARE((QList{second->finish().status, first->finish().status}), (QList{403, 403}));
        QCOMPARE(rig.inFlight(), 1);

        block(rig, {.subject = user("alice"), .cutsStreams = true});
        CHECK_CONTAINS(stream->finish().body, R"("code":"blocked")");
        QCOMPARE(rig.lastCall().outcome, Outcome::Estimated);
        QCOMPARE(rig.inFlight(), 0);
    }

    void unconfirmedSpendIsListedAndReleased() {
        TestGateway rig(withModels("limits: [{usd: 1, per: day}, {usd: 1, per: hour}]"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 0; });
        const std::string id = rig.send().header("x-headgate-call-id");
        rig.send();
        const std::vector<UnconfirmedCall> listed = rig.redis.wait(listUnconfirmed(rig.redis.workspace()));
        QCOMPARE(listed.size(), 2U);
        QCOMPARE(listed.at(0).id + listed.at(0).user.name + listed.at(0).model + listed.at(0).held.text(),
                 id + "alicem$0.000023");

        const auto release = [&] {
            return rig.redis.wait(releaseHolds(rig.redis.workspace(), {id, "unknown"}, byTest)).money;
        };
        QCOMPARE(release(), usd("0.000023"));
        QCOMPARE(release(), Money());
        QCOMPARE(rig.redis.wait(listUnconfirmed(rig.redis.workspace())).size(), 1U);
        QCOMPARE(rig.redis.today().requests, 2);
        QCOMPARE(rig.redis.today().unconfirmed, usd("0.000023"));
        for (const BucketReading& bucket : rig.redis.buckets({})) {
            QCOMPARE(bucket.used.money(), usd("0.000023"));
        }
    }

    void spendThatAResetHasForgivenIsNotGivenBackAgain() {
        TestGateway rig(withModels("limits: [{usd: 1, per: day}, {usd: 1, per: hour, burst: 1}]"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 0; });
        const std::string id = rig.send({.prompt = std::string(800'000, 'a')}).header("x-headgate-call-id");
        rig.redis.wait(resetBuckets(rig.redis.workspace(), {}, byTest));
        rig.relay.adjust({});
        QCOMPARE(rig.send().status, 200);
        QCOMPARE(rig.redis.wait(releaseHolds(rig.redis.workspace(), {id}, byTest)).calls, 1);
        for (const BucketReading& bucket : rig.redis.buckets({})) {
            QCOMPARE(bucket.used.money(), usd("0.00012"));
        }
    }

    void aCallerSeesItsOwnBucketsAndNoOthers() {
        TestGateway rig(
            withModels("limits: [{usd: 9, per: day}]\nplans: {pro: {limits: [{requests: 7, per: day}]}}\n"
                       "users: {alice: {limits: [{usd: 1, per: day}]}}"));
        QCOMPARE(rig.send().status, 200);
        const QJsonDocument own = get(rig.endpoint(), "/headgate/v1/limits", rig.key).json();
        QCOMPARE(own.array().size(), 1);
        QCOMPARE(own[0]["remaining"].toString(), "0.99988");
        const QJsonDocument endUsers = get(rig.endpoint(), "/headgate/v1/limits", rig.redis.key("app", true),
                                           "x-headgate-user: new\r\nx-headgate-plan: pro\r\n")
                                           .json();
        QCOMPARE(endUsers[0]["remaining"].toInt(), 7);
        QCOMPARE(get(rig.endpoint(), "/headgate/v1/limits").status, 401);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::OperationsTest)
#include "operations_test.moc"
