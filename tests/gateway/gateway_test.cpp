#include "tests/support/check.h"
#include "tests/support/test_gateway.h"

#include <QJsonArray>
#include <QJsonObject>
#include <QTcpServer>
#include <QTcpSocket>

#include <thread>

// The gateway's HTTP, its keys, and what it charges when things go wrong.
namespace headgate::test {
namespace {

Chat stream(TokenCount cap = 10) {
    return {.fields = fmt::format(R"("max_tokens":{},"stream":true)", cap)};
}

} // namespace

class GatewayTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aPlainCallPassesThroughAndIsBooked() {
        TestGateway rig(withModels(""));
        const Chat chat{.fields = R"("max_tokens":10,"unknown":{"kept":1.50})"};
        const HttpResult result = rig.send(chat);
        QCOMPARE(result.status, 200);
        CHECK_CONTAINS(result.json()["choices"][0]["message"]["content"].toString(), "simulated");
        QCOMPARE(rig.relay.received().at(0).body, chat.body());
        QCOMPARE(result.header("x-headgate-cost-usd"), "0.00012");
        QVERIFY((rig.redis.today() ==
                 Totals{.requests = 1, .input = 100, .output = 10, .spent = usd("0.00012")}));
    }

    void aLargeBodyEndsWhereItsHeadSays() {
        TestGateway rig(withModels(""));
        const Chat first{.key = rig.key, .prompt = std::string(300'000, 'a')};
        const Chat second{.key = rig.key, .prompt = std::string(200'000, 'b')};
        {
            const HttpCall abandoned(rig.endpoint(), first.wire().substr(0, 100'000));
        }
        const HttpCall both(rig.endpoint(), first.wire() + second.wire());
        QTRY_COMPARE(rig.redis.today().requests, 2);
        const std::vector<TestRelay::Received> received = rig.relay.received();
        QVERIFY(received.size() == 2 && received[0].body == first.body() &&
                received[1].body == second.body());
    }

    void aStreamIsChargedAsReportedAndGetsUsageOnlyIfItAsked() {
        TestGateway rig(withModels(""));
        const HttpResult quiet = rig.send(stream());
        QVERIFY(quiet.body.ends_with("data: [DONE]\n\n"));
        QVERIFY(!quiet.body.contains("usage"));
        QCOMPARE(rig.lastCall().outcome, Outcome::Reported);
        QCOMPARE(rig.lastCall().cost, usd("0.00012"));
        CHECK_CONTAINS(rig.send({.fields = R"("stream":true,"stream_options":{"include_usage":true})"}).body,
                       R"("prompt_tokens":100)");
    }

    void aDroppedStreamIsChargedForWhatItGot() {
        TestGateway rig(withModels(""));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) {
            answer.usage.output = 90;
            answer.pausesAfter = 80;
        });
        rig.begin(stream(90))->readUntil("data:", 80); // So chunks arrive before the reply has ended.
        QTRY_COMPARE(rig.redis.today().requests, 1);
        const CallRecord call = rig.lastCall();
        QCOMPARE(call.outcome, Outcome::Estimated);
        QVERIFY(call.usage.input > 0 && call.usage.output >= 80 && call.cost <= call.held);
        QCOMPARE(rig.redis.today().estimated, call.cost);
    }

    void aPlainCallIsFinishedAndBookedAfterItsCallerLeaves() {
        TestGateway rig(withModels(""));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.pausesAfter = 0; });
        auto call = rig.begin();
        QTRY_COMPARE(rig.relay.count(), 1);
        call.reset();
        QCOMPARE(get(rig.endpoint(), "/readyz").status, 200);
        rig.relay.release();
        QTRY_COMPARE(rig.redis.today().spent, usd("0.00012"));
        QCOMPARE(rig.lastCall().outcome, Outcome::Reported);
    }

    void aBrokenStreamEndsInAnError() {
        TestGateway rig(withModels(""));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 3; });
        const HttpResult result = rig.send(stream());
        CHECK_CONTAINS(result.body, R"(data: {"error":)");
        QVERIFY(!result.body.contains("[DONE]"));
        QCOMPARE(rig.lastCall().outcome, Outcome::Estimated);
    }

