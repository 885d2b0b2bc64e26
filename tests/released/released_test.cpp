#include "core/base/files.h"
#include "core/limiter/survey.h"
#include "tests/support/check.h"
#include "tests/support/redis_process.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/test_gateway.h"

#include <QStandardPaths>

#include "core/migration/migration.h"
#include <filesystem>

// What a release stored, opened and used by today's programs; see 0.1.0/README.md.
namespace headgate::test {
namespace {

constexpr const char* fixtures = HEADGATE_SOURCE "/tests/released/0.1.0/";
constexpr const char* readAt = "2027-01-01T11:53:00Z";
constexpr const char* releasedGatewayRights = "~headgate:* +@read +@connection +eval_ro +evalsha_ro +time "
                                              "+eval +evalsha +hset +hdel +xadd +zadd +zrem +unlink +bzmpop";

QString fixtureText(const std::string& name) {
    return QString::fromStdString(userFileText(fixtures + name));
}

QJsonValue jsonIn(const QString& text) {
    return QJsonDocument::fromJson('[' + text.toUtf8() + ']')[0];
}

std::string given(const char* kind, const QString& name) {
    return jsonIn(fixtureText("given.json"))[kind][name].toString().toStdString();
}

/// Adds a line for each place where `found` is not as `recorded`. An object may have gained fields.
void addDifferences(QStringList& differences, const QString& place, const QJsonValue& recorded,
                    const QJsonValue& found) {
    if (recorded.isObject() && found.isObject()) {
        for (const QString& field : recorded.toObject().keys()) {
            addDifferences(differences, place + '.' + field, recorded[field], found[field]);
        }
    } else if (recorded.isArray() && found.isArray() && recorded.toArray().size() == found.toArray().size()) {
        for (qsizetype index = 0; index < recorded.toArray().size(); ++index) {
            addDifferences(differences, QString("%1[%2]").arg(place).arg(index), recorded[index],
                           found[index]);
        }
    } else if (recorded != found) {
        differences.append(place + ": " + QDebug::toString(found) + ", not " + QDebug::toString(recorded));
    }
}

QString lineOf(const Sample::Line& line) {
    return QString::fromStdString(fmt::format(" | {} {} {} {} {} {:.3f} {}", line.name, line.today.requests,
                                              line.today.input, line.today.output, line.today.spent.decimal(),
                                              line.fill.value_or(-1), line.allowed.value_or(-1)));
}

/// A line for each sample of each resolution, as history.txt has them.
QStringList historyOf(const EventLoop& loop, Workspace& workspace, Instant now) {
    QStringList lines;
    for (const Resolution& resolution : resolutions) {
        for (const Sample& sample :
             loop.wait(readSamples(workspace, resolution, now - resolution.reach() + resolution.step, now))) {
            QString text =
                QString::fromStdString(durationText(resolution.step) + ' ' + instantText(sample.at)) +
                lineOf({sample.day, sample.today, sample.fill});
            for (const auto& part : {sample.models, sample.groups, sample.users}) {
                for (const Sample::Line& line : part) {
                    text += lineOf(line);
                }
            }
            lines.append(text);
        }
    }
    return lines;
}

} // namespace

class ReleasedTest : public QObject {
    Q_OBJECT

    ScratchFolder programs_;
    std::optional<ScratchFolder> folder_;
    std::optional<RedisProcess> server_;
    std::optional<TestRedis> redis_;
    std::optional<EmbeddedRedis> local_;
    TestRelay relay_;

    Environment environment() const {
        return {{"HEADGATE_REDIS_URL", redis_->url().c_str()},
                {"HEADGATE_RELAY_KEY", relay_.target().key.c_str()}};
    }
    QString relayUrl() const { return relay_.target().url.text().c_str(); }
    Finished run(const QStringList& arguments) const { return ctl(arguments, environment()); }
    QJsonValue read(const QString& command) const { return jsonIn(run(command.split(' ') << "--json").out); }

    std::unique_ptr<Program> serve() const {
        return std::make_unique<Program>(
            HEADGATECTL, QStringList{"serve", "--listen", "0", "--relay", relayUrl()}, environment());
    }

