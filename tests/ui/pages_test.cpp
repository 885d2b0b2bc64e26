#include "tests/support/program.h"
#include "tests/support/test_gateway.h"
#include "tests/ui/console_driver.h"
#include "ui/tables/data_table.h"

#include <QAbstractItemModelTester>
#include <QHeaderView>
#include <QJsonObject>
#include <QMenu>
#include <QSignalSpy>

// The pages that watch, and what an operator does from them.
namespace headgate::test {
namespace {

constexpr const char* policy =
    "models:\n"
    "  m: {price: {input: 1000, output: 2000}, limits: [{requests: 600, per: minute}]}\n"
    "  n: {price: {input: 2000, output: 4000}}\n"
    "limits: [{usd: 120, per: month}]\ndefault_plan: free\n"
    "plans: {free: {limits: [{requests: 2, per: month}]}, pro: {}}\nusers: {\"=bob\": {plan: pro}}\n";

} // namespace

class PagesTest : public QObject {
    Q_OBJECT

    std::optional<TestGateway> rig_;
    std::optional<ConsoleDriver> console_;

    /// Alice has made her two calls and been refused a third, and Bob has made one to the dearer model.
    ConsoleDriver& open(const QString& page, const std::string& more = {}) {
        TestGateway& rig = rig_.emplace(policy + more);
        for (int call = 0; call < 3; ++call) {
            rig.send();
        }
        rig.send({.key = rig.redis.key("=bob"), .model = "n", .fields = R"("max_tokens":5)"});
        console_.emplace().open(ConsoleDriver::profileFor(rig.redis));
        console_->click(page);
        return *console_;
    }

    QTableView* table(const QString& name) {
        auto* found = console_->find<QTableView>(name);
        new QAbstractItemModelTester(found->model(), found);
        return found;
    }

private Q_SLOTS:
    void cleanup() {
        console_.reset();
        rig_.reset();
    }

    void inTheDemoASpikeLeadsToTheRunawayAndToBlockingIt() {
        ConsoleDriver& console = console_.emplace();
        console.open({});
        auto* tokens = console.find<ui::TimeChart>("Tokens per minute");
        QTRY_VERIFY(tokens->latest().contains("gpt-4.1"));
        QTest::mouseClick(tokens, Qt::LeftButton, {}, {tokens->width() * 9 / 10, tokens->height() / 2});
        const QTableView* calls = table("Calls");
        console.clickRow("Calls", "nightly-etl", 1);
        for (int row = 0; row < calls->model()->rowCount(); ++row) {
            QCOMPARE(calls->model()->index(row, 2).data().toString(), "gpt-4.1");
        }
        console.click("Open the user");
        CHECK_SHOWS(console, "On the plan enterprise, as the policy lists it. In the team data.");
        console.click("Block…");
        console.type("Why", "A runaway");
        console.click("Block");
        CHECK_SHOWS(console, "“A runaway”");
        CHECK_SHOWS(console, "refused 403");
        console.click("Close");
        console.clickRow("Users", "support-bot");
        CHECK_SHOWS(console, "On the plan pro");
        QVERIFY(!console.text().contains("refused 403"));
    }

    void aTableKeepsTheUsersColumnsAndStillFitsBesideAPanel() {
        ConsoleDriver& console = open("Users");
        const QTableView* users = table("Users");
        const int before = users->columnWidth(0);
        QWidget* header = users->horizontalHeader()->viewport();
        QWindow* window = console.window().windowHandle();
        const QPoint edge = header->mapTo(&console.window(), QPoint(before - 1, 10));
        QTest::mouseMove(window, edge);
        QTest::mousePress(window, Qt::LeftButton, {}, edge);
        QTest::mouseMove(window, edge - QPoint(100, 0));
        QTest::mouseRelease(window, Qt::LeftButton, {}, edge - QPoint(100, 0));
        QTest::mouseMove(window, QPoint(1, 1));
        QCOMPARE(users->columnWidth(0), before - 100);

        console.clickRow("Users", "alice");
        CHECK_SHOWS(console, "On the plan free");
        QTRY_VERIFY(users->horizontalHeader()->length() <= users->viewport()->width());
        console.click("Close");
        QTRY_VERIFY(std::abs(users->columnWidth(0) - (before - 100)) < 5);
    }

    void theMenuFitsASmallScreen() {
        ConsoleDriver& console = open("Overview");
        const auto* menu = console.window().findChild<QMenu*>(QString(), Qt::FindDirectChildrenOnly);
        QVERIFY(menu->actions().size() > 10 && menu->sizeHint().height() < 640);
    }

