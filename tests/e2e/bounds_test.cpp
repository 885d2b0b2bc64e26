#include "tests/support/check.h"
#include "tests/support/redis_process.h"
#include "tests/support/test_gateway.h"

#include <QJsonObject>

// Input past a stated limit is refused within a memory cap, and names stay names.
namespace headgate::test {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;

/// headgatectl, which dies if it takes more memory than this. AddressSanitizer maps terabytes that it never
/// uses, and so keeps the cap itself.
std::unique_ptr<Program> capped(std::size_t mebibytes, const QStringList& arguments,
                                const Environment& environment = {}) {
#ifdef __SANITIZE_ADDRESS__
    Environment withCap = environment;
    withCap["ASAN_OPTIONS"] = QString("quarantine_size_mb=8:hard_rss_limit_mb=%1").arg(4 * mebibytes);
    return std::make_unique<Program>(HEADGATECTL, arguments, withCap);
#else
    return std::make_unique<Program>(
        "prlimit", QStringList{QString("--data=%1").arg(mebibytes * mebibyte), HEADGATECTL} + arguments,
        environment);
#endif
}

std::string repeated(const std::string& text, int times) {
    return QByteArray::fromStdString(text).repeated(times).toStdString();
}

/// Thousands of users, each with the same 64 limits, each with the same schedule.
std::string aliasBomb() {
    std::string yaml = withModels("users:\n  a: &user {limits: &limits [");
    for (int seconds = 1; seconds <= 64; ++seconds) {
        yaml += fmt::format("{{requests: 1, per: {}s, schedule: {}}},", seconds,
                            seconds == 1 ? "&days [" + repeated("{amount: 1},", 20) + "]" : "*days");
    }
    yaml += "]}\n";
    for (int number = 0; number < 2000; ++number) {
        yaml += fmt::format("  u{}: *user\n", number);
    }
    return yaml;
}

struct Served {
    explicit Served(const QStringList& more = {}, std::size_t mebibytes = 600) {
        // The JSON parser maps twenty times a body's size, for the worst case, and touches little of it.
        gateway = capped(mebibytes,
                         QStringList{"serve", "--listen", "0", "--threads", "1", "--redis-timeout", "30s",
                                     "--redis", rig.redis.url().c_str(), "--relay",
                                     rig.relay.target().url.text().c_str()} +
                             more,
                         {{"HEADGATE_RELAY_KEY", rig.relay.target().key.c_str()}});
        endpoint = gateway->url().endpoint;
    }

    TestGateway rig{
        withModels("tiers: {t: [m]}\nroutes: [{when: {matches: '(a|b)*a(a|b){40}c'}, tier: t}, {tier: t}]")};
    std::unique_ptr<Program> gateway;
    Endpoint endpoint;
};

} // namespace

class BoundsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aPolicyPastALimitIsRefused_data() {
        QTest::addColumn<std::string>("policy");
        QTest::addColumn<QString>("cause");
        const std::string tier = "tiers: {t: [m]}\nroutes: ";
        QTest::newRow("size") << repeated("# padding\n", 2'000'000) << "larger than 16 MiB";
        QTest::newRow("values") << "models: [" + repeated("1,", 7'000'000) + "]"
                                << "more than 1,000,000 values";
        QTest::newRow("nesting") << "models: " + repeated("[", 100'000) << "nested";
        QTest::newRow("aliases") << aliasBomb() << "Aliases make this file too large";
        QTest::newRow("an alias of itself")
            << withModels("limits: &l [{requests: 1, per: day, schedule: *l}]") << "Unknown field";
        QTest::newRow("routes") << withModels(tier + "[" + repeated("{tier: t},", 101) + "]")
                                << "at most 100 routes";
        QTest::newRow("pattern") << withModels(tier + "[{tier: t, when: {matches: '" +
                                               repeated("\\pL{1000}", 50) + "'}}]")
                                 << "too large";
        QTest::newRow("name") << withModels("users: {" + repeated("x", 201) + ": {}}") << "1 to 200 bytes";
        QTest::newRow("amount") << withModels("limits: [{usd: 1e10, per: day}]") << "too large";
    }