    void open(const QString& fixture) {
        load(fixture);
        if (const Finished migrated = run({"migrate"}); migrated.status != 0) {
            throw Error("{}", migrated.err.toStdString());
        }
    }

    void load(const QString& fixture) {
        if (fixture == "local-store") {
            redis_.emplace(local_.emplace(EmbeddedRedis::persistent(folder_->path(fixture))).address());
        } else if (fixture.endsWith(".rdb")) {
            redis_.emplace(server_
                               .emplace(fmt::format("dir {}\ndbfilename {}", folder_->path("").toStdString(),
                                                    fixture.toStdString()))
                               .address());
        } else if (redis_.emplace(); fixture.endsWith(".backup")) {
            run({"restore", folder_->path(fixture)});
        } else {
            run({"policy", "apply", folder_->path(fixture)});
        }
    }

    static void addWorkspaces() {
        QTest::addColumn<QString>("fixture");
        for (const char* fixture : {"workspace.rdb", "local-store", "workspace.backup"}) {
            QTest::newRow(fixture) << fixture;
        }
    }

    Money spentBy(const char* name, const QString& month, const char* field = "usd") const {
        for (const QJsonValue row : read("usage --month " + month).toArray()) {
            if (row["user"] == name) {
                return usd(row[field].toString().toStdString());
            }
        }
        throw Error("The ledger has no {}.", name);
    }

    QString differencesFromTheRelease(bool isRestored) const {
        const QJsonObject readings = jsonIn(fixtureText("readings.json")).toObject();
        const QJsonObject restored = jsonIn(fixtureText("readings-restored.json")).toObject();
        QStringList differences(readings.size() == 14 ? 0 : 1, "Readings are missing.");
        for (const QString& command : readings.keys()) {
            QJsonValue recorded = (isRestored && restored.contains(command) ? restored : readings)[command];
            if (isRestored && command == "policy history") { // The restore itself is by whoever runs this.
                QJsonArray entries = recorded.toArray();
                entries[0] = QJsonObject{{"change", recorded[0]["change"]}};
                recorded = entries;
            }
            addDifferences(differences, command, recorded, read(command));
        }
        return differences.join('\n');
    }

private Q_SLOTS:
    /// Every Redis of this test, the Local store's too, starts through a script that stops its clock.
    void initTestCase() {
        const QString script = QString("#!/bin/sh\nSTOPPED_CLOCK=%1 LD_PRELOAD='%2' exec '%3' \"$@\"\n")
                                   .arg(QDateTime::fromString(readAt, Qt::ISODate).toSecsSinceEpoch())
                                   .arg(CLOCK_STOPPED, QStandardPaths::findExecutable("redis-server"));
        QVERIFY(QFile::setPermissions(programs_.write("redis-server", script.toUtf8()),
                                      QFile::ReadOwner | QFile::ExeOwner));
        qputenv("PATH", programs_.path("").toUtf8() + ':' + qgetenv("PATH"));
    }

    void init() {
        std::filesystem::copy(fixtures, folder_.emplace().path("").toStdString(),
                              std::filesystem::copy_options::recursive);
    }

    void cleanup() {
        if (local_) { // The server must have stopped writing before its folder goes.
            local_.reset();
            await("the Local store stops",
                  [&] { return QFile::exists(folder_->path("local-store/stopped")); });
        }
        redis_.reset();
        server_.reset();
    }

    void aWorkspaceReadsAsItDid_data() { addWorkspaces(); }
    void aWorkspaceReadsAsItDid() {
        QFETCH(const QString, fixture);
        open(fixture);
        QCOMPARE(differencesFromTheRelease(fixture.endsWith(".backup")), "");
        QCOMPARE(historyOf(redis_->loop(), redis_->workspace(), at(readAt)),
                 fixtureText("history.txt").trimmed().split('\n'));
    }

    void aViewerIsToldWhichCommandToRun() {
        load("workspace.rdb");
        const std::int64_t writes = redis_->writes();
        CHECK_CONTAINS(run({"usage"}).err, "run 'headgatectl migrate --workspace default'");
        CHECK_CONTAINS(run({"policy", "apply", folder_->path("policy.yaml"), "--force"}).err,
                       "headgatectl migrate");
        QCOMPARE(redis_->writes(), writes);
    }

