#include "core/watch/watch_adoption.h"
#include "core/watch/watch_changes.h"
#include "tests/support/check.h"
#include "tests/support/look.h"
#include "tests/support/program.h"
#include "tests/support/test_redis.h"

namespace headgate::test {

class WatchTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;
    const Instant now_ = at("2027-03-10T12:00:00Z");

    std::string unixTime(Duration ago, double ticksPerSecond = 1) const {
        return fmt::format("{:.0f}", toSeconds((now_ - ago).time_since_epoch()) * ticksPerSecond);
    }

    std::map<std::string, WatchedKey> read(Watcher& watcher) {
        while (!redis_->wait(watcher.discover(now_))) {
        }
        redis_->wait(watcher.read(now_));
        std::map<std::string, WatchedKey> keys;
        for (const WatchedKey& key : redis_->wait(watcher.read(now_))) {
            keys[key.key] = key;
        }
        return keys;
    }

    std::map<std::string, WatchedKey> read() {
        Watcher watcher(redis_->workspace().redis(), presetWatchRules());
        return read(watcher);
    }

    void change(const WatchedKey& key, WatchChange how) {
        redis_->wait(changeWatchedKey(redis_->workspace().redis(), key, how));
    }

private Q_SLOTS:
    void init() { redis_.emplace(); }

    void aViewerFindsLimitersByShapeAndWritesNothing() {
        for (const std::string name : {"ann", "bob"}) {
            redis_->call("HSET", "tb:" + name, "allowance", "4", "ts", unixTime(1s, 1e3));
            redis_->call("HSET", "rate_limit:" + name, "tokens", "4", "last_refill", unixTime(1s));
            redis_->call("ZADD", "rl:" + name + ":hour", unixTime(1s), "a");
            redis_->call("SET", "throttle:" + name + ":30078000", "3", "EX", "50");
            redis_->call("SET", "code:" + name, "123456", "EX", "50");
            redis_->call("SET", "visits:" + name, "7");
            redis_->call("HSET", "usage:" + name, "total_tokens", "9", "updated", unixTime(1s));
        }
        RedisConnection viewer(redis_->addViewer());
        const std::int64_t writes = redis_->writes();
        Watcher watcher(viewer, presetWatchRules());
        auto keys = read(watcher);
        WatchRules proposed;
        for (const WatchProposal& proposal : watcher.proposals()) {
            proposed.push_back(proposal.rule);
        }
        QCOMPARE(writeWatchRules(proposed),
                 "watch:\n  - {keys: \"rl:{user}:hour\", kind: sliding_window, window: 1h}\n"
                 "  - {keys: \"throttle:{user}:*\", kind: fixed_window, window: 1m}\n"
                 "  - {keys: \"code:{user}\", kind: fixed_window, window: 1m}\n"
                 "  - {keys: \"rate_limit:{user}\", kind: token_bucket, time_field: \"last_refill\"}\n"
                 "  - {keys: \"tb:{user}\", kind: token_bucket, level_field: \"allowance\", time_field: "
                 "\"ts\"}\n");
        QCOMPARE(keys.size(), 8U);
        QCOMPARE(keys["rate_limit:bob"].remaining, 4);
        QVERIFY(!keys["rate_limit:bob"].fill());
        QCOMPARE(redis_->writes(), writes);
    }

    void underOwnRulesOtherKeysAreOnlyProposed() {
        redis_->call("SET", "quota:ann", "3", "EX", "600");
        Watcher watcher(redis_->workspace().redis(), readWatchRules(writeWatchRules({})));
        QCOMPARE(read(watcher).size(), 0U);
        QCOMPARE(watcher.proposals().size(), 1U);
        redis_->call("DEL", "quota:ann");
        read(watcher);
        QCOMPARE(watcher.proposals().size(), 0U);
    }

    void keysAreChartedBesideAWorkspaceOnRequest() {
        redis_->call("SET", "rate_limit:ann", "15", "EX", "600");
        redis_->apply(withModels(""));
        QVERIFY(!look(redis_->address(), OverviewQuery()).status->watch.hasKeys);
        QCOMPARE(
            chartsOf(redis_->address(), {.grouping = Grouping::ByWatchedKey}).fill.at(0).points.back().value,
            0.5);
    }

