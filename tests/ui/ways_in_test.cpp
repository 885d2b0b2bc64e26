#include "tests/support/program.h"
#include "tests/support/test_gateway.h"
#include "tests/ui/console_driver.h"

#include <QDir>
#include <QMenu>
#include <QSettings>

#include <algorithm>

// The Demo, Local and Connect, and what the window says when they fail.
namespace headgate::test {

class WaysInTest : public QObject {
    Q_OBJECT

    static void openLast(ConsoleDriver& console) {
        console.window().profiles().loadLast(
            [&](const Profile& profile) { console.window().session().open(profile); });
        console.awaitConnection();
    }

    static void openDialog(ConsoleDriver& console, const QString& way) {
        console.window().activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&console.window()));
        QTest::keyClick(&console.window(), Qt::Key_O, Qt::ControlModifier);
        console.click(way);
    }

    static QString storedSettings() {
        QSettings settings;
        settings.sync();
        QFile file(settings.fileName());
        return file.open(QIODevice::ReadOnly) ? QString(file.readAll()) : QString();
    }

private Q_SLOTS:
    void theFirstStartIsTheDemoAndItTellsItsStory() {
        ConsoleDriver console;
        openLast(console);
        CHECK_SHOWS(console, "Demo, all simulated");
        const Status first = console.status();
        const Charts charts = console.charts();
        const auto fill = std::ranges::find(charts.fill, "gpt-4.1", &ChartLine::name)->points;
        QVERIFY(fill.size() > 150);
        QVERIFY(fill.front().value > 0.8 && fill.back().value < 0.25);
        QCOMPARE(first.headline.topSpender.name, "nightly-etl");
        QVERIFY(first.headline.lastMinute.refused > 0 && first.headline.lastMinute.failed > 0);
        QTRY_VERIFY(console.status().headline.inFlight > 0);

        console.click("Test client");
        console.sendPrompt("Hello");
        CHECK_SHOWS(console, "Usage reported by the relay");
    }

    void localKeepsItsBudgetAndUsageButNeverWritesItsKey() {
        const TestRelay relay;
        ConsoleDriver console;
        openDialog(console, "Local");
        console.type("Relay URL", relay.target().url.text().c_str());
        console.type("Key", "wrong-secret");
        console.type("Daily budget", "seven");
        console.click("Open");
        CHECK_SHOWS(console, "'seven' is not a number");
        console.type("Daily budget", "7");
        console.click("Open");
        CHECK_SHOWS(console, "of $7.00");
        console.click("Test client");
        console.sendPrompt("Hello");
        CHECK_SHOWS(console, "The relay rejected the gateway's own key");

        openDialog(console, "Local");
        console.type("Key", relay.target().key.c_str());
        console.click("Open");
        console.sendPrompt("Hello");
        CHECK_SHOWS(console, "Settled at $0.0000322");
        CHECK_CONTAINS(storedSettings(), relay.target().url.text());
        QVERIFY(!storedSettings().contains("secret"));

        const Finished usage =
            ctl({"usage", "--json"}, {{"XDG_DATA_HOME", qEnvironmentVariable("XDG_DATA_HOME")}});
        QCOMPARE(usage.json().at(0)["usd"].toString(), "0.0000322");

        console.restart();
        openLast(console);
        CHECK_SHOWS(console, "$0.0000322\nof $7.00");
    }

    void aTypedBudgetDoesNotFollowToAnotherWorkspace() {
        ConsoleDriver console;
        const Environment local{{"XDG_DATA_HOME", qEnvironmentVariable("XDG_DATA_HOME")}};
        const std::string policy = withModels("limits: [{usd: 90, per: day}]");
        QCOMPARE(ctl({"policy", "apply", "-", "--workspace", "other"}, local, policy.c_str()).status, 0);
        console.open({.way = Profile::Way::Local, .dailyBudget = Money::fromDollars(7)});
        CHECK_SHOWS(console, "of $7.00");
        for (QMenu* menu : console.window().findChildren<QMenu*>()) {
            if (menu->title() == "Workspace") {
                Q_EMIT menu->aboutToShow();
            }
        }
        QTRY_VERIFY(failureOf([&] { console.command("other"); }).empty());
        CHECK_SHOWS(console, "of $90.00");
    }

    void twoConsolesShareOneLocalStoreAndEitherMayLeave() {
        const Profile local{.way = Profile::Way::Local};
        ConsoleDriver first;
        first.open(local);
        auto second = std::make_unique<ui::MainWindow>();
        second->session().open(local);
        first.click("Limits & budgets");
        first.type("Amount", "7");
        first.click("Apply");
        const auto budget = [&] {
            const RulesPtr& rules = second->session().status()->rules;
            return rules ? rules->policy->limits.front().text() : "";
        };
        QTRY_COMPARE(budget(), "$7 per day");
        first.restart();
        const Instant left = systemNow();
        QTRY_VERIFY(second->session().status()->at > left + 300ms);
        QCOMPARE(second->session().status()->state, Status::State::Live);
    }

    void aLossIsABannerThatLeadsToTheDoctorsFindings() {
        TestGateway rig(withModels(""));
        rig.send();
        QTRY_COMPARE(rig.redis.call("HGET", rig.redis.workspace().key("meta"), "folded").text, "1");
        rig.redis.call("DEL", rig.redis.workspace().key("totals"));
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(rig.redis));
        CHECK_SHOWS(console, "Redis has dropped usage records (totals)");
        console.click("Check the setup");
        CHECK_SHOWS(console, "restore a backup if spend is missing");
        CHECK_SHOWS(console, "Set appendonly to yes");
    }

    void connectExplainsAWrongUrlAndAWrongPassword() {
        TestRedis redis;
        redis.apply(withModels(""));
        const QString address = redis.listenOnTcp().text().c_str();
        redis.call("CONFIG", "SET", "requirepass", "right-secret");
        ConsoleDriver console;
        openDialog(console, "Connect");
        console.type("Profile", "production");
        console.type("Redis URL", address);
        console.click("Open");
        CHECK_SHOWS(console, "A Redis URL starts with redis://");
        console.type("Redis URL", "redis://:wrong@" + address);
        console.click("Open");
        CHECK_SHOWS(console, "rejected the user or password; correct them in the URL");

        console.click("Connection…");
        QCOMPARE(console.find<QLineEdit>("Redis URL")->text(), "redis://:wrong@" + address);
        console.type("Redis URL", "redis://:right-secret@" + address);
        console.click("Open");
        CHECK_SHOWS(console, "production\n0 gateways · policy v1");
        CHECK_CONTAINS(storedSettings(), address);
        QVERIFY(!storedSettings().contains("secret"));
    }

    void aLostConnectionShowsItsAgeAndKeepsTheDraft() {
        TestRedis redis;
        redis.apply(withModels("limits: [{usd: 5, per: day}]"));
        const Endpoint endpoint = redis.listenOnTcp();
        ConsoleDriver console;
        console.open({.way = Profile::Way::Connect, .redisUrl = "redis://" + endpoint.text()});
        console.click("Limits & budgets");
        console.type("Amount", "6");

        redis.call("CONFIG", "SET", "port", "0");
        redis.call("CLIENT", "KILL", "LADDR", endpoint.text());
        CHECK_SHOWS(console, "old, and the console keeps trying. Cannot reach Redis");
        redis.call("CONFIG", "SET", "port", std::to_string(endpoint.port));
        QTRY_COMPARE(console.status().state, Status::State::Live);
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");
    }

    void theFirstReleasesProfilesOpen() {
        ConsoleDriver console;
        const QString settings = QSettings().fileName();
        QDir().mkpath(QFileInfo(settings).path());
        QFile::remove(settings);
        QVERIFY(QFile::copy(HEADGATE_SOURCE "/tests/released/0.1.0/headgate.conf", settings));
        QSettings().sync();
        QCOMPARE(ui::ProfileStore::names(), QStringList({"Zoë's / 研发部", "staging"}));

        std::vector<Profile> loaded;
        const auto keep = [&](const Profile& profile) { loaded.push_back(profile); };
        console.window().profiles().loadLast(keep);
        console.window().profiles().load(Profile::Way::Local, {}, keep);
        console.window().profiles().load(Profile::Way::Connect, "staging", keep);
        const std::vector<Profile> saved{
            {.way = Profile::Way::Connect,
             .name = "Zoë's / 研发部",
             .redisUrl = "rediss://redis.example:6379",
             .workspace = "shop",
             .apiUrl = "https://gateway.example/v1",
             .isGateway = true,
             .watchRules = "watch:\n  - {keys: \"quota:{user}\", kind: fixed_window, capacity: 5}\n"},
            {.way = Profile::Way::Local, .apiUrl = "https://relay.example/v1", .opensGateway = true},
            // Its password was the keychain's to keep.
            {.way = Profile::Way::Connect,
             .name = "staging",
             .redisUrl = "redis://viewer:@redis.example:6380/2",
             .readOnly = true}};
        QTRY_VERIFY(loaded == saved);
    }

    void readOnlyNeverWritesOrSends() {
        TestRedis redis;
        redis.apply(withModels("limits: [{usd: 5, per: day}]"));
        const TestRelay relay;
        Profile profile = ConsoleDriver::profileFor(redis, relay.target());
        profile.readOnly = profile.opensGateway = true;
        const std::int64_t writes = redis.writes();
        ConsoleDriver console;
        console.open(profile);
        console.click("Limits & budgets");
        console.type("Amount", "6");
        QVERIFY(!console.find("Apply")->isEnabled());
        console.click("Test client");
        CHECK_SHOWS(console, "read-only, so nothing can be sent");
        QVERIFY(!console.find("Send")->isEnabled());
        QCOMPARE(redis.writes(), writes);
    }

    void aMissingRedisServerIsExplained() {
        ConsoleDriver console;
        const QByteArray path = qgetenv("PATH");
        qputenv("PATH", "/nonexistent");
        console.open({});
        qputenv("PATH", path);
        CHECK_SHOWS(console, "redis-server is not installed");
    }

    void theProgramSavesAScreenshotAndSaysWhenThereIsNoDisplay() {
        TestRedis redis;
        redis.apply(withModels(""));
        const QTemporaryDir folder;
        const Environment noDisplay{{"DISPLAY", ""}, {"WAYLAND_DISPLAY", ""}, {"QT_QPA_PLATFORM", ""}};
        const auto run = [&](const QStringList& arguments) {
            return Program(HEADGATE_CONSOLE, arguments, noDisplay).finish();
        };
        const QStringList shot{
            "--redis", redis.url().c_str(), "--screenshot", folder.filePath("shot.png"), "--after", "0"};
        QCOMPARE(
            run(shot + QStringList{"--theme", "light", "--size", "1280x720", "--page", "routing"}).status, 0);
        const QImage picture(folder.filePath("shot.png"));
        QCOMPARE(picture.size(), QSize(1280, 720));
        QCOMPARE(picture.pixelColor(5, 400), QColor(Qt::white));

        QCOMPARE(run(shot + QStringList{"--page", "nowhere"}).status, 2);
        CHECK_CONTAINS(run({}).err, "without one, use headgatectl");
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::WaysInTest)
#include "ways_in_test.moc"
