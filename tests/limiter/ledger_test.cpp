#include "core/limiter/survey.h"
#include "tests/support/check.h"
#include "tests/support/flaky_link.h"
#include "tests/support/test_limiter.h"

// Every call is booked once, whatever happens on the way, and nothing grows without bound.
namespace headgate::test {
namespace {

std::string summary(const std::vector<UsageRow>& rows) {
    std::vector<std::string> parts;
    parts.reserve(rows.size());
    for (const UsageRow& row : rows) {
        parts.push_back(joined(row.names, "/") + " " + row.totals.spent.text());
    }
    return joined(parts);
}

} // namespace

class LedgerTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;

private Q_SLOTS:
    void init() { redis_.emplace().setTime(at("2027-03-31T23:59:50Z")); }

    void aCallIsBookedToThePeriodPlanAndTeamOfItsAdmission() {
        const std::string groups =
            "plans: {a: {}, b: {}}\nteams: {x: {}, y: {}}\nlimits: [{usd: 3, per: day}]\n";
        redis_->apply(withModels(groups + "users: {alice: {plan: a, team: x}}"));
        TestLimiter limiter(*redis_);
        const Ticket march = limiter.admit({.input = 3'000'000});
        redis_->apply(withModels(groups + "users: {alice: {plan: b, team: y}}"));
        redis_->advance(15s);
        QVERIFY(limiter.call({.input = 2'000'000}).admitted()); // Yesterday's hold is not today's.
        limiter.settle(march, {.input = 1'000'000});

        using enum Dimension;
        QCOMPARE(summary(redis_->usage({Day, Plan, Team}, {2027, 3, 31}, {2027, 4, 1})),
                 "2027-03-31/a/x $1, 2027-04-01/b/y $2");
        QCOMPARE(summary(redis_->usage({User}, {2027, 3, 1}, {2027, 3, 31})), "alice $1");
        QCOMPARE(summary(redis_->usage({Model}, {2027, 3, 1}, {2027, 4, 30})), "m $3");
    }

    void sumsAgreeAndStayExactPastWhatADoubleHolds() {
        redis_->apply("models: {m: {price: {input: 9999.999999999, output: 0.001}}, n: {price: {input: 1, "
                      "output: 1}}}");
        TestLimiter limiter(*redis_);
        Money expected;
        for (int call = 0; call < 30; ++call) {
            const Usage usage{.input = 99'000'000, .output = call};
            limiter.settle(limiter.admit({fmt::format("user-{}", call % 3)}), usage);
            expected += Money::fromNanos(989'999'999'999'901 + call);
        }
        limiter.call({"user-0", "n", 1});
        expected += usd("0.000001");
        QVERIFY(expected.nanos() > std::int64_t{1} << 54U);
        for (const Dimension dimension :
             {Dimension::User, Dimension::Model, Dimension::Team, Dimension::Day}) {
            for (const int firstDay : {1, 31}) { // The month's ledger, and the day's.
                Totals sum;
                for (const UsageRow& row : redis_->usage({dimension}, {2027, 3, firstDay}, {2027, 3, 31})) {
                    sum.add(row.totals);
                }
                QCOMPARE(sum.spent, expected);
                QCOMPARE(sum.requests, 31);
            }
        }
    }

