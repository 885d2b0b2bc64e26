#include "tests/support/program.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/test_gateway.h"
#include "tests/ui/console_driver.h"
#include "ui/tables/data_table.h"
#include "ui/test_client/markdown_view.h"

#include <QClipboard>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QTextBlock>

namespace headgate::test {
namespace {

/// The window on its test client, with a gateway of its own.
struct Rig {
    explicit Rig(const std::string& policy = "") {
        redis.apply(withModels(policy));
        console.open(ConsoleDriver::profileFor(redis, relay.target()));
        console.click("Test client");
    }

    QJsonDocument lastBody() const {
        return QJsonDocument::fromJson(QByteArray::fromStdString(relay.received().back().body));
    }

    TestRedis redis;
    TestRelay relay;
    ScratchFolder folder;
    ConsoleDriver console;
};

QString conversationIn(const QJsonDocument& body) {
    QStringList turns;
    for (const auto& message : body["messages"].toArray()) {
        turns.append(message.toObject()["role"].toString() + ": " +
                     message.toObject()["content"].toString().left(10));
    }
    return turns.join(" | ");
}

} // namespace

class TestClientTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aChatCarriesItsTurnsAndParameters() {
        Rig rig;
        ConsoleDriver& console = rig.console;
        console.click("More…");
        console.type("System prompt", "Be brief");
        console.type("Max tokens", "50");
        console.type("Temperature", "9");
        console.sendPrompt("One");
        CHECK_SHOWS(console, "Temperature: '9' is not from 0 to 2");
        console.type("Temperature", "0.2");
        console.click("Send");
        CHECK_SHOWS(console, "Settled at $0.00012");
        console.choose("Model", "n");
        console.sendPrompt("Two");
        CHECK_SHOWS(console, "Settled at $0.0012");
        QCOMPARE(rig.relay.count(), 2);
        QCOMPARE(conversationIn(rig.lastBody()),
                 "system: Be brief | user: One | assistant: This reply | user: Two");
        QCOMPARE(rig.lastBody()["temperature"], 0.2);
        QCOMPARE(rig.lastBody()["max_tokens"], 50);

        console.click("Story"); // The first turn's.
        CHECK_SHOWS(console, "Routed to m");
        console.click("Raw");
        const QString request = console.find<QPlainTextEdit>("Raw request")->toPlainText();
        CHECK_CONTAINS(request, "authorization: Bearer …\n");
        CHECK_CONTAINS(request, "Be brief");
        CHECK_CONTAINS(console.find<QPlainTextEdit>("Raw reply")->toPlainText(), "x-headgate-model: m\n");
        CHECK_CONTAINS(console.find<QPlainTextEdit>("Raw reply")->toPlainText(), "data: [DONE]");
    }

    void stoppingKeepsWhatCameAndANewChatForgetsIt() {
        Rig rig;
        rig.relay.pause(3);
        rig.console.sendPrompt("One");
        CHECK_SHOWS(rig.console, "This reply is");
        rig.console.click("Stop");
        CHECK_SHOWS(rig.console, "m · stopped");
        rig.console.sendPrompt("Two");
        QTRY_COMPARE(rig.relay.count(), 2);
        QCOMPARE(conversationIn(rig.lastBody()), "user: One | assistant: This reply | user: Two");
        rig.console.command("New chat");
        rig.console.sendPrompt("Three");
        QTRY_COMPARE(rig.relay.count(), 3);
        QCOMPARE(conversationIn(rig.lastBody()), "user: Three");
    }

    void beforeSendingItSaysTheMostAndWhetherItWouldGo() {
        Rig rig("limits: [{requests: 1, per: hour}]");
        const std::int64_t writes = rig.redis.writes();
        rig.console.type("Prompt", "Hello");
        CHECK_SHOWS(rig.console, "At most $0.008265 on m · would go now");
        rig.console.type("Max cost a call", "0.001");
        CHECK_SHOWS(rig.console, "At most $0.000999 on m · would go now");
        QCOMPARE(rig.redis.writes(), writes);
        rig.console.click("Send");
        CHECK_SHOWS(rig.console, "Settled at");
        rig.console.type("Prompt", "Again");
        CHECK_SHOWS(rig.console, "would not go now: A rate limit is used up (everyone: 1 request per hour)");
    }

