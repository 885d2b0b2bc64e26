#include "core/client/chat_client.h"
#include "tests/support/check.h"
#include "tests/support/test_gateway.h"

#include <QSignalSpy>

namespace headgate::test {
namespace {

ChatPrompt hello() {
    return {.model = "m", .messages = {{true, "Hello"}}};
}

ChatResult chat(ChatClient& client, const ApiTarget& target, const ChatPrompt& prompt = hello()) {
    QSignalSpy finished(&client, &ChatClient::finished);
    client.send(target, prompt);
    return finished.wait(30'000) ? finished.first().first().value<ChatResult>()
                                 : ChatResult{.error = "never finished"};
}

} // namespace

class ClientTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void callsAsAnyUserWithTheConsolesKeyAndIsTagged() {
        TestGateway rig(withModels(""), [](GatewayOptions& options) { options.consoleKey = "hg-console"; });
        ChatClient client;
        ChatPrompt prompt = hello();
        prompt.user = "zoë 100%";
        const ChatResult result = chat(client, {rig.gateway->url(), "hg-console"}, prompt);
        QCOMPARE(result.error, "");
        QCOMPARE(result.text, "This reply is simulated: no model read your prompt, and");
        QCOMPARE(rig.lastCall().id, result.callId);
        QCOMPARE(rig.lastCall().user, "zoë 100%");
        QVERIFY(rig.lastCall().story.fromTestClient);
    }

    void textArrivesAsItComesAndStoppingKeepsIt() {
        TestGateway rig(withModels(""));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.pausesAfter = 1; });
        ChatClient client;
        connect(&client, &ChatClient::textArrived, &client, &ChatClient::stop, Qt::QueuedConnection);
        const ChatResult result = chat(client, {rig.gateway->url(), rig.key});
        QVERIFY(result.wasStopped && result.error.isEmpty());
        QCOMPARE(result.text, "This");
        QTRY_COMPARE(rig.inFlight(), 0);
    }

    void aCallIsNeverSentTwice() {
        TestRelay hangsUp;
        ChatClient client;
        QCOMPARE(chat(client, hangsUp.target()).error, "");
        hangsUp.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 0; });
        CHECK_CONTAINS(chat(client, hangsUp.target()).error, "did not answer in full");
        QCOMPARE(hangsUp.count(), 2);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::ClientTest)
#include "client_test.moc"
