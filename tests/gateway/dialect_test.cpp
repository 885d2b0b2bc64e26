#include "tests/support/check.h"
#include "tests/support/test_gateway.h"

// Every API that the gateway passes on, plain and streamed.
namespace headgate::test {
namespace {

constexpr const char* priced =
    "models: {m: {max_input: 50000, max_output: 1000, price: {input: 3, cached_input: 0.3, "
    "cache_write: 3.75, cache_write_1h: 6, output: 15, reasoning: 20}}}\n";

Chat callTo(const QString& path, bool streams = false) {
    return {.fields = streams ? R"("stream":true,"x":1.50)" : R"("x":1.50)", .path = path.toStdString()};
}

void addStreamingDialects() {
    QTest::addColumn<QString>("path");
    QTest::addColumn<QString>("errorEvent");
    QTest::newRow("chat") << "/v1/chat/completions"
                          << "\n\ndata: {\"error\":{";
    QTest::newRow("responses") << "/v1/responses"
                               << "\n\nevent: error\ndata: {\"error\":{";
    QTest::newRow("messages")
        << "/v1/messages"
        << "\n\nevent: error\ndata: {\"type\":\"error\",\"error\":{\"type\":\"api_error\"";
}

} // namespace

class DialectTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aCallIsChargedAsReported_data() {
        QTest::addColumn<QString>("path");
        QTest::addColumn<bool>("streams");
        QTest::addColumn<QString>("cost");
        for (const bool streams : {false, true}) {
            // 100 fresh, 700 cached and 200 written; 6 of output and 4 of reasoning. Anthropic does not tell
            // reasoning apart, and only it tells of the 50 that were written for an hour.
            QTest::addRow("chat %d", streams) << "/v1/chat/completions" << streams << "0.00143";
            QTest::addRow("responses %d", streams) << "/v1/responses" << streams << "0.00143";
            QTest::addRow("messages %d", streams) << "/v1/messages" << streams << "0.0015225";
        }
        QTest::newRow("embeddings") << "/v1/embeddings" << false << "0.003";
    }

    void aCallIsChargedAsReported() {
        QFETCH(const QString, path);
        QFETCH(const bool, streams);
        QFETCH(const QString, cost);
        TestGateway rig(priced);
        rig.relay.adjust(
            [](RelayAnswer& answer, const ApiRequest&) { answer.usage = {1000, 10, 700, 200, 50, 4}; });
        const Chat chat = callTo(path, streams);
        QCOMPARE(rig.send(chat).status, 200);
        QCOMPARE(rig.lastCall().outcome, Outcome::Reported);
        QCOMPARE(rig.lastCall().cost, usd(cost.toStdString()));
        QCOMPARE(rig.relay.received().at(0).target, path.toStdString());
        if (!streams || !path.contains("chat")) {
            QCOMPARE(rig.relay.received().at(0).body, chat.body());
        }
    }

    void underABudgetTheCapGoesOutInTheDialectsOwnField() {
        TestGateway rig(std::string(priced) + "limits: [{usd: 5, per: day}]");
        for (const char* path : {"/v1/chat/completions", "/v1/responses", "/v1/messages", "/v1/embeddings"}) {
            QCOMPARE(rig.send(callTo(path)).status, 200);
        }
        const std::vector<TestRelay::Received> received = rig.relay.received();
        CHECK_CONTAINS(received.at(0).body, R"("x":1.50,"max_tokens":1000})");
        CHECK_CONTAINS(received.at(1).body, R"("x":1.50,"max_output_tokens":1000})");
        CHECK_CONTAINS(received.at(2).body, R"("x":1.50,"max_tokens":1000})");
        QCOMPARE(received.at(3).body, callTo("/v1/embeddings").body());
        // Its 5 bytes, the framing, what this relay was seen to add, and no output.
        QCOMPARE(rig.lastCall().held.nanos(), (5 + 64 + rig.lastCall().story.allowance) * 3750);
    }

    void eachVendorGetsTheKeyAndTheHeadersItsOwnWay() {
        const TestGateway rig(priced);
        const std::map<std::string, std::string> headers{
            {"anthropic-beta", "a,b"}, {"openai-beta", "c"}, {"openai-organization", "theirs"}};
        Chat message = callTo("/v1/messages?beta=true");
        Chat response = callTo("/v1/responses");
        message.headers = response.headers = headers;
        QCOMPARE((QList{rig.send(message).status, rig.send(response).status,
                        rig.send(callTo("/v1/chat/completions?key=private")).status}),
                 (QList{200, 200, 200}));
        const std::vector<TestRelay::Received> received = rig.relay.received();
        const auto values = [&](std::size_t call) {
            const Headers& sent = received.at(call).headers;
            return fmt::format("{}|{}|{}|{}|{}|{}", sent["x-api-key"], sent["authorization"],
                               sent["anthropic-version"], sent["anthropic-beta"], sent["openai-beta"],
                               sent["openai-organization"]);
        };
        QCOMPARE(values(0), "relay-secret||2023-06-01|a,b||");
        QCOMPARE(values(1), "|Bearer relay-secret|||c|");
        QCOMPARE(received.at(0).target, "/v1/messages?beta=true");
        QCOMPARE(received.at(2).target, "/v1/chat/completions");
    }

