#include "core/admin/operations.h"
#include "tests/support/check.h"
#include "tests/support/hidden_limit.h"
#include "tests/support/test_limiter.h"

// How a model's pace follows its relay, in injected time.
namespace headgate::test {

class AdaptiveTest : public QObject {
    Q_OBJECT

    struct Tally {
        double accepted = 0;
        double rejected = 0;
    };

    std::optional<TestRedis> redis_;
    std::optional<TestLimiter> limiter_;
    const Subject model_{Subject::Kind::Model, "m"};

    void apply(const std::string& fields) {
        redis_->apply("models: {m: {price: {input: 0, output: 0}, " + fields + "}}");
    }
    double scale() { return redis_->reading(model_).adaptation.scale; }

    void answer(const Ticket& ticket, const RelaySigns& signs) {
        redis_->wait(limiter_->limiter().settle(
            ticket.request, {signs.pushedBackWith ? Outcome::Failed : Outcome::Reported}, {}, signs));
    }

    void pushBack() {
        redis_->advance(1s);
        answer(limiter_->admit(), {.pushedBackWith = 429, .retryAfter = 0s});
    }

    /// Calls wait without end, and each goes the moment that it may.
    Tally flood(HiddenLimit& relay, Duration length, std::optional<Duration> retryAfter) {
        Tally tally;
        for (const Instant end = redis_->time() + length; redis_->time() < end;) {
            const Ticket ticket = limiter_->admit();
            const Duration apart = fromSeconds(1 / (5 * relay.perSecond));
            if (ticket.admitted() && relay.accepts(redis_->time())) {
                ++tally.accepted;
                answer(ticket, {});
            } else if (ticket.admitted()) {
                ++tally.rejected;
                answer(ticket, {.pushedBackWith = 429, .retryAfter = retryAfter});
            }
            redis_->advance(ticket.admitted() ? apart : ticket.verdict.obstacle.wait);
        }
        return tally;
    }

private Q_SLOTS:
    void init() {
        redis_.emplace().setTime(at("2027-03-10T12:00:00Z"));
        limiter_.emplace(*redis_);
    }

    void cleanup() { limiter_.reset(); }

    void itFindsAHiddenLimitAndFollowsIt_data() {
        QTest::addColumn<QString>("fields");
        QTest::addColumn<bool>("isWindow");
        QTest::addColumn<bool>("saysWhen");
        QTest::newRow("bucket") << "" << false << false;
        QTest::newRow("bucket with Retry-After") << "" << false << true;
        QTest::newRow("window") << "" << true << false;
        QTest::newRow("under a configured limit")
            << "limits: [{requests: 5000, per: minute}]" << false << false;
    }

    void itFindsAHiddenLimitAndFollowsIt() {
        QFETCH(const QString, fields);
        QFETCH(const bool, isWindow);
        QFETCH(const bool, saysWhen);
        apply(fields.toStdString());
        HiddenLimit relay(isWindow ? HiddenLimit::Kind::Window : HiddenLimit::Kind::Bucket, 20);
        const auto retryAfter = saysWhen ? std::optional<Duration>(1s) : std::nullopt;
        for (const double rate : {20, 10, 20}) {
            relay.perSecond = rate;
            flood(relay, 60s, retryAfter);
            const auto [accepted, rejected] = flood(relay, 60s, retryAfter);
            const std::string figures =
                fmt::format("At {}/s, {} passed and {} did not", rate, accepted, rejected);
            QVERIFY2(accepted >= 0.9 * 60 * rate && rejected < 0.02 * (accepted + rejected), figures.c_str());
        }
    }

    void theScaleStaysWithinItsRangeAndClimbsBack() {
        apply("limits: [{requests: 100, per: second}], adaptive: {min: 0.3}");
        QCOMPARE(scale(), 1.0);
        pushBack();
        QCOMPARE(scale(), 0.45);
        for (int again = 0; again < 20; ++again) {
            redis_->advance(1s);
            answer(limiter_->admit(), {});
            pushBack();
        }
        QCOMPARE(scale(), 0.3);
        redis_->advance(1min);
        QCOMPARE(scale(), 1.0);
        QCOMPARE(redis_->buckets(model_).size(), 1U);
    }

    void aRangeAboveOneLetsALimitGrowUntilTheRelayObjects() {
        apply("limits: [{requests: 100, per: second}], adaptive: {max: 1.5}");
        QCOMPARE(limiter_->calls(120), 100);
        redis_->advance(5min);
        QCOMPARE(limiter_->calls(170), 150);
        redis_->advance(1s);
        pushBack();
        QVERIFY(scale() < 1);
    }

    void itClimbsMoreSlowlyWhileAnswersStartLate() {
        apply("limits: [{requests: 100, per: second}]");
        const auto scaleAfterAnswersIn = [&](Duration firstToken) {
            redis_->wait(resetBuckets(redis_->workspace(), model_, {}));
            answer(limiter_->admit(), {.firstToken = 200ms});
            pushBack();
            for (int second = 0; second < 25; ++second) {
                answer(limiter_->admit(), {.firstToken = firstToken});
                redis_->advance(1s);
            }
            return scale();
        };
        const double late = scaleAfterAnswersIn(900ms);
        QVERIFY(redis_->reading(model_).adaptation.answersLate);
        QVERIFY(scaleAfterAnswersIn(200ms) > late + 0.1);
    }

    void callsInFlightTogetherCutTheRateOnce() {
        apply("limits: [{requests: 100, per: second}]");
        const std::array tickets{limiter_->admit(), limiter_->admit(), limiter_->admit()};
        for (const Ticket& ticket : tickets) {
            redis_->advance(1ms);
            answer(ticket, {.pushedBackWith = 503});
        }
        QCOMPARE(scale(), 0.45);
    }

    void anOutageLengthensThePauseAndIsSoonForgotten() {
        apply("");
        Duration pause{};
        for (int call = 0; call < 12; ++call) {
            answer(limiter_->admit(), {.pushedBackWith = 503});
            pause = limiter_->admit().verdict.obstacle.wait;
            redis_->advance(pause);
        }
        QCOMPARE(pause, 8s);
        redis_->advance(125s);
        QVERIFY(redis_->buckets(model_).empty());
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::AdaptiveTest)
#include "adaptive_test.moc"
