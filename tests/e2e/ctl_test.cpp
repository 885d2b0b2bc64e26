#include "tests/support/check.h"
#include "tests/support/program.h"
#include "tests/support/test_gateway.h"

#include <QJsonObject>
#include <QTemporaryDir>

#include <random>

// headgatectl, as separate processes.
namespace headgate::test {

class CtlTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;
    std::optional<TestRelay> relay_;

    Environment environment() const {
        return {{"HEADGATE_REDIS_URL", redis_->url().c_str()},
                {"HEADGATE_RELAY_KEY", relay_->target().key.c_str()}};
    }
    QString relayUrl() const { return relay_->target().url.text().c_str(); }
    Finished run(const QStringList& arguments, const std::string& input = {}) const {
        return ctl(arguments, environment(), input.c_str());
    }

    std::unique_ptr<Program> serve(Environment more = {}) const {
        more.insert(environment());
        return std::make_unique<Program>(
            HEADGATECTL, QStringList{"serve", "--listen", "0", "--threads", "2", "--relay", relayUrl()},
            more);
    }

    /// Sends them all at once, in turn to each gateway, and counts the statuses.
    static QMap<int, int> sendAll(const std::vector<Endpoint>& gateways, const std::vector<Chat>& chats) {
        std::vector<std::unique_ptr<HttpCall>> calls;
        calls.reserve(chats.size());
        for (const Chat& chat : chats) {
            calls.push_back(
                std::make_unique<HttpCall>(gateways[calls.size() % gateways.size()], chat.wire()));
        }
        QMap<int, int> statuses;
        for (const auto& call : calls) {
            ++statuses[call->finish().status];
        }
        return statuses;
    }

private Q_SLOTS:
    void init() {
        redis_.emplace();
        relay_.emplace();
    }

    void twoGatewaysShareOneLimitExactly() {
        redis_->apply(withModels("limits: [{requests: 10, per: hour}]"));
        const auto first = serve();
        const auto second = serve();
        const Chat chat{run({"keys", "create", "alice"}).out.trimmed().toStdString()};
        QCOMPARE(sendAll({first->url().endpoint, second->url().endpoint}, std::vector(40, chat)),
                 (QMap<int, int>{{200, 10}, {429, 30}}));
        QCOMPARE(relay_->count(), 10);

        const QJsonValue bucket = run({"status", "--json"}).json().at(0);
        QCOMPARE(
            QStringList({bucket["subject"].toString(), bucket["unit"].toString(), bucket["per"].toString()}),
            QStringList({"everyone", "requests", "hour"}));
        QCOMPARE((QList{bucket["amount"].toInt(), bucket["used"].toInt(), bucket["held"].toInt(-1),
                        bucket["remaining"].toInt(-1)}),
                 (QList{10, 10, 0, 0}));
        QVERIFY(QDateTime::fromString(bucket["resets_at"].toString(), Qt::ISODate) >
                QDateTime::currentDateTimeUtc().addSecs(3000));
    }

    void statusGivesExactTimesAndNamesAmongManyUsers() {
        std::string policy = "limits: [{requests: 9, per: month}]\nusers:\n"
                             "  'z \"é\"': {limits: [{usd: 1, per: day}]}\n";
        for (int user = 0; user < 3500; ++user) {
            policy += fmt::format("  user-{:04}: {{limits: [{{usd: 1, per: day}}]}}\n", user);
        }
        redis_->apply(withModels(policy));
        QCOMPARE(run({"send", "--relay", relayUrl(), "Hello", "--model", "m"}).status, 0);
        const QJsonArray buckets = run({"status", "--json"}).json();
        CHECK_CONTAINS(buckets.first()["resets_at"].toString(), "-01T00:00:00Z");
        QCOMPARE(buckets.last()["subject"], QString("user z %1é%1").arg('"'));
        QVERIFY(buckets.last()["resets_at"].isNull());
        QCOMPARE(buckets.size(), 3502);
        for (int user = 0; user < 3500; ++user) {
            QCOMPARE(buckets.at(user + 1)["subject"], fmt::format("user user-{:04}", user).c_str());
        }
        const QStringList lines = run({"status"}).out.split('\n', Qt::SkipEmptyParts);
        QCOMPARE(lines.size(), 3503);
        for (const QString& line : lines.sliced(2)) {
            QCOMPARE(line.indexOf("$1 per day"), lines.first().indexOf("LIMIT"));
        }
    }