    void aPolicyPastALimitIsRefused() {
        QFETCH(std::string, policy);
        QFETCH(QString, cause);
        const Finished checked =
            capped(400, {"policy", "check", "-"})->finish(QByteArray::fromStdString(policy));
        CHECK_CONTAINS(checked.err, cause);
        QCOMPARE(checked.status, 2);
    }

    void aLargePolicyComesWholeThroughAPipe() {
        std::string policy = withModels("users:\n");
        for (int number = 0; number < 10'000; ++number) {
            policy += fmt::format("  user-{}: {{}}\n", number);
        }
        CHECK_CONTAINS(ctl({"policy", "check", "-"}, {}, policy.c_str()).out, "users: 10000,");
    }

    void aRequestPastALimitIsRefusedAndTheNextIsServed() {
        const Served served;
        const Chat chat{served.rig.key};
        const auto statusOf = [&](const std::string& wire) {
            return HttpCall(served.endpoint, wire).finish().status;
        };
        QCOMPARE(statusOf(Chat{.key = chat.key, .headers = {{"content-length", "9000000000"}}}.wire()), 413);
        QCOMPARE(statusOf(Chat{.key = chat.key, .headers = {{"x-padding", repeated("x", 70'000)}}}.wire()),
                 431);
        QCOMPARE(statusOf(chat.wire(R"({"model":"m","messages":)" + repeated("[", 2'000'000))), 400);
        QCOMPARE(statusOf(Chat{chat.key, repeated("m", 1'000'000)}.wire()), 400);
        QCOMPARE(statusOf(Chat{chat.key, "m", R"("max_tokens":1e18)"}.wire()), 400);
        QCOMPARE(served.rig.relay.count(), 0);
        QCOMPARE(
            statusOf(Chat{.key = chat.key, .model = "auto", .prompt = repeated("aababbbaabbab", 1'000'000)}
                         .wire()),
            200);
#ifndef __SANITIZE_ADDRESS__
        QVERIFY(served.gateway->residentKibibytes() < 200L * 1024);
#endif
    }

    void pastItsConnectionsOrItsRoomForBodiesTheGatewaySaysThatItIsFull() {
        Served served({"--max-connections", "3", "--max-bodies", "32"});
        const Chat chat{served.rig.key};
        const Chat promising{
            .key = chat.key,
            .headers = {{"content-length", std::to_string(20 * mebibyte)}, {"expect", "100-continue"}}};
        auto uploading = std::make_unique<HttpCall>(served.endpoint, promising.wire());
        served.rig.relay.pause();
        HttpCall first(served.endpoint, chat.wire());
        QTRY_COMPARE(served.rig.relay.count(), 1);
        CHECK_CONTAINS(send(served.endpoint, promising).errorMessage(), "as many requests' bodies as it may");

        std::vector<std::unique_ptr<HttpCall>> idle;
        for (int count = 0; count < 3; ++count) {
            idle.push_back(std::make_unique<HttpCall>(served.endpoint, ""));
        }
        const HttpResult full = send(served.endpoint, chat);
        QCOMPARE(full.status, 503);
        QCOMPARE(full.errorCode(), "gateway_full");
        uploading.reset();
        served.rig.relay.release();
        QCOMPARE(first.finish().status, 200);
        idle.clear();
        QTRY_COMPARE(
            send(served.endpoint, {.key = chat.key, .prompt = std::string(20 * mebibyte, 'x')}).status, 200);
    }

    void largeBodiesAreKeptOnce_data() {
        QTest::addColumn<bool>("isPdf");
        QTest::newRow("text") << false;
        QTest::newRow("a PDF") << true;
    }

    // Each body is rewritten on its way, because the relay knows the tier's model by another name.
    void largeBodiesAreKeptOnce() {
        QFETCH(bool, isPdf);
        constexpr std::size_t count = 16;
        constexpr std::size_t size = 30 * mebibyte;
        Served served({}, 4096);
        served.rig.relay.pause();
        const std::string filler(size, 'A');
        const std::string part = isPdf ? fmt::format(R"("type":"file","file_data":"JVBERi{}")", filler)
                                       : fmt::format(R"("type":"text","text":"{}")", filler);
        const std::string body =
            R"({"model":"auto","messages":[{"role":"user","content":[{)" + part + "}]}]}";
        const std::string request = Chat{served.rig.key}.wire(body);
        [[maybe_unused]] const std::int64_t before = served.gateway->residentKibibytes();
        std::vector<std::unique_ptr<HttpCall>> calls;
        while (calls.size() < count) {
            calls.push_back(std::make_unique<HttpCall>(served.endpoint, request));
        }
        await("the relay has every call", [&] { return std::cmp_equal(served.rig.relay.count(), count); });
#ifndef __SANITIZE_ADDRESS__
        QCOMPARE_LT(served.gateway->peakKibibytes() - before, std::int64_t{count * size / 1024 * 3 / 2});
#endif
        served.rig.relay.release();
        for (const auto& call : calls) {
            QCOMPARE(call->finish().status, 200);
        }
    }

    void aGatewayThatRunsOutOfMemorySaysThatItIsFull() {
#ifdef __SANITIZE_ADDRESS__
        QSKIP("AddressSanitizer ends a program whose memory runs out.");
#endif
        Served served({}, 300);
        const Chat large{.key = served.rig.key, .prompt = std::string(30 * mebibyte, 'x')};
        QCOMPARE(send(served.endpoint, large).errorCode(), "gateway_full");
        QCOMPARE(send(served.endpoint, {served.rig.key}).status, 200);
    }

    void oddNamesNeitherCollideNorEscape() {
        const QStringList names{"a",     "u:a",      "*",    "m:m",   "{a}",   "}:meta",          "a,b",
                                "\"a\"", "<b>a</b>", "=1+1", "a%0Ab", "a\\nb", "r:t for any call"};
        const std::string model = "x{y}:\"<i>\\";
        TestGateway rig("models: {'" + model +
                            "': {price: {input: 1, output: 2}}}\ndefault_plan: p\nplans: {p: {limits: "
                            "[{requests: 1, per: day}]}}",
                        [](GatewayOptions& options) { options.metrics = Endpoint{.host = "127.0.0.1"}; });
        const std::string service = rig.redis.key("app", true);
        const auto sendAs = [&](const QString& name) {
            return rig.send(
                {.key = service,
                 .model = model,
                 .headers = {{"x-headgate-user", name.toUtf8().toPercentEncoding().toStdString()}}});
        };
        for (const QString& name : names) {
            QCOMPARE(sendAs(name).status, 200);
            QCOMPARE(sendAs(name).status, 429);
        }
        QCOMPARE(sendAs("a\r\nx-evil: 1").status, 400);
        const Environment there{{"HEADGATE_REDIS_URL", rig.redis.url().c_str()}};
        QStringList booked;
        for (const auto& row : ctl({"usage", "--by", "user", "--json"}, there).json()) {
            booked.append(row.toObject().value("name").toString());
            QCOMPARE(row.toObject().value("usd"), "0.00012");
        }
        QVERIFY(std::ranges::is_permutation(booked, names));
        const QString csv = ctl({"usage", "--by", "user", "--csv"}, there).out;
        QCOMPARE(csv.count('\n'), names.size() + 1);
        CHECK_CONTAINS(csv, "'=1+1");
        CHECK_CONTAINS(get(rig.gateway.value().metricsEndpoint(), "/metrics").body,
                       "model=\"x{y}:\\\"<i>\\\\\"");
        for (const Reply& key : rig.redis.call("KEYS", "*").items) {
            QCOMPARE(std::ranges::count(key.text, '{'), key.text == "headgate:workspaces" ? 0 : 1);
        }
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::BoundsTest)
#include "bounds_test.moc"
