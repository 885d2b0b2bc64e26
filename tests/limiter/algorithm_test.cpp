#include "tests/support/check.h"
#include "tests/support/test_limiter.h"

namespace headgate::test {
namespace {

/// At `time`, `calls` calls of `tokens` each are made. So many pass, and the last is told to wait so long.
struct Step {
    Duration time;
    int calls;
    int passing;
    std::optional<Duration> wait;
    TokenCount tokens = 0;
};

struct Table {
    std::string limit;
    std::vector<Step> steps;
    const char* start = "2027-03-10T12:00:00Z"; // A Wednesday.
    std::string zone = "UTC";
};

} // namespace
} // namespace headgate::test

Q_DECLARE_METATYPE(headgate::test::Table)

namespace headgate::test {

class AlgorithmTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void bothCallsAreChargedThoughTheClockStepsBackBetweenThem() {
        for (const char* algorithm : {"token_bucket", "sliding_window", "fixed_window", "calendar"}) {
            TestRedis redis;
            redis.setTime(at("2027-03-10T12:00:00Z"));
            redis.apply(
                withModels(fmt::format("limits: [{{usd: 0.01, per: day, algorithm: {}}}]", algorithm)));
            TestLimiter limiter(redis);
            const Ticket first = limiter.admit({.input = 1000});
            redis.advance(-1s);
            const Ticket second = limiter.admit({.input = 1000});
            redis.advance(2s);
            limiter.settle(first, {.input = 1000});
            limiter.settle(second, {.input = 1000});
            QVERIFY2(redis.buckets({}).front().used.money() == usd("0.002"), algorithm);
        }
    }

    void followsItsTable_data() {
        QTest::addColumn<Table>("table");
        const auto add = [](const char* name, const Table& table) { QTest::newRow(name) << table; };
        add("token bucket: bursts, refills steadily, and holds no more than its burst",
            {"{requests: 60, per: minute, burst: 5}",
             {{0s, 6, 5, 1s}, {999ms, 1, 0, 1ms}, {1s, 2, 1, 1s}, {3500ms, 3, 2, 500ms}, {1h, 6, 5, 1s}}});
        add("token bucket: fractions of a token are not lost",
            {"{requests: 7, per: minute, burst: 7}",
             {{0s, 7, 7}, {9s, 2, 1}, {18s, 2, 1}, {26s, 2, 1}, {60s, 5, 4}}});
        add("token bucket: 1,000 a day, idle for an hour, has 41 back",
            {"{requests: 1000, per: day, algorithm: token_bucket}", {{0s, 1001, 1000}, {1h, 50, 41}}});
        add("token bucket: tokens", {"{tokens: 600, per: minute, burst: 1000}",
                                     {{0s, 3, 2, 20s, 400}, {20s, 2, 1, 40s, 400}, {21s, 2, 1, 1s, 10}}});
        add("token bucket: USD",
            {"{usd: 0.001, per: second, burst: 0.002}", {{0s, 3, 2, 1s, 1000}, {1s, 2, 1, 1s, 1000}}});

        add("sliding window: each call frees its own place, at most a sixtieth late",
            {"{requests: 3, per: minute}",
             {{0s, 1, 1}, {30s, 3, 2, 31s}, {60s, 1, 0, 1s}, {61s, 2, 1, 30s}, {91s, 3, 2, 31s}}});
        add("sliding window: no double burst across a boundary",
            {"{requests: 10, per: minute}", {{59s, 10, 10}, {61s, 10, 0, 59s}, {120s, 11, 10}}});
        add("sliding window: a large call waits for as much as it needs", {"{tokens: 1000, per: minute}",
                                                                           {{0s, 1, 1, {}, 300},
                                                                            {10s, 1, 1, {}, 300},
                                                                            {20s, 1, 1, {}, 300},
                                                                            {30s, 1, 0, 41s, 600},
                                                                            {71s, 1, 1, {}, 600}}});
        add("sliding window: USD",
            {"{usd: 0.003, per: hour}", {{0s, 4, 3, 61min, 1000}, {61min, 1, 1, {}, 3000}}});

        add("fixed window: the first call opens it, and it frees all at once",
            {"{requests: 3, per: minute, algorithm: fixed_window}",
             {{17s, 1, 1}, {76s, 3, 2, 1s}, {77s, 4, 3, 60s}, {10min + 5s, 4, 3, 60s}}});
        add("fixed window: tokens", {"{tokens: 100, per: 10s, algorithm: fixed_window}",
                                     {{0s, 2, 1, 10s, 60}, {4s, 2, 1, 6s, 40}, {10s, 1, 1, {}, 100}}});

        add("leaky bucket: calls leave evenly, and idleness earns no burst",
            {"{requests: 10, per: second, algorithm: leaky_bucket}",
             {{0s, 3, 1, 100ms}, {99ms, 1, 0, 1ms}, {100ms, 2, 1, 100ms}, {1h, 3, 1, 100ms}}});
        add("leaky bucket: the gap follows the size", {"{tokens: 1000, per: second, algorithm: leaky_bucket}",
                                                       {{0s, 2, 1, 500ms, 500}, {500ms, 2, 1, 10ms, 10}}});

        add("calendar: a day",
            {"{requests: 2, per: day}", {{0s, 3, 2, 12h}, {12h - 1us, 1, 0, 1us}, {12h, 3, 2, 24h}}});
        add("calendar: a week starts on Monday",
            {"{tokens: 30, per: week}",
             {{0s, 2, 2, {}, 10}, {48h, 2, 1, 60h, 10}, {108h, 4, 3, 7 * 24h, 10}}});
        add("calendar: a month ends at midnight in Tokyo",
            {"{usd: 0.001, per: month}",
             {{0s, 1, 1, {}, 1000}, {3599s, 1, 0, 1s, 1}, {1h, 1, 1, {}, 1000}},
             "2026-07-31T14:00:00Z",
             "Asia/Tokyo"});
        add("calendar: a day of 23 hours in New York",
            {"{requests: 1, per: day}",
             {{0s, 2, 1, 23h}, {23h - 1s, 1, 0, 1s}, {23h, 2, 1, 24h}},
             "2026-03-08T05:00:00Z",
             "America/New_York"});

        add("a schedule varies the amount",
            {"{requests: 5, per: minute, schedule: [{days: [wed], from: '13:00', to: '14:00', amount: 2}]}",
             {{0s, 6, 5}, {1h, 6, 2}, {2h, 6, 5}, {25h, 6, 5}}});
        add("zero allows nothing", {"{requests: 0, per: minute}", {{0s, 1, 0}, {1h, 1, 0}}});
        add("a clock that steps back frees nothing",
            {"{requests: 2, per: minute, burst: 2}",
             {{10min, 2, 2}, {0s, 1, 0}, {10min + 29s, 1, 0}, {10min + 30s, 2, 1}}});
    }

