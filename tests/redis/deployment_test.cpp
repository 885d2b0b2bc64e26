#include "core/admin/backup.h"
#include "core/admin/operations.h"
#include "core/base/files.h"
#include "core/redis/cluster.h"
#include "core/watch/watcher.h"
#include "tests/support/callers.h"
#include "tests/support/certificates.h"
#include "tests/support/check.h"
#include "tests/support/flaky_link.h"
#include "tests/support/look.h"
#include "tests/support/redis_process.h"
#include "tests/support/test_gateway.h"

#include <QBuffer>
#include <QRegularExpression>

// Redis as teams run it.
namespace headgate::test {
namespace {

std::string failureAt(const std::string& url) {
    return failureOf([&] { TestRedis(RedisAddress::parse(url)).call("PING"); });
}

RedisAddress userAsDocumented(const RedisProcess& server, const std::string& role) {
    return TestRedis(server.address()).addressAs(role).redis;
}

} // namespace

class DeploymentTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void readsSentinelAndTlsUrls() {
        const RedisAddress address = RedisAddress::parse(
            "rediss+sentinel://ops:p%2C@one,[::1]:26380,three:1/main/2?ca=/etc/a%20b.pem");
        QCOMPARE(address.password, "p,");
        QCOMPARE(address.text(),
                 "rediss+sentinel://ops:@one:26379,[::1]:26380,three:1/main/2?ca=/etc/a%20b.pem");
        QCOMPARE(RedisAddress::parse(address.text()).moreSentinels.back().tlsFiles.authority, "/etc/a b.pem");
        QCOMPARE(RedisAddress::parse("redis+sentinel://:top,secret@one/main").password, "top,secret");
        CHECK_CONTAINS(failureAt("redis+sentinel://one,two"), "lacks the master's name");
        CHECK_CONTAINS(failureAt("redis://host?ca=/a.pem"), "does not ask for TLS");
        QCOMPARE(slotOf("123456789"), 0x31C3);
        QCOMPARE(slotOf("a{tag}b{c}"), slotOf("tag"));
        QVERIFY(slotOf("a{}{tag}") != slotOf("tag"));
    }

    void theDocumentedRightsAreEnoughForEachRoleAndNoMore() {
        const RedisProcess server;
        server.call("SET", "rate_limit:another-programs", "3");
        TestRedis asOperator(userAsDocumented(server, "operator"));
        asOperator.apply(withModels("limits: [{concurrent: 1}, {usd: 1, per: day}]"));
        const std::string key = asOperator.key("alice");

        TestRelay relay;
        GatewayOptions options{.workspace = asOperator.address(), .relays = {{"default", relay.target()}}};
        CHECK_CONTAINS(failureOf([&] { const Gateway gateway(options); }), "give it +bzmpop.");
        options.workspace = {userAsDocumented(server, "gateway")};
        const Gateway gateway(options);
        relay.pause();
        Chat chat = waiting("Hello");
        chat.key = key;
        HttpCall first(gateway.url().endpoint, chat.wire());
        HttpCall second(gateway.url().endpoint, chat.wire());
        QTRY_VERIFY(server.call("CLIENT", "LIST").text.contains("cmd=bzmpop"));
        relay.release();
        QCOMPARE(first.finish().status + second.finish().status, 400);

        asOperator.wait(resetBuckets(asOperator.workspace(), {}, {}));
        asOperator.wait(block(asOperator.workspace(), {user("bob")}, {}));
        TestRedis asViewer(userAsDocumented(server, "viewer"));
        QCOMPARE(look(asViewer.address()).status->headline.today.requests, 2);
        QCOMPARE(look(asOperator.address()).status->state, Status::State::Live);
        QBuffer backup;
        backup.open(QIODevice::ReadWrite);
        asViewer.wait(backUp(asViewer.workspace(), backup));
        backup.seek(0);
        asOperator.wait(restore(asOperator.workspace(), backup, Existing::Replace, {}));
        QCOMPARE(send(gateway.url().endpoint, chat).status, 200);
        for (const Reply& denial : server.call("ACL", "LOG").items) {
            QCOMPARE(denial.field("object").text, "rate_limit:another-programs");
        }
        CHECK_CONTAINS(failureOf<RedisDenied>([&] { asViewer.key("mallory"); }), "lacks a right");
    }