    void usersMatchTheCommandLineAndExportExactly() {
        ConsoleDriver& console = open("Users");
        QTableView* users = table("Users");
        QTRY_COMPARE(tableRow(users, "alice", 7), "alice | free | – | 2 | 1 | 220 | $0.24");
        QCOMPARE(users->model()->index(1, 0).data().toString(), "=bob");

        const QTemporaryDir folder;
        auto* exporting = qobject_cast<ui::DataTable*>(users);
        QSignalSpy exported(exporting, &ui::DataTable::exported);
        exporting->exportTo(folder.filePath("users.csv"));
        exporting->exportTo(folder.filePath("users.json"));
        QTRY_COMPARE(exported.size(), 2);
        QFile csv(folder.filePath("users.csv"));
        QFile json(folder.filePath("users.json"));
        QVERIFY(csv.open(QIODevice::ReadOnly) && json.open(QIODevice::ReadOnly));
        CHECK_CONTAINS(QString(csv.readAll()), "\r\n'=bob,pro,,1,0,105,0.22\r\n");
        const QJsonArray usage = ctl({"usage", "--json", "--redis", rig_->redis.url().c_str()}).json();
        const QJsonDocument rows = QJsonDocument::fromJson(json.readAll());
        for (const char* field : {"user", "requests", "refused", "usd"}) {
            QCOMPARE(rows[0][field], usage.at(0)[field]);
            QCOMPARE(rows[1][field], usage.at(1)[field]);
        }

        console.clickRow("Users", "alice");
        QTest::keyClick(users, Qt::Key_Left, Qt::AltModifier);
        QTRY_COMPARE(users->model()->index(0, 0).data().toString(), "=bob");
        QCOMPARE(exporting->selectedId(), "alice");
        console.type("Search users", "nobody");
        QTRY_COMPARE(users->accessibleDescription(), "No user matches the search.");
    }

    void aPausedPageHoldsItsFiguresUntilAnotherIsOpened() {
        ConsoleDriver& console = open("Users");
        const QTableView* users = table("Users");
        QTRY_COMPARE(tableRow(users, "alice", 5), "alice | free | – | 2 | 1");
        console.command("Pause the charts");
        rig_->send();
        QTRY_COMPARE(console.status().headline.today.refused, 2);
        QCOMPARE(tableRow(users, "alice", 5), "alice | free | – | 2 | 1");
        console.click("Calls");
        CHECK_CONTAINS(failureOf([&] { console.command("Pause the charts"); }), "is not offered");
        console.click("Users");
        QTRY_COMPARE(tableRow(users, "alice", 5), "alice | free | – | 2 | 2");
    }

    void theMenuBlocksTheSelectedUserAndEndsAPause() {
        ConsoleDriver& console = open("Users");
        console.clickRow("Users", "alice");
        console.click("Pause");
        console.command("Block or unblock the selected user…");
        console.click("Block");
        CHECK_SHOWS(console, "Blocked by");
        QCOMPARE(rig_->send().status, 403);
    }

    void aKeyIsCreatedAndRevokedInTheWindow() {
        ConsoleDriver& console = open("Users");
        console.click("Create key…");
        console.type("User", "carol");
        console.type("Expires in", "soon");
        console.click("Create");
        CHECK_SHOWS(console, "'soon' is not a duration");
        console.type("Expires in", "30d");
        console.click("Create");
        const std::string key = console.find<QLineEdit>("Key")->text().toStdString();
        console.click("Copy and close");
        QCOMPARE(rig_->send({.key = key}).status, 200);
        console.clickRow("Users", "carol");
        CHECK_SHOWS(console, keyIdOf(hashOfSecret(key)).c_str());
        console.click("Revoke…");
        console.click("Revoke");
        CHECK_SHOWS(console, "It has no key of its own.");
        QCOMPARE(rig_->send({.key = key}).status, 401);
    }

    void aBucketIsRefilledAndAddedTo() {
        ConsoleDriver& console = open("Buckets");
        const QTableView* buckets = table("Buckets");
        console.clickRow("Buckets", "alice");
        console.click("Grant…");
        console.type("Amount", "3");
        console.click("Grant");
        QTRY_VERIFY(tableRow(buckets, "alice", 7).endsWith("| 3 | 2"));
        QTRY_VERIFY(console.all("Grant").isEmpty());
        console.click("Refill…");
        console.click("Refill");
        QTRY_VERIFY(tableRow(buckets, "alice", 7).endsWith("| 5 | 0"));
        const QJsonArray status =
            ctl({"status", "--user", "alice", "--json", "--redis", rig_->redis.url().c_str()}).json();
        QCOMPARE(status.last()["remaining"].toInt(), 5);
    }