    void aMigrationSurvivesBeingKilledAfterEveryStep() {
        load("workspace.rdb");
        int steps = 0;
        for (; redis_->wait(Migration(redis_->workspace()).step()) == Migration::State::Working; ++steps) {
            QVERIFY(!failureOf<OlderFormat>([&] { redis_->today(); }).empty());
        }
        QVERIFY(steps > 20);
        QCOMPARE(differencesFromTheRelease(false), "");
    }

    void gatewaysThatStartTogetherMigrateOnceWithTheReleasedRights() {
        load("workspace.rdb");
        Command rights("ACL", "SETUSER", "gateway", "on", ">secret");
        for (const QString& rule : QString(releasedGatewayRights).split(' ')) {
            rights.words.push_back(rule.toStdString());
        }
        redis_->wait(redis_->workspace().redis().call(rights));
        Environment asGateway = environment();
        asGateway["HEADGATE_REDIS_URL"].replace("://", "://gateway:secret@");
        std::vector<std::unique_ptr<Program>> programs(4);
        for (std::unique_ptr<Program>& program : programs) {
            program = std::make_unique<Program>(HEADGATECTL, QStringList{"migrate"}, asGateway);
        }
        for (const std::unique_ptr<Program>& program : programs) {
            const Finished finished = program->finish();
            QVERIFY2(finished.status == 0, qPrintable(finished.err));
        }
        QCOMPARE(differencesFromTheRelease(false), "");
        Program gateway(HEADGATECTL, {"serve", "--listen", "0", "--relay", relayUrl()}, asGateway);
        QCOMPARE(send(gateway.url().endpoint, {given("keys", "ann"), "large"}).status, 200);
        QVERIFY(redis_->call("ACL", "LOG").items.empty());
    }

    void aGatewayWaitsForAnOlderOneAndSaysSo() {
        load("workspace.rdb");
        const std::string writers = redis_->workspace().key("writers");
        const auto leaseUntil = [](Instant end) { return (Packer().array(3) << end << 1us << "").take(); };
        redis_->call("HSET", writers, "older.0", leaseUntil(at(readAt) + 10s));
        const Endpoint endpoint = unusedEndpoint();
        Program gateway(HEADGATECTL,
                        {"serve", "--listen", QString::number(endpoint.port), "--relay", relayUrl()},
                        environment());
        QString log;
        await("the gateway says why it waits", [&] {
            return (log += gateway.process().readAllStandardError())
                .contains("while an older gateway uses it");
        });
        await("/readyz says so too",
              [&] { return get(endpoint, "/readyz").errorMessage().contains("older gateway"); });
        QCOMPARE(get(endpoint, "/readyz").status, 503);
        QCOMPARE(redis_->call("HGET", redis_->workspace().key("meta"), "format").text, "1");

        redis_->call("HSET", writers, "older.0", leaseUntil(at(readAt) - 1s));
        QCOMPARE(send(gateway.url().endpoint, {given("keys", "ann"), "large"}).status, 200);
    }

    void keysBlocksAndBucketsStillBind_data() { addWorkspaces(); }
    void keysBlocksAndBucketsStillBind() {
        QFETCH(const QString, fixture);
        load(fixture); // The gateway migrates it.
        const auto gateway = serve();
        const Endpoint endpoint = gateway->url().endpoint;
        const auto statusOf = [&](const char* owner, const char* model, const char* endUser = "") {
            return send(endpoint, {.key = given("keys", owner),
                                   .model = model,
                                   .headers = {{"x-headgate-user", endUser}, {"x-headgate-max-wait", "0"}}})
                .status;
        };
        const Money before = spentBy("ann", "2027-01");
        QCOMPARE(statusOf("ann", "large"), 200);
        QCOMPARE(spentBy("ann", "2027-01") - before, usd("0.00045"));
        QCOMPARE(statusOf("Zoë", "large-2027"), 200);
        QCOMPARE(statusOf("gone", "small"), 401);
        QCOMPARE(statusOf("brief", "small"), 401);
        QCOMPARE(statusOf("shop", "small", "mallory"), 403);
        QCOMPARE(statusOf("ann", "own"), 403);
        QCOMPARE(statusOf("bob", "small"), 429);          // A sliding window.
        QCOMPARE(statusOf("shop", "small", "cron"), 429); // A leaky bucket.
        QCOMPARE(statusOf("shop", "small", "42"), 200);   // The model itself had room for both.
    }