    void theCurlCommandHasNoKeyAndSendsTheSameCall() {
        TestGateway rig(withModels(""));
        Profile remote = ConsoleDriver::profileFor(rig.redis, ApiTarget{rig.gateway->url(), rig.key});
        remote.isGateway = true;
        ConsoleDriver console;
        console.open(remote);
        console.click("Test client");
        console.type("Prompt", "It's $HOME, `id` and \\ too");
        console.click("Copy as curl");
        const QString command = QGuiApplication::clipboard()->text();
        QVERIFY(!command.contains(rig.key.c_str()));
        console.click("Send");
        CHECK_SHOWS(console, "Settled at");
        const Finished curled =
            Program("/bin/sh", {"-c", command}, {{"HEADGATE_KEY", rig.key.c_str()}}).finish();
        CHECK_CONTAINS(curled.out, "data: [DONE]");
        QCOMPARE(rig.relay.received().at(1).body, rig.relay.received().at(0).body);
    }

    void aSavedPromptOutlivesTheWindow() {
        Rig rig;
        ConsoleDriver& console = rig.console;
        console.click("More…");
        console.type("System prompt", "Be brief");
        console.type("Prompt", "Kept");
        console.click("Saved…");
        for (int time = 0; time < 2; ++time) {
            console.type("Name", "a/b");
            console.click("Save");
        }
        CHECK_SHOWS(console, "A prompt has that name already");
        console.restart();
        console.open(ConsoleDriver::profileFor(rig.redis, rig.relay.target()));
        console.command("Saved prompts…");
        console.clickItem("Saved prompts", "a/b");
        console.click("Use");
        console.click("Send");
        QTRY_COMPARE(rig.relay.count(), 1);
        QCOMPARE(conversationIn(rig.lastBody()), "system: Be brief | user: Kept");
    }

    void markdownIsFormattedAndLoadsNothing() {
        const ScratchFolder folder;
        const QString picture = folder.path("red.png");
        QImage red(40, 40, QImage::Format_RGB32);
        red.fill(Qt::red);
        QVERIFY(red.save(picture));
        ui::MarkdownView view;
        view.add(QString("**bold** ![a](%1) <img src='%1'> [site](file:%1)\n\n| h |\n|---|\n| ![b](%1) |\n\n"
                         "<table background='%1'><tr><td>cell</td></tr></table>\n\n[![c](%1)](file:%1)")
                     .arg(picture));
        CHECK_CONTAINS(view.toPlainText(),
                       QString("bold [image: %1] <img src='%1'> site (file:%1)").arg(picture));
        QCOMPARE(view.document()->begin().begin().fragment().charFormat().fontWeight(), QFont::Bold);
        QVERIFY(!view.toHtml().contains("<img") && !view.toHtml().contains("<a "));
        const QImage shown = view.grab().toImage().convertToFormat(QImage::Format_RGB32);
        const auto* pixels = reinterpret_cast<const QRgb*>(shown.constBits());
        QCOMPARE(std::count(pixels, pixels + shown.sizeInBytes() / 4, red.pixel(0, 0)), 0);
    }

    void modelsAreComparedSideBySide() {
        Rig rig("tiers: {best: [n]}");
        ConsoleDriver& console = rig.console;
        console.click("Compare models");
        console.click("Add a model");
        QTRY_COMPARE(console.all("Model to compare").size(), 3);
        QTest::mouseClick(console.all("Remove this model").last(), Qt::LeftButton);
        rig.relay.pause();
        console.sendPrompt("Hello");
        QTRY_COMPARE(rig.relay.count(), 2); // At once.
        rig.relay.release();
        CHECK_SHOWS(console, "$0.00012\ncheapest");
        CHECK_SHOWS(console, "$0.0012\n");
        QCOMPARE(console.text().count("First token "), 2);
        QCOMPARE(console.text().count("This reply is simulated"), 2);
    }

