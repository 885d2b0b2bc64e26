#include "core/admin/audit.h"
#include "core/base/files.h"
#include "core/policy/policy_file.h"
#include "tests/support/test_gateway.h"
#include "tests/ui/console_driver.h"
#include "ui/shell/page.h"
#include "ui/widgets/file_picker.h"

#include <QAbstractItemModelTester>

// Changing the policy in the real window: drafts, review, replay and history.
namespace headgate::test {
namespace {

const std::string freePlan =
    withModels("default_plan: free\nplans: {free: {limits: [{requests: 20, per: hour}]}}");

void openLimits(ConsoleDriver& console, const TestRedis& redis, const QString& subject) {
    console.open(ConsoleDriver::profileFor(redis));
    console.click("Limits & budgets");
    console.clickItem("Whose limits", subject);
}

void sendCalls(const TestGateway& rig, int count) {
    for (int call = 0; call < count; ++call) {
        rig.send();
    }
}

} // namespace

class EditingTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aRenameKeepsUsageAndDoesNotOfferToOnlyWatch() {
        TestGateway rig(
            withModels("teams: {data: {limits: [{requests: 1, per: day}]}}\nusers: {alice: {team: data}}"));
        QCOMPARE(rig.send().status, 200);
        ConsoleDriver console;
        openLimits(console, rig.redis, "data");
        console.click("Rename…");
        console.type("New name", "analytics");
        console.click("Rename");
        CHECK_SHOWS(console, "data → analytics");
        QTRY_VERIFY(console.find("Apply")->isEnabled());
        QVERIFY(!console.text().contains("Watch first"));
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");
        CHECK_CONTAINS(rig.send().errorMessage(), "team analytics");
    }

    void theMenuAddsDiscardsAndApplies() {
        TestGateway rig(freePlan + "\ntiers: {cheap: [m]}");
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(rig.redis));
        CHECK_CONTAINS(failureOf([&] { console.command("Review and apply the edits…"); }), "is not offered");
        console.command("Add a limit");
        CHECK_SHOWS(console, "everyone · requests per minute");
        console.command("Discard the edits");
        CHECK_SHOWS(console, "No changes");