    void holdsAreSettledAtThePriceOfTheirAdmission() {
        open("workspace.rdb");
        const auto gateway = serve();
        const Endpoint endpoint = gateway->url().endpoint;
        const auto post = [&](const std::string& summary, const std::string& body) {
            const Chat call{.key = given("keys", "shop"), .path = "/headgate/v1/" + summary};
            return HttpCall(endpoint, call.wire(body)).finish().json();
        };
        const auto settle = [&](const char* hold) {
            return post("settle", fmt::format(R"({{"hold":"{}","usage":{}}})", given("holds", hold),
                                              R"({"prompt_tokens":9000,"completion_tokens":1000})"))["usd"]
                .toString();
        };
        QCOMPARE(post("admit", R"({"id":"order-1","model":"large","input_tokens":1})")["hold"].toString(),
                 given("holds", "open").c_str());
        const Money before = spentBy("=cust,7", "2027-01");
        QCOMPARE(settle("open"), "0.028");
        QCOMPARE(settle("settled"), "0.007");
        QCOMPARE(spentBy("=cust,7", "2027-01") - before, usd("0.028"));
        QCOMPARE(read("status")[0]["held"].toString(), "0");

        const Money inDecember = spentBy("42", "2026-12");
        QCOMPARE(settle("lapsed"), "0.028");
        QCOMPARE(inDecember - spentBy("42", "2026-12"), usd("0.004"));
        QCOMPARE(spentBy("42", "2026-12", "unconfirmed_usd"), Money());
    }

    void unconfirmedSpendIsReleased_data() { addWorkspaces(); }
    void unconfirmedSpendIsReleased() {
        QFETCH(const QString, fixture);
        open(fixture);
        const auto usedToday = [&] { return usd(read("status")[0]["used"].toString().toStdString()); };
        const Money before = usedToday();
        QCOMPARE(run({"holds", "release", "--all"}).out, "Released $0.096356 from 5 calls.\n");
        QCOMPARE(before - usedToday(), usd("0.033524"));
        QCOMPARE(spentBy("ann", "2027-01"), usd("0.045168"));
        QCOMPARE(spentBy("ann", "2026-12", "unconfirmed_usd"), Money());
        QCOMPARE(read("holds list"), QJsonArray());
    }

    void aPolicyFileMeansWhatItDid() {
        open("policy.yaml");
        QJsonObject recorded = jsonIn(fixtureText("readings.json"))["policy show"].toObject();
        recorded["base_version"] = 1;
        QJsonObject queue = recorded["queue"].toObject();
        queue.remove("normal"); // The release wrote out this default, which the file does not name.
        recorded["queue"] = queue;
        QStringList differences;
        addDifferences(differences, "policy", recorded, read("policy show"));
        QVERIFY2(differences.isEmpty(), qPrintable(differences.join('\n')));
    }

    void aBatchResumes() {
        open("workspace.rdb");
        const QStringList batch{"batch",         folder_->path("prompts.csv"),
                                "--model",       "large",
                                "--system",      "Be brief.",
                                "--concurrency", "1",
                                "--relay",       relayUrl(),
                                "--json"};
        QStringList differences;
        addDifferences(differences, "batch", jsonIn(fixtureText("given.json"))["batch"],
                       jsonIn(run(batch + QStringList{"--estimate"}).out));
        QVERIFY2(differences.isEmpty(), qPrintable(differences.join('\n')));

        const int earlier = relay_.count();
        QCOMPARE(jsonIn(run(batch).out)["unanswered"], 2);
        QCOMPARE(relay_.count() - earlier, 3);
        QCOMPARE(run(batch + QStringList{"--resend-unanswered"}).status, 0);
        QCOMPARE(folder_->column("prompts.results.jsonl", "id").join(""), "abcdefgcde");
        QVERIFY(
            folder_->read("prompts.results.jsonl").startsWith(fixtureText("prompts.results.jsonl").toUtf8()));
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::ReleasedTest)
#include "released_test.moc"