    void aBatchThatIsCancelledAndResumedAnswersEachRowOnce() {
        Rig rig;
        ConsoleDriver& console = rig.console;
        rig.relay.adjust([calls = 0](RelayAnswer& answer, const ApiRequest&) mutable {
            answer.pausesAfter = ++calls > 300 ? std::optional(0) : std::nullopt;
        });
        console.click("Batch");
        console.type("File of prompts", rig.folder.write("p.txt", numberedPrompts(1000)));
        console.type("Calls at once", "50");
        CHECK_SHOWS(console, "1,000 to send · about $0.803, at most $8.26");
        console.click("Start");
        QTRY_COMPARE_WITH_TIMEOUT(rig.relay.count(), 350, ConsoleDriver::patienceMs);
        CHECK_SHOWS(console, "50 in flight");
        QCOMPARE(rig.folder.column("p.results.jsonl", "id").size(), 300);
        QTRY_COMPARE(console.chart("Calls sent and throttled")["sent"], 350);
        QVERIFY(!console.window().close());
        console.window().findChild<QMessageBox*>()->reject();

        console.click("Cancel");
        CHECK_SHOWS(console, "Stopping once the calls in flight have ended (50)");
        rig.relay.release();
        CHECK_SHOWS(console, "650 to send");
        QCOMPARE(rig.relay.count(), 350);

        console.click("Resume");
        CHECK_SHOWS(console, "Nothing is left to send");
        CHECK_SHOWS(console, "1,000 of 1,000");
        QStringList asked = QString::fromStdString(rig.relay.prompts()).split(", ");
        QStringList ids = rig.folder.column("p.results.jsonl", "id");
        QCOMPARE(asked.size(), 1000);
        QCOMPARE(asked.removeDuplicates(), 0);
        QCOMPARE(ids.size(), 1000);
        QCOMPARE(ids.removeDuplicates(), 0);
        QCOMPARE(rig.folder.column("p.results.jsonl", "status").count("answered"), 1000);
        QCOMPARE(rig.redis.today().spent, usd("0.12"));
        CHECK_SHOWS(console, "Spent\n$0.12");
    }

    void onePromptIsRepeatedUnderTheLimitsAndExported() {
        Rig rig("limits: [{concurrent: 1}]\nqueue: {batch: 0s}");
        ConsoleDriver& console = rig.console;
        console.click("Batch");
        console.type("File of prompts", rig.folder.write("p.csv", "id,prompt\n1,a,b\n"));
        CHECK_SHOWS(console, "p.csv: Line 2: Field 3 has no column");
        QVERIFY(!console.find("Start")->isEnabled());
        console.click("One prompt");
        console.type("Prompt to repeat", "=cmd()");
        console.type("Times", "2");
        console.type("Results file", rig.folder.path("r.jsonl"));
        CHECK_SHOWS(console, "2 to send");
        rig.relay.pause();
        console.click("Start");
        CHECK_SHOWS(console, "Rows are waiting. Calls in flight hold all that a limit allows");
        QVERIFY(console.chart("Calls sent and throttled")["throttled"] > 0);
        rig.relay.release();
        CHECK_SHOWS(console, "Nothing is left to send");
        console.find<ui::DataTable>("Batch results")->exportTo(rig.folder.path("r.csv"));
        QTRY_COMPARE(rig.folder.read("r.csv").count(",'=cmd(),answered,m,"), 2);

        console.click("Start afresh");
        CHECK_SHOWS(console, "2 to send");
        QCOMPARE(console.find<QLineEdit>("Results file")->text(), rig.folder.path("r-2.jsonl"));
        QVERIFY(console.chart("Calls sent and throttled").isEmpty());
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::TestClientTest)
#include "test_client_test.moc"
