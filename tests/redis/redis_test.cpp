#include "tests/support/check.h"
#include "tests/support/program.h"
#include "tests/support/test_redis.h"
#include "tests/support/test_relay.h"

#include <QDir>
#include <QStandardPaths>
#include <QTemporaryDir>

#include <csignal>

namespace headgate::test {
namespace {

Reply callAt(const RedisAddress& address, Command command) {
    const EventLoop loop;
    RedisConnection redis(address);
    return loop.wait(redis.call(std::move(command)));
}

std::string failureAt(const RedisAddress& address) {
    return failureOf([&] { callAt(address, Command("PING")); });
}

} // namespace

class RedisTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void readsUrls() {
        const RedisAddress full = RedisAddress::parse(" rediss://ops:p%40ss@cache.example:6380/3\n");
        QVERIFY((full.endpoint == Endpoint{"cache.example", 6380, true}));
        QCOMPARE(full.password, "p@ss");
        QCOMPARE(full.text(), "rediss://ops:@cache.example:6380/3");
        QCOMPARE(RedisAddress::parse(full.text()).user, "ops");
        QCOMPARE(RedisAddress::parse("redis://secret@[::1]").text(), "redis://[::1]:6379");
        QCOMPARE(RedisAddress::parse("redis://secret@[::1]").password, "secret");
        QCOMPARE(RedisAddress::parse("unix:///run/redis.sock?db=2").text(), "unix:///run/redis.sock?db=2");
    }

    void aBadUrlIsExplainedWithoutItsPassword() {
        for (const char* url : {"hunter2@host:6379", "http://:hunter2@host", "redis://:hunter2#x@host",
                                "redis://:hunter2/x@host", "redis://:hunter2@host:port", "redis://:hunter2@",
                                "redis://:hunter2@host/db"}) {
            const std::string message = failureOf<BadInput>([&] { RedisAddress::parse(url); });
            CHECK_CONTAINS(message, "Redis URL");
            QVERIFY2(!message.contains("hunter2"), url);
        }
    }

    void eachFailureNamesItsCauseAndMend() {
        TestRedis redis;
        RedisAddress address{.endpoint = redis.listenOnTcp(), .password = "unwanted"};
        CHECK_CONTAINS(failureAt(address), "has no password; take it out of the URL");
        redis.call("CONFIG", "SET", "requirepass", "right");
        CHECK_CONTAINS(failureAt(address), "rejected the user or password");
        address.password.clear();
        CHECK_CONTAINS(failureAt(address), "needs a password");
        address.password = "right";
        QCOMPARE(failureAt(address), "");
        CHECK_CONTAINS(failureAt({.endpoint = unusedEndpoint()}), "(connection refused); check the address");
        const TestRelay notRedis;
        CHECK_CONTAINS(failureAt({.endpoint = notRedis.target().url.endpoint}), "is not Redis");
    }

    void reconnectsAndReloadsScripts() {
        TestRedis redis;
        redis.apply(withModels(""));
        callAt(redis.address().redis, Command("SCRIPT", "FLUSH"));
        callAt(redis.address().redis, Command("CLIENT", "KILL", "TYPE", "normal"));
        failureOf(
            [&] { redis.call("PING"); }); // Only a command sent this soon after can meet the dead connection.
        QCOMPARE(redis.apply(withModels("")), 2);
    }

    void theThrowawayServerLeavesNothingBehind() {
        std::optional<EmbeddedRedis> server = EmbeddedRedis::throwaway();
        const RedisAddress address = server->address();
        QCOMPARE(callAt(address, Command("CONFIG", "GET", "port")).items.at(1).text, "0");
        server.reset();
        QTRY_VERIFY(!QFileInfo(QString::fromStdString(address.endpoint.socketPath)).dir().exists());
    }