    void usageEqualsTheRelaysOwnCount() {
        redis_->apply("models:\n  m: {price: {input: 0.0375, cached_input: 0.00937, output: 0.15}}\n"
                      "  n: {price: {input: 2.5, cached_input: 0.5, output: 8}}\nlimits: [{requests: 250, "
                      "per: hour}, {usd: 100, per: month}]");
        relay_->adjust([random = std::minstd_rand(7)](RelayAnswer& answer, const ApiRequest&) mutable {
            const auto below = [&](TokenCount bound) { return static_cast<TokenCount>(random()) % bound; };
            answer.usage = {.input = 1 + below(70), .output = below(11)};
            answer.usage.cached = below(answer.usage.input);
            answer.status = below(10) == 0 ? 500 : 200;
        });
        const auto first = serve();
        const auto second = serve();
        const std::array<std::string, 3> keys{redis_->key("ann"), redis_->key("bob"), redis_->key("cy")};
        std::vector<Chat> chats;
        for (std::size_t call = 0; call < 300; ++call) {
            chats.push_back({keys.at(call % 3), call % 5 < 2 ? "m" : "n",
                             fmt::format(R"("max_tokens":10,"stream":{})", call % 7 < 3)});
        }
        QCOMPARE(sendAll({first->url().endpoint, second->url().endpoint}, chats).value(429), 50);
        QCOMPARE(relay_->count(), 250);

        // The relay's bill, worked out here in hundredths of a nano-dollar.
        std::array<qint64, 4> billed{};
        for (const TestRelay::Received& call : relay_->received()) {
            if (const Usage& used = call.answer.usage; call.answer.status == 200) {
                const qint64 fresh = used.input - used.cached;
                const qint64 cost = call.model == "m"
                                        ? fresh * 3750 + used.cached * 937 + used.output * 15'000
                                        : fresh * 250'000 + used.cached * 50'000 + used.output * 800'000;
                billed = {billed[0] + used.input, billed[1] + used.output, billed[2] + used.cached,
                          billed[3] + (cost + 99) / 100};
            }
        }
        for (const char* by : {"user", "model", "user,model", "day"}) {
            std::array<qint64, 4> booked{};
            for (const QJsonValue row : run({"usage", "--json", "--by", by, "--from",
                                             QDate::currentDate().addDays(-2).toString(Qt::ISODate)})
                                            .json()) {
                booked = {booked[0] + row["input_tokens"].toInteger(),
                          booked[1] + row["output_tokens"].toInteger(),
                          booked[2] + row["cached_tokens"].toInteger(),
                          booked[3] + usd(row["usd"].toString().toStdString()).nanos()};
            }
            QVERIFY(booked[3] > 0);
            QCOMPARE(QList<qint64>(booked.begin(), booked.end()),
                     QList<qint64>(billed.begin(), billed.end()));
        }
    }

    void aGatewaysOwnClockHasNoEffect() {
        redis_->apply(withModels(
            "limits: [{requests: 3, per: 50s}, {requests: 3, per: 40s, algorithm: fixed_window}]"));
        const auto ahead = serve({{"LD_PRELOAD", CLOCK_AHEAD}, {"ASAN_OPTIONS", "verify_asan_link_order=0"}});
        const auto onTime = serve();
        const Chat chat{redis_->key("alice")};
        QCOMPARE(sendAll({onTime->url().endpoint}, std::vector(2, chat)).value(200), 2);
        QCOMPARE(sendAll({ahead->url().endpoint}, std::vector(5, chat)).value(200), 1);
        QCOMPARE(redis_->buckets({}).at(1).used.count, 3);

        ahead->process().terminate();
        const QString lastLine = ahead->finish().err.trimmed().section('\n', -1);
        QVERIFY2(QDateTime::currentDateTimeUtc().secsTo(
                     QDateTime::fromString(lastLine.section(' ', 0, 0), Qt::ISODateWithMs)) > 30,
                 "Its clock was not ahead.");
    }

    void anOfficialSdkWorksWithOnlyItsBaseUrlAndKeyChanged_data() {
        QTest::addColumn<QString>("vendor");
        QTest::addColumn<QString>("reported");
        QTest::newRow("OpenAI") << "openai"
                                << "0.0007";
        QTest::newRow("Anthropic") << "anthropic"
                                   << "0.00036";
    }