    void modelsShowTheirCostTheirPaceAndTheGateways() {
        ConsoleDriver& console = open("Models");
        const QTableView* models = table("Models");
        QTRY_COMPARE(tableRow(models, "m", 6), "m | $1,000 | $2,000 | 2 | $0.24 | 0%");
        console.type("Calls a month", "1k");
        QTRY_VERIFY(tableRow(models, "n", 10).endsWith("| 100% | $4,200.00"));
        CHECK_SHOWS(console, "version " + ctl({"--version"}).out.trimmed());
        QTRY_COMPARE(console.chart("Requests allowed per minute").value("m"), 600);

        rig_->relay.adjust([](RelayAnswer& answer, const ApiRequest&) {
            answer.status = 529;
            answer.headers.add("retry-after", "200");
        });
        rig_->send({.key = rig_->redis.key("=bob")});
        CHECK_SHOWS(console, "because its relay answered 529 at");
        QTRY_COMPARE(console.chart("Requests allowed per minute").value("m"), 0);
        CHECK_CONTAINS(tableRow(models, "m", 9), "paused");
    }

    void aRefusalLinksToItsMend() {
        ConsoleDriver& console = open("Calls");
        const QTableView* calls = table("Calls");
        rig_->send({.model = "new"});
        QTRY_COMPARE(calls->model()->rowCount(), 5);
        console.choose("Outcome", "Refused");
        QTRY_COMPARE(calls->model()->rowCount(), 2);
        console.clickRow("Calls", "refused 429", 3);
        CHECK_SHOWS(console, "By plan free: 2 requests per month");
        rig_->send();
        console.find("Show newer");
        QCOMPARE(calls->model()->rowCount(), 2); // Nothing has moved under the selection.
        console.click("Open the limit");
        CHECK_SHOWS(console, "Plan: free");

        console.click("Calls");
        console.clickRow("Calls", "refused 404", 3);
        console.click("Add this model…");
        console.type("Input price", "1");
        console.click("Add");
        QVERIFY(console.find("Output price")->isVisible()); // A missing price is not zero.
        console.type("Output price", "$2");
        console.click("Add");
        CHECK_SHOWS(console, "Model: new");
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");
        QCOMPARE(rig_->send({.key = rig_->redis.key("=bob"), .model = "new"}).status, 200);
    }

    void theOverviewFiltersZoomsAndChartsOtherThings() {
        ConsoleDriver& console = open("Overview");
        QTRY_COMPARE(console.chart("Spend today").size(), 2);
        console.command("Refusals per minute, by limit");
        QTRY_VERIFY(
            console.chart("Refusals per minute, by limit").contains("plan free: 2 requests per month"));
        console.choose("Whose calls", "Plan pro");
        QTRY_COMPARE(console.chart("Spend today"), (QMap<QString, double>{{"n", 0.22}}));

        auto* chart = console.find<ui::TimeChart>("Spend today");
        QTest::mousePress(chart, Qt::LeftButton, {}, {chart->width() / 2, 20});
        QTest::mouseRelease(chart, Qt::LeftButton, {}, {chart->width(), 20});
        QTRY_COMPARE(console.result<OverviewResult>().query.charts.range.kind, TimeRange::Kind::Fixed);
        QVERIFY(console.result<OverviewResult>().query.charts.range.length < 9min);
        console.click("Zoom out");
        QTRY_VERIFY(console.result<OverviewResult>().query.charts.range == TimeRange());
    }

    void anAlertIsABannerOnEveryPageAndIsRaisedOnce() {
        ConsoleDriver& console = open("Calls", "alerts: [{when: budget_used_over, value: 0.5}]");
        const QSignalSpy raised(&console.window().notifier(), &ui::Notifier::raised);
        rig_->relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.usage.input = 70'000; });
        rig_->send({.key = rig_->redis.key("=bob")});
        CHECK_SHOWS(console, "A budget is 58% used (everyone: $120 per month).");
        console.click("Overview");
        rig_->gateway.reset();
        CHECK_SHOWS(console, "No gateway is running");
        QCOMPARE(raised.size(), 2);
        QCOMPARE(raised.last().first().toString(), "No gateway is running any more.");
    }

