#include "tests/ui/console_driver.h"
#include "ui/watch/watch_rules_dialog.h"

#include <QTableView>

namespace headgate::test {
namespace {

void selectFirstRow(ConsoleDriver& console) {
    console.click("Buckets");
    auto* table = console.find<QTableView>("Buckets");
    QTRY_VERIFY(table->model()->rowCount() > 0);
    table->selectRow(0);
}

} // namespace

class WatchWindowTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aProposalGetsACapacityAndIsAdopted() {
        TestRedis redis;
        redis.apply(withModels("default_plan: free\nplans: {free: {}}"));
        redis.call("SET", "quota:ann", "3", "EX", "3000");
        redis.call("SET", "quota:bob", "1", "EX", "3000");
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis));
        console.click("Buckets");
        CHECK_SHOWS(console, "Some keys look like a limiter's");
        console.click("Watch rules…");
        console.type("Capacity of quota:{user}", "0");
        console.click("Save rules");
        CHECK_SHOWS(console, "quota:{user}: '0' must be more than zero");
        console.type("Capacity of quota:{user}", "4");
        const QTemporaryDir folder;
        auto* dialog = console.window().findChild<ui::WatchRulesDialog*>();
        dialog->exportTo(folder.filePath("rules.yaml"));
        console.type("Capacity of quota:{user}", "9");
        dialog->importFrom(folder.filePath("rules.yaml"));
        console.click("Save rules");
        QTRY_COMPARE(console.result<BucketsResult>().buckets.watched.at(0).fill(), 0.25);

        console.click("Adopt…");
        console.choose("Unit of quota:{user}", "requests");
        console.click("Draft limits");
        CHECK_SHOWS(console, "Plan: free");
        CHECK_SHOWS(console, "(watch only)");
    }

    void aRefillIsConfirmedFirst() {
        TestRedis redis;
        redis.call("SET", "rate_limit:<b>ann", "24", "EX", "600");
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis));
        selectFirstRow(console);
        QTRY_VERIFY(console.find("Refill key…")->isEnabled());
        console.click("Refill key…");
        CHECK_SHOWS(console, "rate_limit:<b>ann belongs to another program");
        QCOMPARE(redis.call("GET", "rate_limit:<b>ann").text, "24");
        console.click("Refill it");
        QTRY_COMPARE(redis.call("GET", "rate_limit:<b>ann").text, "0");
        console.click("Adopt…");
        CHECK_SHOWS(console, "Limits need a workspace");
    }

    void readOnlyOffersNoChange() {
        TestRedis redis;
        redis.call("SET", "rate_limit:ann", "24", "EX", "600");
        Profile profile = ConsoleDriver::profileFor(redis);
        profile.readOnly = true;
        ConsoleDriver console;
        console.open(profile);
        selectFirstRow(console);
        const Instant selectedAt = console.status().at;
        QTRY_VERIFY(console.status().at > selectedAt);
        for (const char* name : {"Refill key…", "Reset key…", "Adopt…"}) {
            QVERIFY(!console.find(name)->isEnabled());
        }
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::WatchWindowTest)
#include "watch_window_test.moc"