    void anAdoptedBucketKeepsItsRateAndBurst() {
        const WatchRules rules = readWatchRules(writeWatchRules(presetWatchRules()));
        const Limit byRate = adoptedLimit(rules.at(0), Unit::Tokens);
        QCOMPARE(byRate.amount.count, 50 * 60);
        QCOMPARE(byRate.burst.value_or(Quantity()).count, 500);
        QCOMPARE(adoptedLimit(rules.at(3), Unit::Requests).amount.count, 500 / 100);
    }

    void timesAreReadInAnyUnit() {
        for (const double unit : {1.0, 1e3, 1e6, 1e9}) {
            redis_->call("FLUSHALL");
            redis_->call("ZADD", "rate:free:minute:ann", unixTime(70s, unit), "old", unixTime(5s, unit),
                         "new");
            redis_->call("HSET", "rate_limit:holysheep:gpt4", "tokens", "0", "last_update",
                         unixTime(2s, unit));
            auto keys = read();
            QCOMPARE(keys["rate:free:minute:ann"].used, 1);
            QCOMPARE(keys["rate_limit:holysheep:gpt4"].remaining, 100);
        }
    }

    void aKeyThatWouldMisleadHasNoGauge() {
        redis_->call("ZADD", "rate:free:minute:ahead", unixTime(-1h), "a");
        redis_->call("ZADD", "rate:free:minute:ranks", "3", "a");
        redis_->call("HSET", "rate:free:day", "tokens", "5000", "last_update", unixTime(1s));
        redis_->call("HSET", "rate:pro:day", "tokens", "5", "last_update", "812.5");
        redis_->call("SET", "rate_limit:time", unixTime(1s), "EX", "50");
        const auto keys = read();
        QCOMPARE(keys.size(), 5U);
        for (const auto& [name, key] : keys) {
            QVERIFY2(!key.fill() && !key.note.empty(), name.c_str());
        }
    }

    void refillKeepsTheExpiryAndResetDeletes() {
        const std::string binary("rate_limit:\xff\0", 13);
        redis_->call("SET", binary, "9", "EX", "600");
        redis_->call("HSET", "rate:free:day", "tokens", "5", "last_update", unixTime(1s));
        redis_->call("ZADD", "rate:free:minute:ann", unixTime(5s), "a");
        const auto keys = read();
        QCOMPARE(keys.size(), 3U);
        for (const auto& entry : keys) {
            change(entry.second, WatchChange::Refill);
        }
        QCOMPARE(redis_->call("GET", binary).text, "0");
        QVERIFY(redis_->call("TTL", binary).integer > 0);
        QCOMPARE(redis_->call("HGET", "rate:free:day", "tokens").text, "1000");
        change(keys.at("rate_limit:\\xff\\x00"), WatchChange::Reset);
        QCOMPARE(redis_->call("DBSIZE").integer, 1);

        redis_->call("SET", "rate:free:day", "something else");
        CHECK_CONTAINS(failureOf([&] { change(keys.at("rate:free:day"), WatchChange::Reset); }),
                       "left as it is");
        QCOMPARE(redis_->call("DBSIZE").integer, 1);
    }

    void theCommandProposesRulesAndChangesOnlyWhenConfirmed() {
        redis_->call("SET", "quota:ann", "3", "EX", "600");
        redis_->call("SET", "quota:bob", "3", "EX", "600");
        const auto run = [&](const QStringList& options) {
            return ctl(QStringList{"watch", "--redis", asQString(redis_->url())} + options);
        };
        QCOMPARE(readWatchRules(run({"--propose"}).out.toStdString()).at(0).keys, "quota:{user}");
        QCOMPARE(run({"--reset", "quota:ann"}).status, 2);
        QCOMPARE(redis_->call("DBSIZE").integer, 2);
        QCOMPARE(run({"--reset", "quota:ann", "--yes"}).status, 0);
        QCOMPARE(redis_->call("DBSIZE").integer, 1);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::WatchTest)
#include "watch_test.moc"