    void theBudgetsBannerNamesWhoSpentItAndSaysOnceThatIsBlocked() {
        TestGateway& rig = rig_.emplace(withModels("limits: [{usd: 1, per: day}]"));
        ConsoleDriver& console = console_.emplace();
        console.open(ConsoleDriver::profileFor(rig.redis));
        QTRY_VERIFY(!console.charts().fill.empty());
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.usage.input = 50'000'000; });
        rig.send();
        CHECK_SHOWS(console, "The daily budget is refusing paid calls. alice has spent 100%");
        QVERIFY(!console.text().contains("blocked"));
        QCOMPARE(ctl({"block", "--user", "alice", "--redis", rig.redis.url().c_str()}).status, 0);
        CHECK_SHOWS(console, "It is blocked now.");
    }

    void anythingIsFoundByPartOfItsName() {
        ConsoleDriver& console = open("Overview");
        for (const auto& [typed, shown] :
             {std::pair("routi", "Tiers"), {"alic", "On the plan free, which is the default."}}) {
            console.command("Find…");
            console.type("Find", typed);
            QTest::keyClick(console.find("Find"), Qt::Key_Return);
            CHECK_SHOWS(console, shown);
        }
    }

    void theChosenOfSeveralWaysToSeeAPageStandsOut() {
        ConsoleDriver& console = open("Overview");
        const auto groundOf = [&](const char* caption) {
            QWidget* segment = console.find<QAbstractButton>(caption);
            return console.window().grab().toImage().pixel(segment->mapTo(&console.window(), QPoint(5, 8)));
        };
        const QRgb chosen = groundOf("By model");
        QVERIFY(groundOf("By user") != chosen);
        console.click("By user");
        QCOMPARE(groundOf("By user"), chosen);
    }

    void aConnectionIsTestedAndAnotherWorkspaceIsOffered() {
        ConsoleDriver& console = open("Overview");
        QCOMPARE(ctl({"policy", "apply", "-", "--workspace", "staging", "--redis", rig_->redis.url().c_str()},
                     {}, withModels("").c_str())
                     .status,
                 0);
        console.command("Connection…");
        console.click("Test");
        CHECK_SHOWS(console, "The workspace has policy version 1; live gateways: 1.");
        console.type("Redis URL", ("redis://" + unusedEndpoint().text()).c_str());
        console.click("Test");
        CHECK_SHOWS(console, "connection refused");
        console.click("Cancel");

        for (QMenu* menu : console.window().findChildren<QMenu*>()) {
            if (menu->title() == "Workspace") {
                Q_EMIT menu->aboutToShow();
            }
        }
        QTRY_VERIFY(failureOf([&] { console.command("staging"); }).empty());
        CHECK_SHOWS(console, "0 gateways");
    }

    void aViewerSeesEveryPageAndWritesNothing() {
        ConsoleDriver& console =
            open("Overview",
                 "tiers: {t: [m]}\nroutes: [{tier: t}]\nalerts: [{when: budget_used_over, value: 0.001}]");
        rig_->gateway.reset();
        Profile viewer = ConsoleDriver::profileFor(rig_->redis);
        const RedisAddress login = rig_->redis.addViewer();
        viewer.redisUrl =
            fmt::format("redis://{}:{}@{}", login.user, login.password, rig_->redis.listenOnTcp().text());
        const std::int64_t writes = rig_->redis.writes();
        console.open(viewer);
        CHECK_SHOWS(console, "A budget is 0% used");
        console.choose("Time range", "This month");
        QTRY_COMPARE(console.charts().spendSource, Charts::Source::Days);
        for (const auto& [page, row, shown] : {std::tuple("Buckets", "alice", "Buckets: 3."),
                                               {"Users", "alice", "· made"},
                                               {"Models", "n", "A million tokens: $2,000 in"}}) {
            console.click(page);
            console.clickRow(page, row);
            CHECK_SHOWS(console, shown);
        }
        console.click("Calls");
        console.clickRow("Calls", "=bob", 1);
        CHECK_SHOWS(console, "Settled at $0.22");
        for (const auto& [page, shown] : {std::pair("Limits & budgets", "Used now"),
                                          {"Routing", "No paid call has gone"},
                                          {"Test client", "Limits on console's calls"}}) {
            console.click(page);
            CHECK_SHOWS(console, shown);
        }
        QCOMPARE(console.status().state, Status::State::Live);
        QCOMPARE(rig_->redis.writes(), writes);
        QVERIFY(rig_->redis.call("ACL", "LOG").items.empty());
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::PagesTest)
#include "pages_test.moc"
