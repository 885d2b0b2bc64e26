#include "core/ledger/hold_account.h"
#include "tests/support/check.h"
#include "tests/support/test_gateway.h"

#include <QJsonObject>

// What real clients send and real relays answer, word for word.
namespace headgate::test {
namespace {

/// JSON that is written with ' for ".
std::string requoted(std::string text) {
    std::ranges::replace(text, '\'', '"');
    return text;
}

Response scriptedJson(int status, const std::string& body) {
    return jsonResponse(status, requoted(body));
}

Response scriptedEvents(std::initializer_list<std::string> events) {
    Response response;
    response.headers.add("content-type", "text/event-stream");
    for (const std::string& event : events) {
        response.body += "data: " + requoted(event) + "\n\n";
    }
    return response;
}

Response scriptedChat(TokenCount input = 10, const char* finish = "stop") {
    return scriptedJson(200,
                        fmt::format("{{'choices':[{{'message':{{'content':'Hi'}},'finish_reason':'{}'}}],"
                                    "'usage':{{'prompt_tokens':{},'completion_tokens':1}}}}",
                                    finish, input));
}

/// Gives its answers in turn, and the last one again and again. It cannot count tokens.
class ScriptedRelay {
public:
    explicit ScriptedRelay(std::vector<Response> answers) : answers_(std::move(answers)) {
        loop_.post([this] { accepting_.spawn(HttpServer::acceptAll(listener_, {&server_})); });
    }
    ~ScriptedRelay() { loop_.wait(stop()); }
    ScriptedRelay(const ScriptedRelay&) = delete;
    ScriptedRelay& operator=(const ScriptedRelay&) = delete;

    TestGateway::Adjust asDefault() const {
        return
            [this](GatewayOptions& options) { options.relays["default"] = {{listener_.endpoint(), "/v1"}}; };
    }

    QJsonDocument received(std::size_t index) const {
        const std::scoped_lock lock(mutex_);
        return QJsonDocument::fromJson(QByteArray::fromStdString(bodies_.at(index)));
    }

private:
    Task<> answer(Exchange& exchange) {
        std::string body = co_await exchange.readBody();
        Response response{404};
        if (!exchange.path().ends_with("_tokens")) {
            const std::scoped_lock lock(mutex_);
            response = answers_.at(std::min(bodies_.size(), answers_.size() - 1));
            bodies_.push_back(std::move(body));
        }
        co_await exchange.respond(response);
    }

    Task<> stop() {
        listener_.close();
        co_await accepting_.join();
        co_await server_.stop(0s);
    }

    mutable std::mutex mutex_;
    std::vector<Response> answers_;
    std::vector<std::string> bodies_;
    EventLoop loop_;
    Listener listener_{loop_.executor(), {.host = "127.0.0.1"}};
    HttpServer server_{loop_.executor(), [this](Exchange& exchange) { return answer(exchange); }};
    TaskGroup accepting_{loop_.executor()};
};

HttpResult sendBody(const TestGateway& rig, const std::string& body, Chat chat = {}) {
    chat.key = chat.key.empty() ? rig.key : chat.key;
    return HttpCall(rig.endpoint(), chat.wire(body)).finish();
}

std::string underADollar(const std::string& rest = {}) {
    return withModels("limits: [{usd: 1, per: day}]\ntiers: {t: [m, n]}\n" + rest);
}

} // namespace

class RealTrafficTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void anErrorThatAnotherModelMayNotHaveMovesDownTheTier_data() {
        QTest::addColumn<int>("status");
        QTest::addColumn<bool>("streams");
        QTest::addColumn<QString>("body");
        QTest::addColumn<QString>("setback");
        QTest::newRow("in a 200") << 200 << false << "{'error':{'code':502,'message':'Provider down'}}"
                                  << "m: 502";
        QTest::newRow("in the first event")
            << 200 << true << "{'type':'error','error':{'type':'overloaded_error'}}"
            << "m: 529";
        QTest::newRow("too long") << 400 << false
                                  << "{'object':'error','message':'The maximum context length is 8 tokens.'}"
                                  << "m: 400";
        QTest::newRow("no such model")
            << 404 << false << "{'error':{'type':'not_found_error','message':'model: m'}}"
            << "m: 404";
    }