    void theLocalServerIsSharedAndKeepsItsData() {
        const QTemporaryDir folder;
        std::optional<EmbeddedRedis> first = EmbeddedRedis::persistent(folder.path());
        std::optional<EmbeddedRedis> second = EmbeddedRedis::persistent(folder.path());
        const RedisAddress address = first->address();
        first.reset();
        callAt(address, Command("SET", "kept", "yes"));
        second.reset();
        QTRY_VERIFY(QFile::exists(folder.filePath("stopped")));
        CHECK_CONTAINS(failureAt(address), "Cannot reach");
        for (int round = 0; round < 5; ++round) { // Each start meets the last one's server as it stops.
            QCOMPARE(callAt(EmbeddedRedis::persistent(folder.path()).address(), Command("GET", "kept")).text,
                     "yes");
        }
    }

    void theLocalServerStopsWhenItsOwnerIsKilled() {
        const QTemporaryDir home;
        const Environment environment{{"XDG_DATA_HOME", home.path()}};
        QCOMPARE(ctl({"policy", "apply", "-"}, environment, withModels("").c_str()).status, 0);
        const TestRelay relay;
        Program owner(HEADGATECTL, {"serve", "--listen", "0", "--relay", relay.target().url.text().c_str()},
                      environment);
        owner.url();
        const RedisAddress address{
            .endpoint = {.socketPath = home.filePath("headgate/redis.sock").toStdString()}};
        QCOMPARE(failureAt(address), "");
        owner.process().kill();
        QTRY_VERIFY(!failureAt(address).empty());
    }

    void theLocalServerNeedsOnlyProgramsThatEveryDebianHas() {
        const QTemporaryDir home;
        for (const QString program : {"bash", "flock", "setpriv", "rm", "touch", "redis-server"}) {
            QVERIFY(QFile::link(QStandardPaths::findExecutable(program), home.filePath(program)));
        }
        const Environment environment{{"XDG_DATA_HOME", home.path()}, {"PATH", home.path()}};
        QCOMPARE(ctl({"policy", "apply", "-"}, environment, withModels("").c_str()).status, 0);
        QTRY_VERIFY(QFile::exists(home.filePath("headgate/stopped")));
    }

    void theLocalServerIsStartedAgainIfItIsKilled() {
        const QTemporaryDir folder;
        const EmbeddedRedis server = EmbeddedRedis::persistent(folder.path());
        callAt(server.address(), Command("SET", "kept", "yes"));
        const QString info = QString::fromStdString(callAt(server.address(), Command("INFO", "server")).text);
        const int process = info.section("process_id:", 1).section('\r', 0, 0).toInt();
        QVERIFY(process > 0 && kill(process, SIGKILL) == 0);
        QTRY_VERIFY(kill(process, 0) != 0 && failureAt(server.address()).empty());
        QCOMPARE(callAt(server.address(), Command("GET", "kept")).text, "yes");
    }

    void aLocalStoreThatEndsInZerosStartsAndSaysWhatWasLost() {
        const QTemporaryDir folder;
        std::optional<EmbeddedRedis> server = EmbeddedRedis::persistent(folder.path());
        QCOMPARE(server->loss(), "");
        callAt(server->address(), Command("SET", "kept", "yes"));
        callAt(server->address(), Command("SET", "torn", "yes"));
        server.reset();
        QTRY_VERIFY(QFile::exists(folder.filePath("stopped")));

        QFile log(folder.filePath("appendonlydir/appendonly.aof.1.incr.aof"));
        QVERIFY(log.resize(log.size() - 4) && log.resize(log.size() + 100'000));
        server = EmbeddedRedis::persistent(folder.path());
        CHECK_CONTAINS(server->loss(), "The last 100000 bytes of the Local store never reached the disk");
        QCOMPARE(callAt(server->address(), Command("GET", "kept")).text, "yes");
        QVERIFY(callAt(server->address(), Command("GET", "torn")).isNil());
    }

    void aServerThatCannotStartSaysWhy() {
        const QTemporaryDir folder;
        QFile damaged(folder.filePath("appendonly.aof"));
        QVERIFY(damaged.open(QIODevice::WriteOnly) && damaged.write("*not a log\n") > 0 && damaged.flush());
        CHECK_CONTAINS(failureOf([&] { EmbeddedRedis::persistent(folder.path()); }), "Bad file format");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::RedisTest)
#include "redis_test.moc"