    void followsItsTable() {
        QFETCH(const Table, table);
        TestRedis redis;
        redis.apply(withModels(fmt::format("timezone: {}\nlimits: [{}]", table.zone, table.limit)));
        TestLimiter limiter(redis);
        for (const Step& step : table.steps) {
            redis.setTime(at(table.start) + step.time);
            const Ask ask{.input = step.tokens};
            const int earlier = limiter.calls(step.calls - 1, ask);
            const Ticket last = limiter.call(ask);
            const auto describe = [&](int passing, std::optional<Duration> wait) {
                return fmt::format("at {} s, {} pass, then wait {} s", toSeconds(step.time), passing,
                                   toSeconds(wait.value_or(0s)));
            };
            QCOMPARE(
                describe(earlier + (last.admitted() ? 1 : 0), step.wait ? last.verdict.obstacle.wait : 0s),
                describe(step.passing, step.wait));
        }
    }

    void concurrencyFreesItsPlaceAtSettlement() {
        TestRedis redis;
        redis.apply(withModels("limits: [{concurrent: 2}]"));
        TestLimiter limiter(redis);
        const Ticket first = limiter.admit();
        QVERIFY(limiter.admit().admitted());
        QCOMPARE(limiter.admit().verdict.kind, Verdict::Kind::HeldByOthers);
        limiter.settle(first);
        QVERIFY(limiter.admit().admitted());
        QVERIFY(!limiter.admit().admitted());
    }

    void tokensHeldAreCorrectedAtSettlement_data() {
        QTest::addColumn<QString>("algorithm");
        for (const char* algorithm :
             {"token_bucket", "sliding_window", "fixed_window", "leaky_bucket", "calendar"}) {
            QTest::newRow(algorithm) << algorithm;
        }
    }

    void tokensHeldAreCorrectedAtSettlement() {
        QFETCH(const QString, algorithm);
        TestRedis redis;
        redis.setTime(at("2027-03-10T12:00:00Z"));
        redis.apply(
            withModels(fmt::format("limits: [{{tokens: 1000, per: day, algorithm: {}, count_cached: false}}]",
                                   algorithm.toStdString())));
        TestLimiter limiter(redis);
        const Ticket small = limiter.admit({.input = 100, .cap = 500});
        QCOMPARE(redis.buckets({}).front().remaining().count, 400);
        limiter.settle(small, {.input = 100, .output = 0, .cached = 100});
        QCOMPARE(redis.buckets({}).front().remaining().count, 1000);

        limiter.settle(limiter.admit({.input = 100, .cap = 100}), {.input = 100, .output = 1400});
        QCOMPARE(redis.buckets({}).front().used.count, 1500);
        QCOMPARE(limiter.admit({.input = 1}).verdict.kind, Verdict::Kind::UsedUp);
    }

    void aSlidingWindowsMemoryDoesNotGrowWithItsAmount() {
        TestRedis redis;
        redis.setTime(at("2027-03-10T12:00:00Z"));
        redis.apply(withModels("limits: [{requests: 1000000, per: minute}]"));
        TestLimiter limiter(redis);
        for (int call = 0; call < 1500; ++call) {
            redis.advance(100ms);
            limiter.call();
        }
        QVERIFY(redis.call("HSTRLEN", redis.workspace().key("subjects"), "*").integer <
                1200); // 61 slices of 16 bytes.
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::AlgorithmTest)
#include "algorithm_test.moc"