    void anErrorThatAnotherModelMayNotHaveMovesDownTheTier() {
        QFETCH(int, status);
        QFETCH(bool, streams);
        QFETCH(QString, body);
        QFETCH(QString, setback);
        const ScriptedRelay relay(
            {streams ? scriptedEvents({body.toStdString()}) : scriptedJson(status, body.toStdString()),
             scriptedChat()});
        TestGateway rig(underADollar(), relay.asDefault());
        const HttpResult result = rig.send({.model = "t"});
        QCOMPARE(result.status, 200);
        QCOMPARE(result.header("x-headgate-model"), "n");
        QCOMPARE(joined(rig.lastCall().story.setbacks), setback.toStdString());
        QCOMPARE(rig.redis.today().requests, 1);
    }

    void anEmptyAccountIsNoticed() {
        const ScriptedRelay relay({scriptedJson(
            400, "{'error':{'type':'invalid_request_error','message':'Your credit balance is too low.'}}")});
        TestGateway rig(underADollar(), relay.asDefault());
        QCOMPARE(rig.send({.path = "/v1/messages"}).header("x-should-retry"), "false");
        QVERIFY(rig.redis.reading({Subject::Kind::Model, "m"}).adaptation.quotaSpentAt);
    }

    void aProxyThatGaveUpLeavesTheCallUnconfirmed() {
        for (const int status : {504, 524}) {
            Response gaveUp{.status = status, .body = "<html>"};
            gaveUp.headers.add("x-should-retry", "true");
            const ScriptedRelay relay({gaveUp});
            TestGateway rig(underADollar(), relay.asDefault());
            const HttpResult result = rig.send({.fields = requoted("'max_tokens':4000")});
            QCOMPARE(result.status, status);
            QCOMPARE(result.header("x-should-retry"), "false");
            QCOMPARE(rig.redis.today().unconfirmed, usd("0.000803"));
            QVERIFY(rig.lastCall().held > usd("0.008"));
        }
    }

    void aStreamThatJustStopsEndsInAnError() {
        const std::array<std::pair<const char*, const char*>, 3> firstEvents{
            {{"/v1/chat/completions", "{'choices':[{'delta':{'content':'Hi'}}]}"},
             {"/v1/responses", "{'type':'response.output_text.delta','delta':'Hi'}"},
             {"/v1/messages", "{'type':'content_block_delta','delta':{'text':'Hi'}}"}}};
        for (const auto& [path, event] : firstEvents) {
            const ScriptedRelay relay({scriptedEvents({event})});
            TestGateway rig(withModels(""), relay.asDefault());
            CHECK_CONTAINS(rig.send({.fields = requoted("'stream':true"), .path = path}).body,
                           "relay_failed");
            QCOMPARE(rig.lastCall().outcome, Outcome::Estimated);
        }
    }