    void tlsChecksTheAuthorityAndTheHostName() {
        Certificates files;
        files.certify("server", "DNS:localhost");
        files.certify("client");
        const std::string folder = files.path().toStdString();
        const std::uint16_t port = unusedEndpoint().port;
        const RedisProcess server(fmt::format("tls-port {1}\ntls-cert-file {0}/server.pem\ntls-key-file "
                                              "{0}/server.key\ntls-ca-cert-file {0}/authority.pem",
                                              folder, port));
        const auto url = [&](const char* host, const std::string& query) {
            return fmt::format("rediss://{}:{}?{}", host, port, query);
        };
        const std::string own = fmt::format("cert={0}/client.pem&key={0}/client.key", folder);
        const std::string authority = "ca=" + folder + "/authority.pem";
        const TestGateway rig(withModels(""), RedisAddress::parse(url("localhost", own + '&' + authority)));
        QCOMPARE(rig.send().status, 200);
        CHECK_CONTAINS(failureAt(url("127.0.0.1", own + '&' + authority)),
                       "not trusted: IP address mismatch");
        CHECK_CONTAINS(failureAt(url("localhost", own)), "its TLS certificate is not trusted");
        CHECK_CONTAINS(failureAt(url("localhost", authority)), "Cannot reach Redis");
        CHECK_CONTAINS(failureAt(url("localhost", "ca=" + folder + "/none.pem")),
                       "none.pem as the TLS authority");
    }

    void aTlsClusterThatAnnouncesAddressesIsCheckedAgainstTheUrlsHost() {
        Certificates files;
        files.certify("server", "DNS:localhost");
        const std::string folder = files.path().toStdString();
        const std::uint16_t port = unusedEndpoint().port;
        const RedisProcess server(fmt::format(
            "tls-port {1}\ntls-cert-file {0}/server.pem\ntls-key-file {0}/server.key\ntls-auth-clients no\n"
            "tls-ca-cert-file {0}/authority.pem\ntls-cluster yes\ncluster-enabled yes\ncluster-port {2}\n"
            "cluster-announce-ip 127.0.0.1",
            folder, port, unusedEndpoint().port));
        server.call("CLUSTER", "ADDSLOTSRANGE", "0", "16383");
        await("the Cluster is up",
              [&] { return server.call("CLUSTER", "INFO").text.starts_with("cluster_state:ok"); });
        const auto url = [&](const char* host) {
            return fmt::format("rediss://{}:{}?ca={}/authority.pem", host, port, folder);
        };
        TestRedis redis(RedisAddress::parse(url("localhost")));
        QCOMPARE(redis.call("CLUSTER", "SLOTS").items.at(0).items.at(2).items.at(0).text, "127.0.0.1");
        QCOMPARE(redis.call("INCR", "calls").integer, 1);
        CHECK_CONTAINS(failureAt(url("127.0.0.1")), "not trusted: IP address mismatch");
    }

    void aDistantRedisShowsInTheJournalsWait() {
        const RedisProcess server;
        FlakyLink link(server.address().endpoint);
        TestGateway rig(withModels(""), server.address(),
                        [&](GatewayOptions& options) { options.workspace.redis.endpoint = link.endpoint(); });
        QCOMPARE(rig.send().status, 200);
        link.delayReplies(100ms);
        const Stopwatch calling;
        const HttpResult result = rig.send();
        const Duration took = calling.elapsed();
        QVERIFY(std::stoi(result.header("x-headgate-wait-ms")) >= 100); // For the admission.
        const CallStory story = rig.lastCall().story;
        QVERIFY(story.waited >= 200ms); // For the booking too.
        QVERIFY(story.waited + story.took <= 2 * took);
    }

