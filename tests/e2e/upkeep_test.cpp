#include "core/admin/operations.h"
#include "tests/support/certificates.h"
#include "tests/support/check.h"
#include "tests/support/redis_process.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/test_gateway.h"

#include <QJsonObject>

#include <thread>

// Running Headgate: backups, the doctor, TLS, logs and stopping.
namespace headgate::test {
namespace {

Finished on(const TestRedis& redis, const QStringList& arguments) {
    return ctl(arguments, {{"HEADGATE_REDIS_URL", redis.url().c_str()}});
}

/// Without the age of the catalogue, which depends on the day of the test.
QString findingsOf(const Finished& doctor, const QString& level) {
    QStringList lines;
    for (const auto& row : doctor.json()) {
        if (const QJsonObject finding = row.toObject();
            finding["level"] == level && !finding["finding"].toString().contains("days old")) {
            lines.append(finding["finding"].toString() + ' ' + finding["mend"].toString());
        }
    }
    return lines.join('\n');
}

} // namespace

class UpkeepTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aBackupCarriesAWholeWorkspace() {
        TestGateway rig(withModels(""));
        rig.redis.apply(withModels("limits: [{requests: 5, per: hour}, {concurrent: 1}, {usd: 2, per: "
                                   "month}]\ntiers: {t: [m]}\nroutes: [{tier: t}]"));
        rig.send({.model = "auto"});
        rig.send({rig.redis.key("zoë {a}: \"b\""), "n"});
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 0; });
        rig.send();
        rig.redis.wait(block(rig.redis.workspace(), {user("eve")}, {"ops", "a leak"}));
        rig.relay.pause();
        const auto inFlight = rig.begin();
        QTRY_COMPARE(rig.relay.count(), 4);
        QTRY_COMPARE(rig.redis.call("HGET", rig.redis.workspace().key("meta"), "folded").text, "3");
        const ScratchFolder folder;
        const QString file = folder.path("backup.jsonl");
        QCOMPARE(on(rig.redis, {"backup", file}).status, 0);
        QCOMPARE(QFile::permissions(file) & (QFile::ReadGroup | QFile::ReadOther), 0);
        CHECK_CONTAINS(on(rig.redis, {"backup", file}).err, "exists; name another file");

        TestRedis other;
        QCOMPARE(on(other, {"restore", file}).status, 0);
        for (const char* report : {"usage --by user,model,day --json", "calls --json", "keys list --json",
                                   "holds list --json", "policy show", "policy show 1"}) {
            const Finished original = on(rig.redis, QString(report).split(' '));
            QVERIFY2(original.out.size() > 50, report);
            QCOMPARE(on(other, QString(report).split(' ')).out, original.out);
        }
        for (const Reply& key : rig.redis.call("KEYS", "*").items) {
            const bool isOfRunningGateways = key.text.ends_with(":writers") ||
                                             key.text.ends_with(":reports") || key.text.contains(":holds:");
            QCOMPARE(other.call("EXISTS", key.text).integer, isOfRunningGateways ? 0 : 1);
        }
        QCOMPARE(on(other, {"policy", "history", "--json"}).json().size(),
                 on(rig.redis, {"policy", "history", "--json"}).json().size() + 1);

        rig.relay.release();
        QCOMPARE(inFlight->finish().status, 200);
        rig.options.workspace = other.address();
        const Gateway moved(rig.options);
        QCOMPARE(rig.beginAt(moved)->finish().status, 200);
        QCOMPARE(rig.beginAt(moved)->finish().header("x-headgate-limit"), "everyone: 5 requests per hour");
    }

    void restoringOverARunningWorkspaceBooksNothingTwice() {
        TestGateway rig(withModels(""));
        const ScratchFolder folder;
        const QString file = folder.path("backup.jsonl");
        const Chat leaked{rig.redis.key("leaked")};
        rig.send();
        on(rig.redis, {"backup", file});
        rig.send();
        const Finished refused = on(rig.redis, {"restore", file});
        QCOMPARE(refused.status, 2);
        CHECK_CONTAINS(refused.err, "exists; name another with --workspace");
        rig.redis.wait(revokeKey(rig.redis.workspace(), keyIdOf(hashOfSecret(leaked.key))));
        QCOMPARE(on(rig.redis, {"restore", file, "--force"}).status, 0);
        QCOMPARE(rig.send().status, 200);
        QCOMPARE(rig.send(leaked).status, 401);
        QCOMPARE(rig.redis.today().requests, 3);
    }

    void aRestoreThatFailsLeavesTheWorkspaceAsItWas() {
        TestGateway rig(withModels(""));
        const ScratchFolder folder;
        const QString file = folder.path("backup.jsonl");
        on(rig.redis, {"backup", file});
        rig.send();
        CHECK_CONTAINS(on(rig.redis, {"restore", file, "--force", "--message", QString(2001, 'x')}).err,
                       "shorten it");
        rig.redis.call("ACL", "SETUSER", "default", "-rename");
        CHECK_CONTAINS(on(rig.redis, {"restore", file, "--force"}).err, "lacks a right");
        rig.redis.call("CONFIG", "SET", "maxmemory", "1");
        CHECK_CONTAINS(on(rig.redis, {"restore", file, "--force"}).err, "is full");
        rig.redis.call("CONFIG", "SET", "maxmemory", "0");
        QCOMPARE(rig.redis.today().requests, 1);
        QVERIFY(rig.redis.call("KEYS", "*restoring*").items.empty());
    }

    void aCallThatWaitsWhenTheGatewayStopsIsToldSoAndNeverSent() {
        TestGateway rig(withModels("limits: [{concurrent: 1}]"),
                        [](GatewayOptions& options) { options.grace = 1min; });
        rig.relay.pause();
        const auto inFlight = rig.begin();
        QTRY_COMPARE(rig.relay.count(), 1);
        const auto queued = rig.begin(waiting("later"));
        QTRY_COMPARE(rig.waiting(), 1);
        const std::jthread stopping([&] { rig.gateway.reset(); });
        const HttpResult told = queued->finish();
        rig.relay.release();
        QCOMPARE(told.errorCode(), "gateway_stopping");
        QCOMPARE(inFlight->finish().status, 200);
        QCOMPARE(rig.relay.count(), 1);
    }

    void aDamagedOrNewerBackupOrWorkspaceIsLeftUntouched() {
        TestRedis redis;
        redis.apply(withModels(""));
        const ScratchFolder folder;
        const QString file = folder.path("backup.jsonl");
        on(redis, {"backup", file});
        const QByteArray sound = folder.read("backup.jsonl");
        const std::int64_t writes = redis.writes();
        for (const auto& [bytes, cause] :
             {std::pair(sound.left(sound.size() / 2), "cut short"),
              {QByteArray(sound).replace("\"changes\"", "\"changed\""), "checksum is wrong"},
              {QByteArray(sound).replace("backup\":2", "backup\":3"), "newer Headgate"},
              {QByteArray("models: {}"), "not a backup"}}) {
            folder.write("backup.jsonl", bytes);
            CHECK_CONTAINS(on(redis, {"restore", file, "--force"}).err, cause);
        }
        QCOMPARE(redis.writes(), writes);
        folder.write("backup.jsonl", "\xEF\xBB\xBF" + QByteArray(sound).replace("\n", "\r\n"));
        QCOMPARE(on(redis, {"restore", file, "--workspace", "copy"}).status, 0);
        redis.call("HSET", redis.workspace().key("meta"), "format", "3");
        CHECK_CONTAINS(on(redis, {"restore", file, "--force"}).err, "written by a newer Headgate");
        CHECK_CONTAINS(on(redis, {"backup", file, "--force"}).err, "written by a newer Headgate");
        QCOMPARE(redis.call("HGET", redis.workspace().key("meta"), "format").text, "3");
    }

    void theDoctorSaysWhatIsWrongAndHowToMendIt() {
        const RedisProcess server("appendonly yes");
        TestGateway rig(withModels("limits: [{usd: 5, per: day}]"), server.address());
        const Finished healthy =
            on(rig.redis, {"doctor", "--json", "--relay", rig.relay.target().url.text().c_str()});
        QCOMPARE(healthy.status, 0);
        QCOMPARE(findingsOf(healthy, "warning") + findingsOf(healthy, "unknown"), "");
        CHECK_CONTAINS(findingsOf(healthy, "ok"), "takes connections");

        server.call("CONFIG", "SET", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru", "appendonly",
                    "no");
        rig.redis.apply("models: {m: {price: {input: 1, output: 1}, relay: second}}");
        const Finished sick =
            on(rig.redis, {"doctor", "--json", "--relay", ("http://" + unusedEndpoint().text()).c_str()});
        QCOMPARE(sick.status, 1);
        for (const char* problem :
             {"Set maxmemory-policy to noeviction", "--relay second=URL", "connection refused"}) {
            CHECK_CONTAINS(findingsOf(sick, "problem"), problem);
        }
        CHECK_CONTAINS(findingsOf(sick, "warning"), "Set appendonly to yes");
        CHECK_CONTAINS(findingsOf(sick, "warning"), "no budget for everyone");
        QCOMPARE(rig.relay.count(), 0);

        const QString viewer = QString::fromStdString(rig.redis.addViewer().text()).replace(":@", ":look@");
        const Finished looking = ctl({"doctor", "--redis", viewer, "--workspace", "none"});
        for (const char* finding : {"may only look", "Give it +info", "There is no workspace 'none'"}) {
            CHECK_CONTAINS(looking.out, finding);
        }
        CHECK_CONTAINS(ctl({"doctor", "--redis", ("redis://" + unusedEndpoint().text()).c_str()}).out,
                       "Cannot reach Redis");
    }

    void theListenerSpeaksTlsIfGivenACertificate() {
        Certificates files;
        files.certify("gateway", "IP:127.0.0.1");
        TestGateway rig(withModels(""));
        const QStringList serve{"serve",
                                "--listen",
                                "0",
                                "--redis",
                                rig.redis.url().c_str(),
                                "--relay",
                                rig.relay.target().url.text().c_str(),
                                "--tls-cert",
                                files.filePath("gateway.pem"),
                                "--tls-key"};
        CHECK_CONTAINS(ctl(serve + QStringList{files.filePath("authority.key")}).err,
                       "as the TLS key of that certificate");
        Program gateway(HEADGATECTL, serve + QStringList{files.filePath("gateway.key")},
                        {{"HEADGATE_RELAY_KEY", rig.relay.target().key.c_str()}});
        Endpoint secure = gateway.url().endpoint;
        QVERIFY(!failureOf([&] { send({secure.host, secure.port}, {rig.key}); }).empty());
        secure.tlsFiles.authority = files.filePath("authority.pem").toStdString();
        QCOMPARE(send(secure, {rig.key}).status, 200);

        rig.relay.pause(2);
        HttpCall(secure, Chat{rig.key, "m", R"("stream":true)"}.wire()).readUntil("data:");
        QTRY_COMPARE(rig.lastCall().outcome, Outcome::Estimated);
    }

    void afterSigtermStreamsHaveTheirGraceAndAreSettledAndTheLogIsJson() {
        TestGateway rig(withModels(""));
        Program gateway(HEADGATECTL,
                        {"serve", "--listen", "0", "--grace", "200ms", "--log-format", "json", "--redis",
                         rig.redis.url().c_str(), "--relay", rig.relay.target().url.text().c_str()},
                        {{"HEADGATE_RELAY_KEY", rig.relay.target().key.c_str()}});
        const Endpoint endpoint = gateway.url().endpoint;
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 0; });
        const std::string failed = send(endpoint, {rig.key}).header("x-headgate-call-id");
        rig.relay.pause(2);
        HttpCall endless(endpoint, Chat{rig.key, "m", R"("stream":true)"}.wire());
        endless.readUntil("data:", 2);
        gateway.process().terminate();
        const Finished ended = gateway.finish();
        QCOMPARE(ended.status, 0);
        QCOMPARE(rig.lastCall().outcome, Outcome::Estimated);
        QCOMPARE(rig.inFlight(), 0);

        QStringList events;
        for (const QString& line : ended.err.split('\n', Qt::SkipEmptyParts)) {
            const QJsonDocument entry = QJsonDocument::fromJson(line.toUtf8());
            QVERIFY2(QDateTime::fromString(entry["time"].toString(), Qt::ISODateWithMs).isValid(),
                     qPrintable(line));
            events.append(entry["level"].toString() + ' ' + entry["event"].toString() +
                          entry["call"].toString());
        }
        QCOMPARE(events, (QStringList{"info starting", "info serving",
                                      "warning relay_failed" + asQString(failed), "info stopping"}));
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::UpkeepTest)
#include "upkeep_test.moc"