    void aStoppingGatewayTellsTheCallsThatItCuts() {
        TestGateway rig(withModels(""));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest& request) {
            answer.pausesAfter = request.streams ? 2 : 0;
        });
        const auto stream =
            rig.begin({.fields = requoted("'stream':true,'max_tokens':10"), .path = "/v1/messages"});
        const auto plain = rig.begin();
        stream->readUntil("text_delta", 2);
        QTRY_COMPARE(rig.relay.count(), 2);
        rig.gateway.reset();
        CHECK_CONTAINS(stream->finish().body, "event: error");
        const HttpResult cut = plain->finish();
        QCOMPARE(cut.errorCode(), "gateway_stopping");
        QCOMPARE(cut.header("x-should-retry"), "false");
    }

    void aStreamWithAHostedToolMayPassItsCap() {
        TestGateway rig(underADollar());
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.usage.output = 300; });
        rig.send(
            {.fields = requoted("'stream':true,'max_tokens':10,'tools':[{'type':'web_search_20250305'}]"),
             .path = "/v1/messages"});
        QCOMPARE(rig.lastCall().outcome, Outcome::Reported);
        QCOMPARE(rig.lastCall().story.allowance, 60'000);
    }

    void aCompressedBodyIsReadWithinTheLimit() {
        const TestGateway rig(withModels(""));
        const auto sendAs = [&](const char* coding, const QByteArray& bytes) {
            return sendBody(rig, bytes.toStdString(), {.headers = {{"content-encoding", coding}}}).status;
        };
        // Both are {"model":"m","messages":[]}.
        QCOMPARE(sendAs("gzip", QByteArray::fromHex("1f8b0800000000000003ab56cacd4f49cd51b252ca55d251ca4d2d2e"
                                                    "4e4c4f2d56b28a8ead0500b622295a1b000000")),
                 200);
        QCOMPARE(
            sendAs("zstd",
                   QByteArray::fromHex(
                       "28b52ffd0458d900007b226d6f64656c223a226d222c226d65737361676573223a5b5d7db9b098e9")),
            200);
        QCOMPARE(rig.relay.received().at(1).body, requoted("{'model':'m','messages':[]}"));
        QCOMPARE(sendAs("deflate", qCompress(QByteArray(33 << 20, ' ')).sliced(4)), 413);
        QCOMPARE((QList{sendAs("gzip", "{}"), sendAs("zstd", "{}{}{}{}{}"), sendAs("br", "{}")}),
                 (QList{400, 400, 415}));
    }

    void fieldsThatLiftTheCapOrPickAModelAreHeldToThePolicy() {
        const ScriptedRelay relay({scriptedChat()});
        TestGateway rig(underADollar("plans: {free: {models: [m]}}\nusers: {alice: {plan: free}}"),
                        relay.asDefault());
        QCOMPARE(rig.send({.fields = requoted("'max_tokens':10,'n_predict':4000")}).status, 200);
        QCOMPARE(relay.received(0)["n_predict"].toInt(), 10);
        for (const char* fields : {"'models':['n']", "'fallbacks':[{'model':'n'}]",
                                   "'tools':[{'type':'advisor_20260301','model':'n'}]"}) {
            QCOMPARE(rig.send({.fields = requoted(fields)}).errorCode(), "model_not_in_plan");
        }
        for (const char* name : {"fallbacks", "plugins", "extra_body"}) {
            const std::map<std::string, std::string> values{{"fallbacks", "'default'"},
                                                            {"plugins", "[{'id':'fusion'}]"},
                                                            {"extra_body", "{'max_tokens':9000}"}};
            CHECK_CONTAINS(
                rig.send({.fields = requoted(fmt::format("'{}':{}", name, values.at(name)))}).errorMessage(),
                name);
        }

        const Chat bobs{rig.redis.key("bob"), "m", requoted("'max_tokens':10,'fallbacks':[{'model':'n'}]")};
        QCOMPARE(rig.send(bobs).status, 200);
        QCOMPARE(rig.lastCall().held.nanos(), 11 * (rig.lastCall().story.inputAtMost * 1000 + 20'000));
        rig.redis.apply(withModels("limits: [{usd: 1, per: day, model: n}]"));
        CHECK_CONTAINS(rig.send(bobs).errorMessage(), "limits of its own");
    }

    void aConversationHoldsItsLastCountForItsOwnCallerOnly() {
        const ScriptedRelay relay({scriptedChat(25'000)});
        TestGateway rig(withModels("limits: [{usd: 100, per: day}]"), relay.asDefault());
        const std::string text(100'000, 'a');
        const auto turn = [&](const std::string& messages, const std::string& more = {},
                              const std::string& key = {}) {
            sendBody(rig, requoted("{'model':'m','max_tokens':10,'messages':[" + messages + "]" + more + "}"),
                     {key});
            return rig.lastCall().story;
        };
        const std::string marked = "{'role':'user','content':[{'type':'text','text':'" + text +
                                   "','cache_control':{'type':'ephemeral'}}]}";
        const std::string grown = "{'role':'user','content':'" + text + "'},{'role':'user','content':'more'}";
        QCOMPARE(turn(marked).inputBasis, InputBasis::Bytes);
        const CallStory second = turn(grown);
        QCOMPARE(second.inputAtMost, 25'000 + 8 + 64);
        CHECK_CONTAINS(holdAccount(second), "25,072 tokens: the count of this conversation's last call");
        QCOMPARE(turn(grown, {}, rig.redis.key("bob")).inputBasis, InputBasis::Bytes);
        QCOMPARE(turn(grown, ",'tools':[{'name':'f'}]").inputBasis, InputBasis::Bytes);

        const std::string other = "{'role':'user','content':'b" + text + "'}";
        turn(other, ",'transforms':['middle-out']");
        QCOMPARE(turn(other).inputBasis, InputBasis::Bytes);
    }

    void everyGatewayKnowsTheSizeOfAStoredResponse() {
        const ScriptedRelay relay(
            {scriptedJson(200, "{'id':'resp_1','output':[{'type':'reasoning','id':'rs_1'}],"
                               "'usage':{'input_tokens':700,'output_tokens':300}}")});
        TestGateway rig(withModels("limits: [{usd: 100, per: day}]"), relay.asDefault());
        const auto mostInput = [&](const char* fields, const std::string& key = {}) {
            sendBody(rig, requoted(fmt::format("{{'model':'m',{}}}", fields)),
                     {.key = key, .path = "/v1/responses"});
            return rig.lastCall().story.inputAtMost;
        };
        mostInput("'input':'Hi'");
        rig.gateway.emplace(rig.options);
        QCOMPARE(mostInput("'input':[{'type':'item_reference','id':'rs_1'}]"), 300 + 32 + 64);
        QCOMPARE(mostInput("'previous_response_id':'resp_1'"), 1000 + 32 + 64);
        QVERIFY(mostInput("'previous_response_id':'resp_1'", rig.redis.key("bob")) > 200'000);
    }

    void aNamedCapIsLoweredOnlyWhereTheBudgetCouldNotPayForIt() {
        const ScriptedRelay relay({scriptedChat(10, "length")});
        TestGateway rig(withModels("limits: [{usd: 0.05, per: day}]"), relay.asDefault());
        QCOMPARE(rig.send({.fields = requoted("'max_tokens':20000")}).header("x-headgate-max-output"), "");
        QVERIFY(!rig.lastCall().story.reachedChosenCap);

        QCOMPARE(rig.send({.fields = requoted("'max_tokens':64000")}).header("x-headgate-max-output"),
                 "24957");
        QCOMPARE(relay.received(1)["max_tokens"].toInt(), 24957);
        QCOMPARE(capAccount(rig.lastCall().story), "The cap was lowered from 64,000 to 24,957 tokens: the "
                                                   "most that the unspent budget pays for. The reply "
                                                   "reached that cap, and may be cut short.");

        const HttpResult refused =
            rig.send({.fields = requoted("'max_tokens':64000,'thinking':{'budget_tokens':30000}")});
        QCOMPARE(refused.errorCode(), "budget_too_small");
        CHECK_CONTAINS(refused.errorMessage(), "$0.000024 is spent. To fit, lower the thinking budget");
    }

    void aBudgetOnEstimatesShowsWhatWasHeld() {
        TestGateway rig(withModels("limits: [{usd: 1, per: day, hold: estimate}]"));
        QCOMPARE(rig.send({.prompt = std::string(4000, 'a')}).status, 200);
        QCOMPARE(rig.lastCall().held, usd("0.001021"));
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::RealTrafficTest)
#include "real_traffic_test.moc"