    void aFailoverIsFollowedAndTheBookingsThatItLostAreMadeAgain() {
        SentinelGroup group;
        CHECK_CONTAINS(failureAt(group.sentinel.value().address().text()),
                       "is a sentinel; write its URL as redis+sentinel://");
        CHECK_CONTAINS(failureAt(group.url() + "2"), "watches no master 'main2'");
        TestGateway rig(withModels("limits: [{requests: 6, per: hour}, {usd: 1, per: day}]"),
                        RedisAddress::parse(group.url()));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest& request) {
            answer.pausesAfter = request.prompt == "slow" ? std::optional(0) : std::nullopt;
        });
        QCOMPARE(rig.send().status, 200);
        const auto replicated = rig.begin({.prompt = "slow"});
        await("the replica has the hold",
              [&] { return !group.replica.call("KEYS", "*holds:*").items.empty(); });
        CHECK_CONTAINS(failureOf([&] { TestRedis(group.replica.address()).key("bob"); }), "it is a replica");

        group.primary.call("ACL", "SETUSER", "default", "-psync", "-sync");
        group.primary.call("CLIENT", "KILL", "TYPE", "replica");
        QCOMPARE(rig.send().status + rig.send().status, 400);
        const auto notReplicated = rig.begin({.prompt = "slow"});
        QTRY_COMPARE(rig.relay.count(), 5);
        group.primary.kill();
        QCOMPARE(rig.send().status, 503);
        await("calls go again", [&] { return rig.send().status == 200; });
        rig.relay.release();
        QCOMPARE(replicated->finish().status + notReplicated->finish().status, 400);

        failureOf([&] { rig.redis.call("PING"); }); // The test's own connection was to the old primary.
        QCOMPARE(rig.redis.today().requests, 6);
        QCOMPARE(rig.redis.today().spent, usd("0.00072"));
        QCOMPARE(rig.inFlight(), 0);
        QCOMPARE(rig.send().status, 429);
        CHECK_CONTAINS(look(rig.redis.address()).status->alerts.at(0).message, "Redis lost writes");
    }

    void aSlotThatMovesUnderLoadFailsNoCallAndForgetsNothing() {
        Cluster cluster;
        const std::string meta = "headgate:{default}:meta";
        const RedisAddress stranger = cluster.node((cluster.ownerOf(meta) + 2) % 3).address();
        TestGateway rig(withModels("limits: [{concurrent: 3}, {usd: 1000, per: month}]"), stranger,
                        [](GatewayOptions& options) { options.redisTimeout = 1min; });
        Callers callers(6, [&](int) { return rig.send(waiting("Hello")); });
        for (int move = 0; move < 3; ++move) {
            callers.awaitMore(50);
            const std::size_t owner = cluster.ownerOf(meta);
            cluster.moveSlotOf(meta, [&] { rig.redis.wait(rig.redis.workspace().loadPolicy(1)); });
            QVERIFY(cluster.ownerOf(meta) != owner);
        }
        callers.awaitMore(50);
        callers.stop();
        QCOMPARE(callers.count(200), callers.total());
        Totals booked;
        for (const UsageRow& row :
             rig.redis.usage({}, QDate::currentDate().addDays(-1), QDate::currentDate().addDays(1))) {
            booked.add(row.totals);
        }
        QCOMPARE(booked.requests, rig.relay.count());
        QCOMPARE(rig.inFlight(), 0);
        QVERIFY(!rig.inspection().loss);
        QCOMPARE(joined(rig.redis.wait(listWorkspaces(rig.redis.workspace().redis()))), "default");
    }

    void watchedKeysAreFoundOnEveryPrimaryByAViewer() {
        Cluster cluster;
        TestRedis redis(cluster.node(0).address());
        for (int number = 0; number < 60; ++number) {
            redis.call("SET", fmt::format("rate_limit:{}", number), "3", "EX", "600");
        }
        RedisAddress viewer;
        for (std::size_t index = 0; index < 3; ++index) {
            QVERIFY(cluster.node(index).call("DBSIZE").integer > 0);
            cluster.node(index).call("ACL", "SETUSER", "viewer", "on", ">look", "~*", "+@read",
                                     "+@connection", "+eval_ro", "+evalsha_ro", "+time", "+cluster|slots");
            viewer = {cluster.node(index).address().endpoint, "viewer", "look"};
        }
        RedisConnection connection(viewer);
        Watcher watcher(connection, presetWatchRules());
        QVERIFY(redis.wait(watcher.discover(systemNow())));
        const std::vector<WatchedKey> keys = redis.wait(watcher.read(systemNow()));
        QCOMPARE(std::ranges::count(keys, 3, &WatchedKey::used), 60);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::DeploymentTest)
#include "deployment_test.moc"
