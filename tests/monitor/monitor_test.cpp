#include "core/admin/operations.h"
#include "tests/support/check.h"
#include "tests/support/look.h"
#include "tests/support/test_limiter.h"

#include <algorithm>

namespace headgate::test {
namespace {

std::vector<ChartPoint> pointsOf(const ChartLines& lines, const std::string& name) {
    const auto line = std::ranges::find(lines, name, &ChartLine::name);
    return line == lines.end() ? std::vector<ChartPoint>(1) : line->points;
}

double lastOf(const ChartLines& lines, const std::string& name) {
    return pointsOf(lines, name).back().value.value_or(-1);
}

std::string describe(const WatchedKey& key) {
    const auto figure = [](std::optional<double> number) {
        return number ? fmt::format("{:g}", *number) : "?";
    };
    return fmt::format("{} used, {} of {} left{}", figure(key.used), figure(key.remaining),
                       figure(key.capacity), key.note.empty() ? "" : ": " + key.note);
}

} // namespace

class MonitorTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;

    std::string unixTime(Duration ago = {}) {
        return fmt::format("{:.3f}", toSeconds((redis_->time() - ago).time_since_epoch()));
    }

    std::map<std::string, WatchedKey> read(Watcher& watcher) {
        redis_->wait(watcher.discover(redis_->time()));
        std::map<std::string, WatchedKey> keys;
        for (const WatchedKey& key : redis_->wait(watcher.read(redis_->time()))) {
            keys[key.key] = key;
        }
        return keys;
    }

    /// One call of 1,000 tokens every two seconds, with a gateway's heartbeats.
    void steadyTraffic(TestLimiter& limiter, Duration span) {
        for (Duration passed{}; passed < span; passed += 2s) {
            limiter.heartbeat();
            redis_->advance(1s);
            limiter.call({.input = 1000});
            redis_->advance(1s);
        }
    }

private Q_SLOTS:
    void init() { redis_.emplace().setTime(at("2027-03-31T23:45:00Z")); }

    void everyResolutionAgreesAcrossAMonthsEnd() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        steadyTraffic(limiter, 32min);
        for (const Duration range : std::initializer_list<Duration>{15min + 3min, 1h, 24h, 7 * 24h}) {
            for (const auto& [grouping, name] :
                 {std::pair(Grouping::ByModel, "m"), std::pair(Grouping::ByUser, "alice")}) {
                const Charts charts =
                    chartsOf(redis_->address(), {.range = {.length = range}, .grouping = grouping});
                int checked = 0;
                for (const ChartPoint& point : pointsOf(charts.requests, name)) {
                    if (point.at >= at("2027-04-01T00:00:00Z")) {
                        QVERIFY2(std::abs(point.value.value_or(0) - 30) <= 1.01,
                                 fmt::format("{} at {} over {}", point.value.value_or(-1),
                                             instantText(point.at), durationText(range))
                                     .c_str());
                        ++checked;
                    }
                }
                QVERIFY(checked > 0);
                QCOMPARE(lastOf(charts.spend, name),
                         (range > 24h ? redis_->usage({}, {2027, 3, 31}, {2027, 4, 1}).at(0).totals
                                      : redis_->today())
                             .spent.dollars());
            }
        }
        const Charts charts = chartsOf(redis_->address());
        const Headline headline = look(redis_->address()).status->headline;
        QCOMPARE(headline.lastMinute.requests, 30);
        QCOMPARE(lastOf(charts.tokens, "m"), 30'000);
        QCOMPARE(headline.today.spent, usd("0.51"));
    }