    void aCallWithoutAnAnswerIsUnconfirmedAndNotSentAgain() {
        TestGateway rig(withModels(""));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 0; });
        const HttpResult result = rig.send();
        QCOMPARE(result.status, 502);
        QCOMPARE(result.header("x-should-retry"), "false");
        QCOMPARE(rig.relay.count(), 1);
        QCOMPARE(rig.redis.today().unconfirmed, usd("0.000023"));
    }

    void aRelayThatObjectsBeforeReadingTheBodyIsHeard() {
        const Chat beyondSocketBuffers{.prompt = QByteArray(20'000'000, 'x').toStdString()};
        QTcpServer impatient;
        QVERIFY(impatient.listen(QHostAddress::LocalHost));
        TestGateway rig(withModels(""), [&](GatewayOptions& options) {
            options.relays["default"].url.endpoint.port = impatient.serverPort();
        });
        const auto call = rig.begin(beyondSocketBuffers);
        QVERIFY(impatient.waitForNewConnection(30'000)); // With no event loop, which would read the body.
        QTcpSocket* socket = impatient.nextPendingConnection();
        QVERIFY(socket->waitForReadyRead());
        socket->write("HTTP/1.1 401 Unauthorized\r\ncontent-length: 0\r\n\r\n");
        QVERIFY(socket->flush());
        socket->abort();
        QCOMPARE(call->finish().errorCode(), "relay_key_rejected");

        // Nor does one that never reads hold up the gateway's stop.
        const auto stuck = rig.begin(beyondSocketBuffers);
        QVERIFY(impatient.waitForNewConnection(30'000));
        rig.gateway.reset();
        QVERIFY((rig.redis.today() == Totals{.requests = 2, .failed = 2}));
    }

    void aRelaysErrorIsPassedOnAndCostsNothing() {
        TestGateway rig(withModels("limits: [{usd: 1, per: day}]"));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) {
            answer.status = 500;
            answer.headers.add("retry-after", "2");
        });
        const HttpResult result = rig.send({.fields = R"("max_tokens":450000)"});
        QCOMPARE(result.status, 500);
        QCOMPARE(result.errorCode(), "simulated_failure");
        QCOMPARE(result.header("retry-after"), "2");
        QCOMPARE(rig.redis.buckets({}).front().remaining().money(), usd("1"));
        QVERIFY((rig.redis.today() == Totals{.requests = 1, .failed = 1}));
    }

    void aWrongRelayKeyOrAddressIsExplained() {
        const TestGateway wrongKey(
            withModels(""), [](GatewayOptions& options) { options.relays["default"].key = "wrong-secret"; });
        const HttpResult rejected = wrongKey.send();
        QCOMPARE(rejected.status, 502);
        CHECK_CONTAINS(rejected.errorMessage(),
                       "rejected the gateway's own key; give the gateway a valid one");
        QVERIFY(!rejected.body.contains("wrong-secret"));

        TestGateway nobody(withModels(""), [](GatewayOptions& options) {
            options.relays["default"].url.endpoint = unusedEndpoint();
        });
        CHECK_CONTAINS(nobody.send().errorMessage(), "(connection refused); check its address");
        QCOMPARE(nobody.redis.today().spent, Money());
    }

    void secretsAndPromptsStayHome() {
        TestGateway rig(withModels(""));
        QCOMPARE(rig.send({.headers = {{"cookie", "private"}}, .prompt = "a confidential prompt"}).status,
                 200);
        const std::string forwarded(rig.relay.received().at(0).headers.text());
        CHECK_CONTAINS(forwarded, "authorization: Bearer relay-secret");
        QVERIFY(!forwarded.contains(rig.key) && !forwarded.contains("private"));

        rig.redis.call("CONFIG", "SET", "rdbcompression", "no");
        std::string stored;
        for (const Reply& key : rig.redis.call("KEYS", "*").items) {
            stored += rig.redis.call("DUMP", key.text).text;
        }
        QVERIFY(stored.contains("alice"));
        for (const std::string& secret :
             {rig.key, std::string("relay-secret"), std::string("confidential"), std::string("simulated:")}) {
            QVERIFY2(!stored.contains(secret), secret.c_str());
        }
    }

    void onlyALiveKeyGetsIn() {
        TestGateway rig(withModels(""));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        QCOMPARE(send(rig.endpoint(), {}).status, 401);
        QCOMPARE(rig.send({.key = "hg-guess"}).status, 401);
        QCOMPARE(get(rig.endpoint(), "/v1/models").status, 401);

        const std::string brief =
            rig.redis.wait(createKey(rig.redis.workspace(), {.user = "bob", .lifetime = 1h}));
        QCOMPARE(rig.send({.key = brief}).status, 200);
        rig.redis.advance(1h);
        CHECK_CONTAINS(rig.send({.key = brief}).errorMessage(), "expired");

        QCOMPARE(rig.send().status, 200);
        rig.redis.wait(revokeKey(rig.redis.workspace(), keyIdOf(hashOfSecret(rig.key))));
        QCOMPARE(rig.send().status, 401);
        QCOMPARE(rig.relay.count(), 2);
    }

    void badRequestsAreRefusedAndTakeNothing() {
        TestGateway rig(withModels("limits: [{requests: 1, per: day}]"));
        const Chat chat{rig.key};
        const auto statusOf = [&](const std::string& wire) {
            return HttpCall(rig.endpoint(), wire).finish().status;
        };
        QCOMPARE(statusOf(chat.wire("{not json")), 400);
        QCOMPARE(statusOf("nonsense\r\n\r\n"), 400);
        QCOMPARE(statusOf(Chat{.key = rig.key, .headers = {{"content-length", "33554433"}}}.wire("")), 413);
        QCOMPARE(statusOf(Chat{.key = rig.key, .headers = {{"x-long", std::string(70'000, 'x')}}}.wire()),
                 431);
        QCOMPARE(statusOf("POST /v1/images/generations HTTP/1.1\r\ncontent-length: 0\r\n\r\n"), 404);
        CHECK_CONTAINS(rig.send({.headers = {{"x-priority", "urgent"}}}).errorMessage(), "x-priority");
        CHECK_CONTAINS(rig.send({.model = "mm"}).errorMessage(), "did you mean 'm'?");
        QCOMPARE(rig.relay.count(), 0);
        QCOMPARE(rig.send().status, 200);
    }

    void aSlowOrSilentCallerIsHungUpOn() {
        const TestGateway rig(withModels("limits: [{requests: 1, per: day}]"), [](GatewayOptions& options) {
            options.callerTimeouts.idle = options.callerTimeouts.upload = 300ms;
        });
        const std::string wire = Chat{rig.key}.wire();
        for (const std::size_t sent : {std::size_t{0}, std::size_t{30}, wire.size() - 1}) {
            CHECK_CONTAINS(failureOf([&] { HttpCall(rig.endpoint(), wire.substr(0, sent)).finish(); }),
                           "closed the connection");
        }
        QCOMPARE(rig.relay.count(), 0);
    }

    void aCallerWhoStopsReadingHoldsTheRelayBackAndIsThenDropped() {
        TestGateway rig(withModels(""),
                        [](GatewayOptions& options) { options.callerTimeouts.stalledWrite = 500ms; });
        constexpr TokenCount beyondAllBuffers = 5'000'000;
        rig.relay.adjust(
            [](RelayAnswer& answer, const ApiRequest&) { answer.usage.output = beyondAllBuffers; });
        const auto unread = rig.begin({.fields = R"("stream":true)"});
        QTRY_COMPARE_WITH_TIMEOUT(rig.redis.today().requests, 1, 60'000);
        QCOMPARE(rig.lastCall().outcome, Outcome::Estimated);
    }

    void metricsCountCallsByModelAndNameNoUser() {
        const TestGateway rig(withModels("limits: [{requests: 2, per: day}]"), [](GatewayOptions& options) {
            options.threads = 2;
            options.metrics = Endpoint{.host = "127.0.0.1"};
        });
        QCOMPARE((QList{rig.send().status, rig.send(stream()).status, rig.send().status}),
                 (QList{200, 200, 429}));
        const std::string text = get(rig.gateway->metricsEndpoint(), "/metrics").body;
        for (const char* line : {"headgate_calls_total{model=\"m\",outcome=\"reported\"} 2\n",
                                 "headgate_refusals_total{code=\"rate_limit_exceeded\"} 1\n",
                                 "headgate_tokens_total{kind=\"input\",model=\"m\"} 200\n",
                                 "headgate_spend_usd_total{model=\"m\"} 0.00024",
                                 "headgate_first_token_seconds_count{model=\"m\"} 1\n",
                                 "headgate_in_flight 0\n", "headgate_waiting 0\n"}) {
            CHECK_CONTAINS(text, line);
        }
        QVERIFY(!text.contains("alice"));
        QCOMPARE(get(rig.endpoint(), "/metrics").status, 404);
    }

    void metricsCountAnUnconfirmedCallAsTheLedgerDoes() {
        TestGateway rig(withModels(""), [](GatewayOptions& options) {
            options.metrics = Endpoint{.host = "127.0.0.1"};
            options.relayTimeout = 200ms;
        });
        rig.relay.pause();
        rig.send();
        QCOMPARE(rig.lastCall().outcome, Outcome::Unconfirmed);
        QVERIFY(rig.redis.today().output > 0);
        CHECK_CONTAINS(get(rig.gateway->metricsEndpoint(), "/metrics").body,
                       fmt::format("headgate_tokens_total{{kind=\"output\",model=\"m\"}} {}\n",
                                   rig.redis.today().output));
    }

    void takesBodiesHoweverClientsSendThem() {
        const TestGateway rig(withModels(""));
        const std::string body = Chat{.prompt = std::string(2'000'000, 'x')}.body();
        const std::string head =
            "POST /v1/chat/completions?x=1 HTTP/1.1\r\nAuthorization: bearer " + rig.key + "\r\n";
        QCOMPARE(HttpCall(rig.endpoint(),
                          fmt::format("{}Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{}\r\n0\r\n\r\n", head,
                                      body.size(), body))
                     .finish()
                     .status,
                 200);
        QCOMPARE(
            HttpCall(rig.endpoint(), fmt::format("{}Expect: 100-continue\r\nContent-Length: {}\r\n\r\n{}",
                                                 head, body.size(), body))
                .finish()
                .status,
            200);
        QCOMPARE(rig.relay.received().at(0).body, body);

        Chat old = stream();
        old.key = rig.key;
        const HttpResult result =
            HttpCall(rig.endpoint(),
                     QString::fromStdString(old.wire()).replace("HTTP/1.1", "HTTP/1.0").toStdString())
                .finish();
        QVERIFY(result.body.starts_with("data: {") && result.body.ends_with("[DONE]\n\n"));
    }

    void namesCannotEscapeIntoHeaders() {
        TestGateway rig(withModels("users: {\"zoë \\\"x\\\"\": {limits: [{requests: 0, per: day}]}}"));
        const HttpResult result = rig.send({.key = rig.redis.key("zoë \"x\"")});
        QCOMPARE(result.header("x-headgate-limit"), "user zo%C3%AB %22x%22: 0 requests per day");
        CHECK_CONTAINS(result.errorMessage(), "user zoë \"x\"");
        QCOMPARE(rig.send({.key = rig.redis.key("app", true), .fields = R"("user":"a\r\nx: y")"}).status,
                 400);
    }

    void listsWhatTheCallerMayUse() {
        const TestGateway rig(
            withModels("default_plan: p\nplans: {p: {models: [m]}}\ntiers: {low: [n, m], high: [n]}"));
        QStringList ids;
        for (const auto& model : get(rig.endpoint(), "/v1/models", rig.key).json()["data"].toArray()) {
            ids.append(model.toObject().value("id").toString());
        }
        QCOMPARE(ids, (QStringList{"m", "low"}));
    }

    void withoutItsStateTheGatewayRefusesRatherThanForgets() {
        TestGateway rig(withModels(""));
        QCOMPARE(rig.send().status, 200);
        rig.redis.call("FLUSHALL");
        QCOMPARE(rig.send().status, 503);
        QCOMPARE(get(rig.endpoint(), "/readyz").status, 503);
        QCOMPARE(get(rig.endpoint(), "/healthz").status, 200);
        QCOMPARE(rig.relay.count(), 1);

        rig.redis.apply(withModels("limits: [{requests: 2, per: day}]")); // The first call is booked again.
        QCOMPARE(rig.send().status, 401);
        const Chat chat{rig.redis.key("alice")};
        QCOMPARE(rig.send(chat).status, 200);
        QCOMPARE(rig.send(chat).status, 429);
    }

    void stoppingLetsCallsFinishAndSettlesThem() {
        TestGateway rig(withModels(""), [](GatewayOptions& options) { options.grace = 1min; });
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.pausesAfter = 2; });
        const Endpoint endpoint = rig.endpoint();
        const auto call = rig.begin(stream());
        call->readUntil("data:", 2);
        std::jthread stopping([&] { rig.gateway.reset(); });
        QTRY_VERIFY(
            !failureOf([&] { HttpCall(endpoint, "GET /healthz HTTP/1.1\r\n\r\n").finish(); }).empty());
        rig.relay.release();
        QVERIFY(call->finish().body.ends_with("[DONE]\n\n"));
        stopping.join();
        QCOMPARE(rig.lastCall().outcome, Outcome::Reported);
        QVERIFY(rig.inspection().gateways.empty());
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::GatewayTest)
#include "gateway_test.moc"