    void errorsHaveTheShapeOfTheDialect() {
        const TestGateway rig(std::string(priced) + "limits: [{usd: 0, per: day}]");
        const auto shape = [&](Chat chat) {
            chat.path = "/v1/messages";
            const HttpResult result = rig.send(chat);
            return QString("%1 %2 %3")
                .arg(result.status)
                .arg(result.json()["type"].toString(), result.json()["error"]["type"].toString());
        };
        QCOMPARE(shape({}), "429 error rate_limit_error");
        QCOMPARE(shape({.key = "hg-guess"}), "401 error authentication_error");
        QCOMPARE(shape({.model = "none"}), "404 error not_found_error");
        QCOMPARE(shape({.fields = R"("max_tokens":"9")"}), "400 error invalid_request_error");
        QCOMPARE(shape({.headers = {{"content-length", "33554433"}}}), "413 error request_too_large");
        QCOMPARE(rig.send(callTo("/v1/responses")).json()["error"]["type"].toString(), "insufficient_quota");
    }

    void countingTokensIsFreeButNeedsALiveKey() {
        TestGateway rig(std::string(priced) + "limits: [{usd: 0, per: day}, {requests: 0, per: day}]");
        const Chat count = callTo("/v1/messages/count_tokens");
        QCOMPARE(rig.send(count).json()["input_tokens"].toInt(), 100);
        QVERIFY(rig.redis.today() == Totals());
        rig.redis.wait(revokeKey(rig.redis.workspace(), keyIdOf(hashOfSecret(rig.key))));
        QCOMPARE(rig.send(count).status, 401);
        QCOMPARE(rig.relay.count(), 1);
    }

    void inputThatIsAtTheRelayHoldsTheModelsMost() {
        TestGateway rig(std::string(priced) + "limits: [{usd: 5, per: day}]");
        const Chat chat{.fields = R"("previous_response_id":"r","max_output_tokens":100)",
                        .path = "/v1/responses"};
        QCOMPARE(rig.send(chat).status, 200);
        QCOMPARE(rig.lastCall().held, usd("0.1895"));
        rig.redis.apply(withModels(""));
        QCOMPARE(rig.send(chat).status, 200);
        QCOMPARE(rig.lastCall().story.inputAtMost, 200'000 + 5 + 64);
        QCOMPARE(rig.send({.fields = R"("background":true)", .path = "/v1/responses"}).status, 400);
        QCOMPARE(rig.relay.count(), 2);
    }

    void aBrokenStreamEndsInTheDialectsErrorEvent_data() { addStreamingDialects(); }

    void aBrokenStreamEndsInTheDialectsErrorEvent() {
        QFETCH(const QString, path);
        QFETCH(const QString, errorEvent);
        TestGateway rig(priced);
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 3; });
        CHECK_CONTAINS(rig.send(callTo(path, true)).body, errorEvent);
        const CallRecord call = rig.lastCall();
        QCOMPARE(call.outcome, Outcome::Estimated);
        QVERIFY(call.usage.output >= 3 && call.usage.output < 10);
        QCOMPARE(call.usage.input == 100,
                 path.contains("messages")); // Only it reports its input at the start.
        QCOMPARE(rig.relay.count(), 1);
    }

    void aStreamThatPassesItsCapIsCut_data() { addStreamingDialects(); }

    void aStreamThatPassesItsCapIsCut() {
        QFETCH(const QString, path);
        QFETCH(const QString, errorEvent);
        TestGateway rig(std::string(priced) + "limits: [{usd: 5, per: day}]");
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.usage.output = 1000; });
        QVERIFY(!rig.send(callTo(path, true)).body.contains("cap_exceeded"));

        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.usage.output = 50'000; });
        const HttpResult result = rig.send(callTo(path, true));
        CHECK_CONTAINS(result.body, errorEvent);
        CHECK_CONTAINS(result.body, "cap_exceeded");
        const CallRecord call = rig.lastCall();
        QVERIFY(call.isOverHold() && call.usage.output > 1000 && call.usage.output < 3000);
    }

    void aRedirectIsNotFollowed() {
        TestGateway rig(priced);
        const TestRelay elsewhere;
        rig.relay.adjust([&](RelayAnswer& answer, const ApiRequest&) {
            answer.status = 307;
            answer.headers.add("location", elsewhere.target().url.text() + "/chat/completions");
        });
        const HttpResult result = rig.send();
        QCOMPARE(result.status, 502);
        QCOMPARE(result.header("location"), "");
        QCOMPARE(elsewhere.count(), 0);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::DialectTest)
#include "dialect_test.moc"