    void anOfficialSdkWorksWithOnlyItsBaseUrlAndKeyChanged() {
        QFETCH(const QString, vendor);
        QFETCH(const QString, reported);
        redis_->apply(
            withModels("users:\n  paced: {limits: [{requests: 1, per: second, algorithm: leaky_bucket}]}\n"
                       "  broke: {limits: [{usd: 0, per: day}]}\nqueue: {normal: 0s}"));
        QCOMPARE(run({"block", "--user", "blocked"}).status, 0);
        relay_->adjust([](RelayAnswer& answer, const ApiRequest& request) {
            answer.breaksAfter = request.prompt == "break" ? std::optional(2) : std::nullopt;
        });
        const auto gateway = serve();
        const QString url = QString::fromStdString(gateway->url().text());
        const Finished sdk =
            Program("node",
                    {HEADGATE_SOURCE "/tests/e2e/sdk/" + vendor + ".mjs", redis_->key("paced").c_str(),
                     redis_->key("broke").c_str(), redis_->key("blocked").c_str()},
                    {{"OPENAI_BASE_URL", url},
                     {"ANTHROPIC_BASE_URL", url.chopped(3)},
                     {vendor.toUpper() + "_API_KEY", redis_->key("alice").c_str()}})
                .finish();
        QVERIFY2(sdk.status == 0, qPrintable(sdk.err));
        const auto today = [&](const char* name) {
            return totalOf(user(name), redis_->wait(readLedger(
                                           redis_->workspace(),
                                           dayName(QDateTime::currentDateTimeUtc().date()), user(name))));
        };
        QCOMPARE(today("alice").spent - today("alice").estimated, usd(reported.toStdString()));
        QCOMPARE(today("paced").requests, 2);
        QVERIFY(today("paced").refused > 0);
        QCOMPARE(today("broke").refused, 1); // It did not try again.
    }