    void timeWithoutAGatewayIsAGap() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        steadyTraffic(limiter, 1min);
        redis_->advance(5min);
        steadyTraffic(limiter, 20s);
        const std::vector<ChartPoint> points = pointsOf(chartsOf(redis_->address()).requests, "m");
        QCOMPARE(std::ranges::count_if(points, [](const ChartPoint& point) { return !point.value; }), 1);
        QCOMPARE(points.back().value.value_or(0), 10);
    }

    void theTopEightUsersAndOtherAddUpToTheTotal() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        limiter.heartbeat();
        redis_->advance(1s);
        for (int number = 1; number <= 30; ++number) {
            limiter.calls(number, {.user = fmt::format("user-{:02}", number), .input = 1000});
        }
        const Charts charts = chartsOf(redis_->address(), {.grouping = Grouping::ByUser});
        QCOMPARE(charts.requests.size(), 9U);
        QCOMPARE(charts.requests.front().name, "user-23");
        QCOMPARE(lastOf(charts.requests, "user-30"), 30);
        QCOMPARE(lastOf(charts.requests, ""), 22 * 23 / 2);
    }

    void aNewUserAmongManyIsChartedFromItsFirstCall() {
        redis_->apply(withModels(""));
        const Instant start = redis_->time();
        TestLimiter limiter(*redis_);
        for (int number = 0; number < 30; ++number) { // More than a sample lists.
            limiter.call({.user = fmt::format("user-{}", number), .input = 1000});
        }
        for (int second = 0; second < 90; second += 3) {
            limiter.heartbeat();
            redis_->advance(3s);
            limiter.calls(second >= 30 ? 1 : 0, {.user = "newcomer", .input = 1'000'000});
        }
        const Charts charts = chartsOf(redis_->address(), {.grouping = Grouping::ByUser});
        const auto valueAt = [start](const ChartLines& lines, Duration after) {
            const std::vector<ChartPoint> points = pointsOf(lines, "newcomer");
            const auto point = std::ranges::find(points, start + after, &ChartPoint::at);
            return point == points.end() ? -1 : point->value.value_or(-1);
        };
        QCOMPARE(valueAt(charts.requests, 15s), 0);
        QCOMPARE(valueAt(charts.requests, 42s), 4);
        QCOMPARE(valueAt(charts.spendDetail, 42s), 4);
        QCOMPARE(lastOf(charts.spend, "newcomer"), 20);
    }

    void aCorrectedCallIsChartedOnceAtItsLastCost() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        const Ticket late = limiter.admit({.input = 3'000'000});
        const Ticket lost = limiter.admit({.input = 5'000'000});
        limiter.settle(late, {.input = 3'000'000}, Outcome::Unconfirmed);
        limiter.settle(lost, {.input = 5'000'000}, Outcome::Unconfirmed);
        const auto charted = [&] {
            redis_->advance(5s);
            const ChartQuery query{.range = {.length = 5min}, .subject = user("alice")};
            const Charts charts = chartsOf(redis_->address(), query);
            return std::pair(std::round(lastOf(charts.requests, "m")), lastOf(charts.spend, "m"));
        };
        QCOMPARE(charted(), std::pair(2.0, 8.0));
        limiter.settle(late, {.input = 1'000'000});
        redis_->wait(releaseHolds(redis_->workspace(), {lost.request.id}, {"ann"}));
        QCOMPARE(charted(), std::pair(2.0, 1.0));
    }

    void watchedKeysAreChartedForTheRangeThatWasDragged() {
        redis_->call("SET", "rate_limit:ann", "15", "EX", "600");
        const Instant end = redis_->time() - 5min;
        const ChartQuery query{.range = {.kind = TimeRange::Kind::Fixed, .length = 1min, .end = end}};
        const Charts charts = chartsOf(redis_->address(), query);
        QCOMPARE(charts.from, end - 1min);
        QCOMPARE(charts.to, end);
    }

    void forecastsWhenABudgetRunsOut() {
        redis_->setTime(at("2027-03-10T12:00:00Z"));
        redis_->apply(withModels("limits: [{usd: 1.8, per: day}]"));
        TestLimiter limiter(*redis_);
        steadyTraffic(limiter, 10min);
        const Headline headline = look(redis_->address()).status->headline;
        const Instant runsOut = headline.dailyBudget.value_or(BucketStatus()).runsOutAt.value_or(Instant());
        QCOMPARE(instantText(std::chrono::round<std::chrono::seconds>(runsOut)), "2027-03-10T13:00:00Z");
        QCOMPARE(headline.topSpender.name, "alice");
    }

    void lookingNeedsOnlyReadRightsAndWritesNothing() {
        redis_->apply(withModels("default_plan: p\nplans: {p: {limits: [{requests: 5, per: minute}]}}"));
        TestLimiter limiter(*redis_);
        steadyTraffic(limiter, 4s);
        limiter.admit({"bob"});
        redis_->advance(30s); // Its hold is now a dead gateway's.
        redis_->call("SET", "rate_limit:carol", "3", "EX", "100");
        WorkspaceAddress viewer = redis_->address();
        viewer.redis = redis_->addViewer();
        const std::int64_t writes = redis_->writes();
        const Snapshot snapshot = look(viewer, BucketsQuery());
        QCOMPARE(snapshot.status->problem, "");
        const BucketList buckets = snapshot.result<BucketsResult>()->buckets;
        QCOMPARE(buckets.own.size(), 2U);
        QCOMPARE(buckets.own.front().reading.used.count, 2);
        QCOMPARE(buckets.watched.size(), 1U);
        QCOMPARE(redis_->writes(), writes);

        redis_->call("ACL", "SETUSER", "viewer", "-eval_ro", "-evalsha_ro");
        QCOMPARE(look(viewer).status->state, Status::State::Denied);
    }

    void readsTheThreeLayoutsAsOfNow() {
        redis_->call("HSET", "rate_limit:holysheep:gpt4", "tokens", "100.5", "last_update", unixTime(2s));
        redis_->call("HSET", "rate_limit:holysheep:gpt-4.1", "tokens", "0", "last_update", unixTime(30s));
        redis_->call("HSET", "rate_limit:holysheep:claude", "tokens", "0", "last_update", unixTime(1h));
        redis_->call("HSET", "rate_limit:holysheep:other", "tokens", "7", "last_update", unixTime(1h));
        redis_->call("ZADD", "rate:free:minute:ann", unixTime(61s), "old", unixTime(59s), "a", unixTime(),
                     "b");
        redis_->call("SET", "rate_limit:bob", "34", "EX", "40");
        redis_->call("SET", "session:1", "unrelated");
        Watcher watcher(redis_->workspace().redis(), presetWatchRules());
        auto keys = read(watcher);
        QCOMPARE(keys.size(), 6U);
        QCOMPARE(describe(keys["rate_limit:holysheep:gpt4"]), "299.5 used, 200.5 of 500 left");
        QCOMPARE(describe(keys["rate_limit:holysheep:gpt-4.1"]), "250 used, 250 of 500 left");
        QCOMPARE(describe(keys["rate_limit:holysheep:claude"]), "0 used, 200 of 200 left");
        CHECK_CONTAINS(describe(keys["rate_limit:holysheep:other"]), "? used, 7 of ? left");
        QCOMPARE(keys["rate_limit:holysheep:other"].labels.model, "other");
        QCOMPARE(describe(keys["rate:free:minute:ann"]), "2 used, 18 of 20 left");
        QCOMPARE(keys["rate:free:minute:ann"].labels.user, "ann");
        QCOMPARE(describe(keys["rate_limit:bob"]), "34 used, 0 of 30 left");

        redis_->advance(30s);
        redis_->call("DEL", "rate_limit:holysheep:gpt4");
        redis_->call("HSET", "rate_limit:holysheep:gpt-4.1", "tokens", "200", "last_update", unixTime());
        keys = read(watcher);
        QCOMPARE(describe(keys["rate_limit:holysheep:gpt4"]), "0 used, 500 of 500 left");
        QCOMPARE(keys["rate_limit:holysheep:gpt-4.1"].callsPerMinute,
                 6); // Three calls of 100 in half a minute.
    }

    void anOddKeyGetsANoteAndNoGauge() {
        redis_->call("HSET", "rate:enterprise:day", "tokens", "inf", "last_update", unixTime());
        redis_->call("HSET", "rate:free:day", "tokens", "nan", "last_update", unixTime());
        redis_->call("HSET", "rate:pro:day", "tokens", "1", "last_update", "1e300");
        redis_->call("LPUSH", "rate_limit:list", "x");
        redis_->call("SET", "rate_limit:word", "many");
        Watcher watcher(redis_->workspace().redis(), presetWatchRules());
        const auto keys = read(watcher);
        QCOMPARE(keys.size(), 5U);
        for (const auto& [name, key] : keys) {
            QVERIFY2(!key.fill() && !key.used && !key.note.empty(), name.c_str());
        }
    }

    void badRulesAreExplained() {
        const auto failure = [](const char* rule) {
            return failureOf<BadInput>([&] { readWatchRules(std::string("watch:\n  - ") + rule); });
        };
        CHECK_CONTAINS(failure("{keys: a, kind: bucket}"), "line 2: 'bucket' is not a kind of key");
        CHECK_CONTAINS(failure("{keys: a, kind: sliding_window}"), "needs 'window'");
        CHECK_CONTAINS(failure("{keys: a, kind: token_bucket, capacity: 5}"),
                       "without refill_per_second needs 'window'");
        CHECK_CONTAINS(failure("{keys: '{user}:{user}', kind: fixed_window}"), "at most once");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::MonitorTest)
#include "monitor_test.moc"