        console.command("Add a route");
        CHECK_SHOWS(console, "Review 1 change");
        console.command("Review and apply the edits…");
        QTRY_VERIFY(console.find("Apply")->isEnabled());
        QCOMPARE(console.window().focusWidget(), console.find("Reason"));
        QTest::keyClick(console.find("Reason"), Qt::Key_Return);
        CHECK_SHOWS(console, "Applied as version 2");
        QCOMPARE(rig.send({.model = "auto"}).status, 200);
    }

    void anEditIsReviewedReplayedAppliedAndRolledBack() {
        TestGateway rig(freePlan);
        sendCalls(rig, 10);
        ConsoleDriver console;
        openLimits(console, rig.redis, "free");
        console.type("Amount", "6");
        CHECK_SHOWS(console, "plan free · requests per hour\n20 → 6");
        CHECK_SHOWS(console, "This cuts off alice at once");
        CHECK_SHOWS(console, "10 calls of the last");
        CHECK_SHOWS(console, "Refused\n0% → 40%");
        CHECK_SHOWS(console, "alice\n+4 refused");
        CHECK_SHOWS(console, "$0.0012 → $0.00072");
        QCOMPARE(rig.redis.today().refused, 0);

        console.type("Reason", "<b>too dear</b>");
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");
        QCOMPARE(rig.send().status, 429);

        rig.redis.wait(block(rig.redis.workspace(), {user("bob")}, {"ops@host", "a leak"}));
        console.click("History");
        auto* table = console.find<QTableView>("History");
        const QAbstractItemModelTester tester(table->model());
        QTRY_VERIFY(tableRow(table, "ops@host", 5, 2).endsWith("|  | ops@host | Blocked user bob | a leak"));
        CHECK_CONTAINS(tableRow(table, "2", 5, 1), "plan free · requests per hour: 20 → 6 | <b>too dear</b>");
        console.clickRow("History", "2", 1);
        CHECK_SHOWS(console, "“<b>too dear</b>”\nplan free · requests per hour\n20 → 6");
        QVERIFY(!console.find("Roll back…")->isEnabled());
        console.clickRow("History", "1", 1);
        console.click("Roll back…");
        CHECK_SHOWS(console, "• plan free · requests per hour: 6 → 20");
        console.type("Why", "too tight");
        console.click("Roll back");
        QTRY_VERIFY(tableRow(table, "3", 5, 1).endsWith("6 → 20 | Rolled back to version 1: too tight"));
        QCOMPARE(rig.send().status, 200);
        QCOMPARE(rig.redis.buckets(user("alice")).front().used.count, 11);
    }

    void twoConsolesInConflictKeepBothEdits() {
        TestRedis redis;
        redis.apply(freePlan + "\nlimits: [{usd: 5, per: day}]");
        ConsoleDriver first;
        openLimits(first, redis, "free");
        first.type("Amount", "30");
        ConsoleDriver second;
        openLimits(second, redis, "Everyone");
        second.type("Amount", "9");
        second.type("Reason", "launch week");
        second.click("Apply");
        CHECK_SHOWS(second, "Applied as version 2");

        CHECK_SHOWS(first, QString::fromStdString(currentOperator()) +
                               " applied version 2 meanwhile (“launch week”)");
        CHECK_SHOWS(first, "$5 → $9");
        CHECK_SHOWS(first, "20 → 30");
        QVERIFY(!first.find("Apply")->isEnabled());
        first.click("Keep my edits on top of theirs");
        first.click("Apply");
        CHECK_SHOWS(first, "Applied as version 3");
        QCOMPARE(redis.buckets({}).front().limit.text(), "$9 per day");
        QCOMPARE(redis.buckets(user("alice")).front().limit.text(), "30 requests per hour");
        second.clickItem("Whose limits", "free");
        QTRY_COMPARE(second.find<QLineEdit>("Amount")->text(), "30");
    }

    void aDraftOutlivesAModelThatSomeoneElseRemoved() {
        TestRedis redis;
        redis.apply(withModels("tiers: {t: [m]}"));
        ConsoleDriver console;
        openLimits(console, redis, "Everyone");
        const QTemporaryDir folder;
        QVERIFY(
            ui::saveFile(folder.filePath("mine.yaml"), withModels("tiers: {t: [m, n]}").c_str()).isEmpty());
        console.click("Import…");
        console.pickFile(folder.filePath("mine.yaml"));
        CHECK_SHOWS(console, "Review 1 change");
        redis.apply("models: {m: {price: {input: 1, output: 2}}}\ntiers: {t: [m]}");
        console.click("Keep my edits on top of theirs");
        CHECK_SHOWS(console, "'n'");
        QVERIFY(!console.find("Apply")->isEnabled());

        // As an old call to that model would ask.
        Q_EMIT console.window().findChild<ui::Page*>("calls")->limitsRequested({{Subject::Kind::Model, "n"}});
        CHECK_SHOWS(console, "All calls together count against these limits.");
    }

    void editsAreUndoneAndRedoneAcrossPages() {
        TestRedis redis;
        redis.apply(freePlan + "\ntiers: {best: [m, n]}");
        ConsoleDriver console;
        openLimits(console, redis, "free");
        console.type("Amount", "1.5k");
        console.click("Routing");
        console.clickItem("Models of the tier best", "2.  n");
        QTest::keyClick(console.find("Models of the tier best"), Qt::Key_Up, Qt::AltModifier);
        CHECK_SHOWS(console, "Review 2 changes");
        console.click("Discard");
        CHECK_SHOWS(console, "No changes");
        QTest::keyClick(&console.window(), Qt::Key_Z, Qt::ControlModifier);
        CHECK_SHOWS(console, "Review 2 changes");
        console.click("Undo");
        CHECK_SHOWS(console, "Review 1 change");
        console.click("Limits & budgets");
        console.click("Undo");
        QTRY_COMPARE(console.find<QLineEdit>("Amount")->text(), "20");
        QVERIFY(!console.find("Undo")->isEnabled());
        console.click("Redo");
        QTRY_COMPARE(console.find<QLineEdit>("Amount")->text(), "1,500");
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");
        QVERIFY(!console.find("Undo")->isEnabled());
        QCOMPARE(joined(*redis.wait(redis.workspace().loadRules())->policy->tiers.find("best")), "m, n");
    }

    void aLimitWatchesFirstAndIsEnforcedWithOneClick() {
        TestGateway rig(freePlan);
        ConsoleDriver console;
        openLimits(console, rig.redis, "free");
        console.type("Amount", "2");
        console.click("Watch first");
        CHECK_SHOWS(console, "requests per hour (watch only)\nnone → 2");
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");
        sendCalls(rig, 5);
        QCOMPARE(rig.relay.count(), 5);
        CHECK_SHOWS(console, "Calls that it would have refused: 3");

        console.choose("Highest priority", "critical");
        console.click("Enforce now");
        QTRY_COMPARE(rig.inspection().rules->version, 3);
        QCOMPARE(rig.send().header("x-headgate-limit"), "plan free: 2 requests per hour");
        QCOMPARE(rig.redis.buckets(user("alice")).size(), 1U);
        CHECK_SHOWS(console, "Review 1 change");
        CHECK_SHOWS(console, "normal → critical");
    }

    void theRestOfThePolicyHasFormsInTheUsersLocale() {
        TestRedis redis;
        redis.apply(withModels(""));
        ConsoleDriver console;
        QLocale::setDefault(QLocale(QLocale::German));
        openLimits(console, redis, "m");
        console.type("Input", "1.250");
        CHECK_SHOWS(console, "'1.250' can be read in two ways");
        console.type("Input", "1,25");
        console.click("+ Long-context prices");
        QCOMPARE(console.find<QLineEdit>("Input, long")->text(), "1,25");
        for (const auto& [field, typed] : {std::pair("Output, long", "$4"),
                                           {"Above input tokens", "128.000"},
                                           {"Most input", "1M"},
                                           {"Most output", "32k"},
                                           {"An image", "900"},
                                           {"Relay", "second"},
                                           {"Name at the relay", "maker/m"},
                                           {"Aliases", "m-*, old"}}) {
            console.type(field, typed);
        }
        console.choose("Cap field", "max_completion_tokens");
        console.choose("Usage of streams", "do not ask");
        console.clickItem("Whose limits", "n");
        console.click("Remove this model");
        for (const auto& [command, name] : {std::pair("Add a team…", "search"), {"Add a plan…", "trial"}}) {
            console.command(command);
            console.type("Name", name);
            QTest::keyClick(console.find("Name"), Qt::Key_Return);
        }
        CHECK_SHOWS(console, "Plan: trial");
        console.clickItem("Whose limits", "Everyone");
        console.choose("Default plan", "trial");
        console.find<QLineEdit>("Time zone")->setText("Berlin");
        CHECK_SHOWS(console, "Time zone: ");
        console.find<QLineEdit>("Time zone")->setText("Europe/Berlin");
        console.click("+ Add alert");
        console.choose("Alert when", "refusals are over");
        console.type("Alert at", "2,5%");
        console.type("Alert after", "3m");
        console.clickItem("Whose limits", "trial");
        console.click("Remove this plan");
        CHECK_SHOWS(console, "still named by the default plan");
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");
        QCOMPARE(
            writePolicy(*redis.wait(redis.workspace().loadRules())->policy),
            writePolicy(
                readPolicy(
                    "{timezone: Europe/Berlin, default_plan: trial, plans: {trial: {}}, teams: {search: {}},"
                    " alerts: [{when: refused_share_over, value: 0.025, for: 3m}],"
                    " models: {m: {price: {input: 1.25, output: 2, above: {input_tokens: 128000, input: "
                    "1.25, output: 4}},"
                    " max_input: 1000000, max_output: 32000, attachment_tokens: 900, relay: second, "
                    "upstream_name: maker/m,"
                    " aliases: ['m-*', old], cap_field: max_completion_tokens, ask_for_usage: false}}}")
                    .policy));
    }

    void aPolicyIsImportedLookedAtAndExportedExactly() {
        const std::string source = HEADGATE_SOURCE "/tests/policy/every_field.yaml";
        const Policy original = readPolicy(userFileText(source)).policy;
        TestRedis redis;
        redis.apply(withModels(""));
        ConsoleDriver console;
        openLimits(console, redis, "Everyone");
        console.click("Import…");
        console.pickFile(source.c_str());
        for (const char* subject : {"large", "trial", "paid", "search", "zoë", "Everyone"}) {
            console.clickItem("Whose limits", subject);
        }
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");
        QVERIFY(*redis.wait(redis.workspace().loadRules())->policy == original);
        const QTemporaryDir folder;
        console.click("Export…");
        console.pickFile(folder.filePath("out.yaml"));
        const PolicyFile exported = readPolicy(userFileText(folder.filePath("out.yaml").toStdString()));
        QVERIFY(exported.policy == original);
        QCOMPARE(exported.baseVersion, 2);
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::EditingTest)
#include "editing_test.moc"