    void aSettlementSentTwiceIsBookedOnce() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        const Ticket ticket = limiter.admit({.input = 10});
        limiter.settle(ticket, {.input = 10});
        limiter.settle(ticket, {.input = 10});
        QCOMPARE(redis_->today().requests, 1);
        QCOMPARE(redis_->wait(recentCalls(redis_->workspace(), 10)).size(), 1U);
    }

    void aLostConnectionBooksNothingTwiceAndLosesNothing_data() {
        QTest::addColumn<bool>("hadRun");
        QTest::newRow("before the run") << false;
        QTest::newRow("after the run") << true;
    }

    void aLostConnectionBooksNothingTwiceAndLosesNothing() {
        QFETCH(const bool, hadRun);
        const auto fault = hadRun ? FlakyLink::Fault::LoseReply : FlakyLink::Fault::LoseCommand;
        redis_->apply(withModels("limits: [{requests: 5, per: hour}, {requests: 5, per: minute, burst: 5}]"));
        FlakyLink link(redis_->address().redis.endpoint);
        WorkspaceAddress address = redis_->address();
        address.redis.endpoint = link.endpoint();
        TestLimiter limiter(*redis_, address);

        const Ticket ticket = limiter.admit({.input = 10});
        link.failOnce(fault);
        limiter.settle(ticket, {.input = 10});
        limiter.heartbeat();
        link.failOnce(fault);
        redis_->wait(limiter.limiter().book(ticket.request, Outcome::Refused, "m", {}));
        limiter.heartbeat();
        QCOMPARE(redis_->today().requests, 1);
        QCOMPARE(redis_->today().refused, 1);

        const AdmitRequest doomed = limiter.requestFor({.input = 10});
        link.failOnce(fault);
        CHECK_CONTAINS(failureOf([&] { redis_->wait(limiter.limiter().admit(doomed)); }),
                       "Cannot reach Redis");
        limiter.heartbeat();
        QCOMPARE(redis_->reading({}).inFlight, 0);
        QCOMPARE(redis_->buckets({}).at(0).used.count, 1);
        QCOMPARE(redis_->buckets({}).at(1).used.count, 1);
        QCOMPARE(redis_->today().spent, usd("0.00001"));
    }

    void aDeadGatewaysHoldsBecomeUnconfirmedUntilItSettlesThem() {
        redis_->setTime(at("2027-03-10T12:00:00Z"));
        redis_->apply(withModels("limits: [{concurrent: 1}, {usd: 5, per: day}, {usd: 5, per: hour}]"));
        TestLimiter silent(*redis_);
        TestLimiter living(*redis_);
        const Ticket ticket = silent.admit({.cap = 1'000'000});
        for (int beat = 0; beat < 5; ++beat) {
            redis_->advance(15s);
            silent.heartbeat();
        }
        QCOMPARE(redis_->reading({}).inFlight, 1);

        redis_->advance(21s);
        const std::int64_t writes = redis_->writes();
        QCOMPARE(redis_->reading({}).inFlight, 0);
        QCOMPARE(redis_->buckets({}).at(1).used.money(), usd("2"));
        QCOMPARE(redis_->writes(), writes);

        living.heartbeat();
        QCOMPARE(redis_->today().unconfirmed, usd("2"));
        QVERIFY(living.call().admitted());

        silent.settle(ticket, {.output = 1000});
        QCOMPARE(redis_->today().spent, usd("0.002"));
        QCOMPARE(redis_->today().unconfirmed, Money());
        QCOMPARE(redis_->today().requests, 2);
        QCOMPARE(redis_->buckets({}).at(2).used.money(), usd("0.002"));
    }

    void theJournalKeepsTheLastCallsInOrder() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        const Ticket first = limiter.call({.input = 7, .cap = 3});
        limiter.calls(249);
        const std::vector<CallRecord> calls = redis_->wait(recentCalls(redis_->workspace(), 1000));
        QCOMPARE(calls.size(), 250U);
        QCOMPARE(calls.front().number, 250);
        QCOMPARE(calls.back().number, 1);
        QCOMPARE(redis_->wait(findCall(redis_->workspace(), first.request.id)).value_or(CallRecord()).cost,
                 usd("0.000013"));

        redis_->call("HINCRBY", redis_->workspace().key("meta"), "calls", "100000");
        limiter.call();
        QVERIFY(redis_->call("XLEN", redis_->workspace().key("journal")).integer < 100);
    }

    void nothingHasATtlAndOldRecordsAreSwept() {
        redis_->apply(withModels("default_plan: p\nplans: {p: {limits: [{requests: 5, per: minute}]}}\n"
                                 "users: {slow: {limits: [{requests: 1, per: 300d, burst: 1}]}}"));
        redis_->key("alice");
        TestLimiter limiter(*redis_);
        limiter.call({.input = 1'000'000});
        limiter.call({"slow"});
        limiter.admit({"busy"});
        limiter.heartbeat();
        for (const Reply& key : redis_->call("KEYS", "*").items) {
            QVERIFY(key.text.starts_with("headgate:{default}:") || key.text == "headgate:workspaces");
            QCOMPARE(redis_->call("TTL", key.text).integer, -1);
        }
        const auto has = [&](const std::string& name) {
            return redis_->call("EXISTS", redis_->workspace().key(name)).integer == 1;
        };
        const auto knows = [&](const std::string& subject) {
            return redis_->call("HEXISTS", redis_->workspace().key("subjects"), subject).integer == 1;
        };
        const auto skip = [&](int days) {
            redis_->advance(days * 24h);
            limiter.heartbeat();
        };
        skip(35);
        QCOMPARE(summary(redis_->usage({Dimension::User, Dimension::Day}, {2027, 3, 31}, {2027, 3, 31})),
                 "alice/2027-03-31 $1, slow/2027-03-31 $0");
        QVERIFY(!knows("u:alice") && knows("u:slow") && knows("u:busy"));
        skip(1);
        QVERIFY(!has("ledger:2027-03-31") && !has("ranking:2027-03-31"));
        CHECK_CONTAINS(
            failureOf<BadInput>([&] { redis_->usage({Dimension::User}, {2027, 3, 31}, {2027, 3, 31}); }),
            "kept for 35 days");
        QCOMPARE(summary(redis_->usage({Dimension::Model}, {2027, 3, 31}, {2027, 3, 31})), "m $1");
        skip(360);
        QCOMPARE(summary(redis_->usage({Dimension::Team}, {2027, 3, 1}, {2027, 3, 31})), " $1");
        for (int beat = 0; beat < 4; ++beat) {
            skip(1);
        }
        QVERIFY(!has("ledger:2027-03") && !has("totals") && !knows("u:slow"));
    }

    void aWriterThatLeavesTwiceBooksNothingAgainAndIsSoonForgotten() {
        redis_->apply(withModels(""));
        FlakyLink link(redis_->address().redis.endpoint);
        WorkspaceAddress address = redis_->address();
        address.redis.endpoint = link.endpoint();
        {
            TestLimiter leaving(*redis_, address);
            leaving.call();
            link.failOnce(FlakyLink::Fault::LoseReply);
        }
        QCOMPARE(redis_->today().requests, 1);
        QVERIFY(redis_->wait(inspect(redis_->workspace(), {})).gateways.empty());
        redis_->advance(1min);
        TestLimiter staying(*redis_);
        staying.heartbeat();
        QCOMPARE(redis_->call("HLEN", redis_->workspace().key("writers")).integer, 1);
    }

    void historyIsARing() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        const Resolution seconds = resolutions.front();
        const Instant start = redis_->time();
        limiter.heartbeat();
        const auto samplesAt = [&](Instant time) {
            return redis_->wait(readSamples(redis_->workspace(), seconds, time, time)).size();
        };
        QCOMPARE(samplesAt(start), 1U);
        QCOMPARE(samplesAt(start + seconds.reach()), 0U);
        redis_->advance(seconds.reach());
        limiter.heartbeat();
        QCOMPARE(samplesAt(start), 0U);
        QCOMPARE(samplesAt(start + seconds.reach()), 1U);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::LedgerTest)
#include "ledger_test.moc"