    void anOperatorMendsBucketsAndSpendFromTheCommandLine() {
        redis_->apply(withModels("users: {alice: {limits: [{requests: 1, per: month}]}}"));
        const auto gateway = serve();
        const Chat chat{redis_->key("alice")};
        const auto twoCalls = [&] { return sendAll({gateway->url().endpoint}, {chat, chat}).value(200); };
        QCOMPARE(twoCalls(), 1);
        CHECK_CONTAINS(run({"grant", "--user", "alice", "--requests", "1"}).out,
                       "Added 1 to user alice: 1 request per month, until");
        QCOMPARE(twoCalls(), 1);
        CHECK_CONTAINS(run({"block", "--user", "alice", "--for", "1h", "--cut-streams"}).out,
                       "Blocked user alice until 20");
        QCOMPARE(run({"reset", "--user", "alice"}).out, "Refilled user alice: 1 request per month.\n");
        QCOMPARE(twoCalls(), 0);
        CHECK_CONTAINS(run({"status"}).err, "Blocked: user alice");
        QCOMPARE(run({"unblock", "--user", "alice"}).status, 0);
        CHECK_CONTAINS(run({"block", "--user", "alcie"}).err, "check its spelling");
        for (const QStringList& bad : QList<QStringList>{{"block"},
                                                         {"block", "--user", ""},
                                                         {"reset", "--user", "a", "--everyone"},
                                                         {"grant", "--everyone"},
                                                         {"grant", "--user", "alice", "--usd", "5"},
                                                         {"holds", "release"},
                                                         {"holds", "release", "unknown"}}) {
            QVERIFY2(run(bad).status == 2, qPrintable(bad.join(' ')));
        }

        relay_->adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 0; });
        const QString id = send(gateway->url().endpoint, chat).header("x-headgate-call-id").c_str();
        QCOMPARE(run({"holds", "list", "--json"}).json().at(0)["id"].toString(), id);
        CHECK_CONTAINS(run({"usage"}).err, "$0.000023 unconfirmed");
        QCOMPARE(run({"holds", "release", "--all"}).out, "Released $0.000023 from 1 call.\n");
        QCOMPARE(run({"calls", "--id", id, "--json"}).json().last()["outcome"].toString(), "released");
        QCOMPARE(run({"calls", "--user", "alice", "--last", "3", "--json"}).json().size(), 3);
        QCOMPARE(run({"calls", "--id", "unknown"}).status, 1);
    }

    void callsAreFollowedAsTheyEnd() {
        redis_->apply(withModels(""));
        const auto gateway = serve();
        const Chat chat{redis_->key("alice")};
        Program following(HEADGATECTL, {"calls", "--follow", "--json"}, environment());
        QByteArray lines;
        for (int call = 1; call <= 2; ++call) {
            const std::string id = send(gateway->url().endpoint, chat).header("x-headgate-call-id");
            QTRY_VERIFY_WITH_TIMEOUT(
                lines.append(following.process().readAllStandardOutput()).contains(id.c_str()), 30'000);
            QCOMPARE(lines.count('\n'), call);
        }
    }

    void importedPricesArePreviewedBeforeTheyApply() {
        redis_->apply(withModels(""));
        const std::string list = R"({"m": {"input_cost_per_token": 5e-07, "output_cost_per_token": 2e-06}})";
        const Finished preview = run({"policy", "import-prices", "-"}, list);
        CHECK_CONTAINS(
            preview.out,
            "m: changed\n  entry   m\n  before  $1 in, $2 out\n  after   $0.50 in, $2 out\nn: kept");
        CHECK_CONTAINS(run({"policy", "show"}).out, "base_version: 1");
        QCOMPARE(run({"policy", "import-prices", "-", "--apply", "--model", "new"}, list).status, 2);
        CHECK_CONTAINS(run({"policy", "import-prices", "-", "--apply", "--model", "new=m"}, list).err,
                       "Applied as version 2");
        CHECK_CONTAINS(run({"policy", "show"}).out, "new:\n    price: {input: 0.5, output: 2}");
    }

    void theCatalogueAddsAndPricesModels() {
        redis_->apply(
            "models: {gpt-4.1: {price: {input: 9, output: 9}}, own: {price: {input: 1, output: 1}}}");
        CHECK_CONTAINS(run({"policy", "add-model", "gpt-5", "o3"}).out, "model o3: none → $2 in, $8 out");
        QCOMPARE(run({"policy", "add-model", "gpt-5", "gpt-55", "--apply"}).status, 2);
        CHECK_CONTAINS(run({"policy", "add-model", "gpt-5", "o3", "--apply"}).err, "Applied as version 2");
        const Finished imported = run({"policy", "import-prices", "--apply"});
        CHECK_CONTAINS(imported.out,
                       "own: kept\n  before  $1 in, $1 out\n  note    it is not in the catalogue");
        CHECK_CONTAINS(imported.out, "gpt-5: same");
        CHECK_CONTAINS(run({"policy", "show"}).out,
                       "gpt-4.1:\n    price:\n      input: 2\n      output: 8\n");
    }

    void aPolicyGoesRoundThroughItsCommands() {
        const std::string starter = run({"policy", "init"}).out.toStdString();
        QCOMPARE(run({"policy", "check", "-"}, starter).status, 0);
        const Finished applied = run({"policy", "apply", "-"}, starter);
        QCOMPARE(applied.out, "Applied as version 1.\n");
        CHECK_CONTAINS(applied.err, redis_->url());

        const std::string shown =
            run({"policy", "show"}).out.replace("usd: 20,", "usd: 0.0005,").toStdString();
        QCOMPARE(run({"policy", "apply", "-"}, shown).status, 0);
        CHECK_CONTAINS(run({"policy", "show"}).out,
                       "base_version: 2\ntimezone: UTC\nlimits:\n  - {usd: 0.0005, per: day}");
        CHECK_CONTAINS(run({"policy", "show", "--json"}).out, R"({"base_version": 2, "timezone": "UTC", )");
        const Finished stale = run({"policy", "apply", "-"}, shown);
        QCOMPARE(stale.status, 1);
        CHECK_CONTAINS(stale.err, "--force");
        QCOMPARE(run({"policy", "apply", "-", "--force"}, shown).out, "Applied as version 3.\n");
        CHECK_CONTAINS(run({"policy", "show", "--workspace", "other"}).err, "no workspace 'other'");
    }

    void badInputGetsOneSentenceAndChangesNothing() {
        redis_->apply(withModels(""));
        const QString taken = relay_->target().url.endpoint.text().c_str();
        struct Case {
            QStringList arguments;
            int status;
            QString message;
        };
        const std::vector<Case> cases{
            {{"policy", "apply", "-"},
             2,
             "standard input: line 4: Unknown field 'limts'; did you mean 'limits'?"},
            {{"policy", "apply", "/nonexistent.yaml"}, 2, "Cannot read it (No such file or directory)"},
            {{"status", "--redis", "localhost:6379"}, 2, "A Redis URL starts with redis://"},
            {{"status", "--redis", ("redis://" + unusedEndpoint().text()).c_str()}, 1, "check the address"},
            {{"status", "--workspace", "a}b"}, 2, "A workspace's name"},
            {{"serve", "--listen", taken, "--relay", relayUrl()},
             1,
             taken + " is already in use; stop the program"},
            {{"serve", "--relay", "relay.invalid/v1"}, 2, "not an http:// or https:// address"},
            {{"serve"}, 2, "--relay is required"},
            {{"usage", "--by", "users"}, 2, "did you mean 'user'?"},
            {{"usage", "--from", "01/02/2027"}, 2, "write it as YYYY-MM-DD"},
            {{"keys", "revoke", "nothing"}, 2, "No key has that ID"},
            {{"keys", "create", "ann", "--expires", "30"}, 2, "not a duration"},
            {{"send", "Hello"}, 2, "Give a relay with --relay URL"}};
        const std::int64_t writes = redis_->writes();
        for (const Case& each : cases) {
            const Finished finished =
                run(each.arguments, each.arguments.last() == "-" ? withModels("limts: []") : "");
            CHECK_CONTAINS(finished.err.trimmed().section('\n', -1), each.message);
            QCOMPARE(finished.status, each.status);
            QCOMPARE(finished.out, "");
        }
        QCOMPARE(redis_->writes(), writes);
        CHECK_CONTAINS(ctl({"status"}, {{"PATH", "/nonexistent"}}).err, "redis-server is not installed");
    }

    void sendShowsTheReplyTheCostAndARefusal() {
        redis_->apply(withModels("limits: [{requests: 1, per: hour}]"));
        const QStringList send{"send", "--relay", relayUrl(), "Hello", "--model", "m", "--user", "=cmd()"};
        const Finished sent = run(send);
        QVERIFY(sent.out.startsWith("This reply is simulated"));
        CHECK_CONTAINS(sent.err, "100 in, 10 out · $0.00012 · as =cmd()");
        const Finished refused = run(send);
        QCOMPARE(refused.status, 1);
        CHECK_CONTAINS(refused.err, "everyone: 1 request per hour");
        CHECK_CONTAINS(run({"usage", "--csv"}).out, "\r\n'=cmd(),1,1,100,10,0.00012,");
    }

    void aNamedRelayNeverGetsAnothersKey() {
        redis_->apply("models: {m: {price: {input: 1, output: 2}, relay: second-one}}");
        const QStringList send{"send", "Hello", "--model", "m", "--relay", "second-one=" + relayUrl()};
        CHECK_CONTAINS(run(send).err, "rejected the gateway's own key");
        Environment named = environment();
        named["HEADGATE_RELAY_KEY_SECOND_ONE"] = named["HEADGATE_RELAY_KEY"];
        QCOMPARE(ctl(send, named).status, 0);
    }

    void watchListsOtherProgramsKeys() {
        redis_->call("SET", "quota:ann", "3", "EX", "600");
        redis_->call("HSET", "rate_limit:holysheep:unheard-of", "tokens", "12.5", "last_update", "1");
        const QJsonArray found = run({"watch", "--json"}).json();
        QCOMPARE(found.at(0)["key"], "quota:ann"); // By its shape.
        const QJsonValue unknown = found.at(1);
        QCOMPARE(unknown["kind"], "token_bucket");
        QCOMPARE(unknown["remaining"], 12.5);
        QVERIFY(unknown["used"].isNull() && unknown["capacity"].isNull());
        const QJsonValue own = run({"watch", "--json", "--rules", "-"},
                                   "watch: [{keys: 'quota:{user}', kind: fixed_window, capacity: 5}]")
                                   .json()
                                   .at(0);
        QCOMPARE(own["key"], "quota:ann");
        QCOMPARE(own["remaining"], 2);
    }

    void demoTrafficRunsAgainstTheDemoRelayAndNoOther() {
        run({"policy", "apply", "-"}, run({"policy", "init", "--demo"}).out.toStdString());
        Program relay(HEADGATECTL, {"demo", "relay", "--listen", "0", "--instant"});
        Program gateway(HEADGATECTL, {"serve", "--listen", "0", "--relay", relay.url().text().c_str()},
                        environment());
        const QStringList traffic{"demo", "traffic", "--gateway", gateway.url().text().c_str()};
        {
            Program users(HEADGATECTL, traffic, environment());
            QTRY_VERIFY_WITH_TIMEOUT(redis_->usage({Dimension::User}).size() >= 3, 30'000);
            users.process().terminate();
            QCOMPARE(users.finish().status, 0);
        }
        for (const QJsonValue key : run({"keys", "list", "--json"}).json()) {
            QVERIFY(key["revoked_at"].isString());
        }
        relay.process().terminate();
        QCOMPARE(relay.finish().status, 0);
        CHECK_CONTAINS(run(traffic).err, "made-up traffic must not cost real money");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::CtlTest)
#include "ctl_test.moc"
