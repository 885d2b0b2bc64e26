#include "core/policy/policy_file.h"
#include "tests/support/test_gateway.h"
#include "tests/ui/console_driver.h"

#include <QAbstractItemModelTester>
#include <QCheckBox>
#include <QDialog>
#include <QTableView>

// The console's main job, in the real window, against a real Redis.
namespace headgate::test {
namespace {

using Values = QMap<QString, double>;

constexpr const char* policy = R"(
models:
  m: {price: {input: 1000, output: 2000}, limits: [{requests: 20, per: hour}]}
  n: {price: {input: 2000, output: 4000}, limits: [{tokens: 1100, per: hour}]}
limits: [{usd: 120, per: month}]
default_plan: free
plans: {free: {limits: [{requests: 10, per: hour}]}}
tiers: {best: [m, n]}
routes: [{tier: best}]
)";

} // namespace

class ConsoleTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void trafficAppearsInAllFourCharts() {
        TestGateway rig(policy);
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(rig.redis));
        const std::string bob = rig.redis.key("bob");
        for (const Chat& chat :
             {Chat(), Chat(), Chat(), Chat{.model = "n"}, Chat{bob}, Chat{bob, "n"}, Chat{bob, "n"}}) {
            QCOMPARE(rig.send(chat).status, 200);
        }

        QTRY_COMPARE(console.chart("Requests per minute"), (Values{{"m", 4}, {"n", 3}}));
        QCOMPARE(console.chart("Tokens per minute"), (Values{{"m", 440}, {"n", 330}}));
        QCOMPARE(console.chart("Spend today").value("m"), 0.48);
        QCOMPARE(console.chart("Spend today").value("n"), 0.72);
        QCOMPARE(console.chart("Bucket fill"), (Values{{"m", 0.8}, {"n", 0.7}, {"Everyone", 0.99}}));
        QCOMPARE(console.find<QLabel>("Spent today")->text(), "$1.20");
        QCOMPARE(console.find<QLabel>("Requests / min")->text(), "7");

        console.click("By user");
        QTRY_COMPARE(console.chart("Requests per minute"), (Values{{"alice", 4}, {"bob", 3}}));
        QCOMPARE(console.chart("Tokens per minute"), (Values{{"alice", 440}, {"bob", 330}}));
        QCOMPARE(console.chart("Spend today").value("alice"), 0.6);
        QCOMPARE(console.chart("Spend today").value("bob"), 0.6);
        QCOMPARE(console.chart("Bucket fill"), (Values{{"alice", 0.6}, {"bob", 0.7}, {"Everyone", 0.99}}));

        console.click("bob");
        QCOMPARE(console.chart("Requests per minute"), (Values{{"bob", 3}}));
        console.click("Pause");
        rig.send({bob});
        QTRY_COMPARE(console.status().headline.today.requests, 8);
        QCOMPARE(console.chart("Requests per minute"), (Values{{"bob", 3}}));
        console.click("Pause");
        QTRY_COMPARE(console.chart("Requests per minute"), (Values{{"bob", 4}}));
    }

    void aLimitLoweredInTheFormRefusesTheNextCall() {
        TestRedis redis;
        redis.apply(policy);
        const TestRelay relay;
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis, relay.target()));
        console.click("Test client");
        console.sendPrompt("Hello");
        CHECK_SHOWS(console, "m · 100 in, 10 out · $0.12");
        CHECK_SHOWS(console, "This reply is simulated");
        CHECK_SHOWS(console, "9 of 10 left");

        console.click("Limits & budgets");
        console.clickItem("Whose limits", "free");
        CHECK_SHOWS(console, "Busiest user now: 1 of 10");
        console.type("Amount", "1");
        CHECK_SHOWS(console, "plan free · requests per hour\n10 → 1");
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");

        console.click("Test client");
        console.sendPrompt("Again");
        CHECK_SHOWS(console, "A rate limit is used up (plan free: 1 request per hour)");
        CHECK_SHOWS(console, "Refused with 429");
        QCOMPARE(relay.count(), 1);

        console.type("As user", "someone-else");
        console.click("Send"); // The refused prompt was given back.
        CHECK_SHOWS(console, "Settled at $0.12");
        QCOMPARE(ApiRequest(relay.received().at(1).body).prompt, "Again");
        QCOMPARE(redis.buckets(user("someone-else")).front().used.count, 1);
    }

    void aReorderedTierChangesTheModelThatAnswers() {
        TestRedis redis;
        redis.apply(policy);
        const TestRelay relay;
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis, relay.target()));
        console.click("Test client");
        console.sendPrompt("Hello");
        CHECK_SHOWS(console, "Routed to m");

        console.click("Routing");
        console.clickItem("Models of the tier best", "2.  n");
        QTest::keyClick(console.find("Models of the tier best"), Qt::Key_Up, Qt::AltModifier);
        CHECK_SHOWS(console, "m, n → n, m");
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");

        console.click("Test client");
        console.sendPrompt("Again");
        CHECK_SHOWS(console, "Routed to n");
        QCOMPARE(relay.received().at(1).model, "n");
    }

    void aRouteIsAddedAndEditedInItsForm() {
        TestRedis redis;
        redis.apply(withModels("tiers: {low: [m]}\nroutes: [{tier: low}]"));
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis));
        console.click("Routing");
        console.type("Name of a new tier", "high");
        console.click("+ Add tier");
        CHECK_SHOWS(console, "The tier 'high' needs from 1 to 16 models");
        QCoreApplication::processEvents();
        QTest::keyClick(console.all("Add a model").last(), Qt::Key_End);
        console.click("+ Add route");
        console.choose("Goes to the tier", "high");
        console.type("Prompt matches", "(prove");
        CHECK_SHOWS(console, "not a valid RE2 expression");
        QVERIFY(!console.find("Apply")->isEnabled());
        console.type("Prompt matches", "prove");
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");
        const PolicyPtr applied = redis.wait(redis.workspace().loadRules())->policy;
        QCOMPARE(joined(*applied->tiers.find("high")), "n");
        QCOMPARE(applied->routeFor({.prompt = "Prove it"})->tier, "high");
        QCOMPARE(applied->routeFor({.prompt = "Hello"})->tier, "low");
    }

    void routingShowsSharesSavingsAndWhereAPromptWouldGo() {
        const TestGateway rig(
            "models: {m: {price: {input: 1000, output: 2000}}, n: {price: {input: 5000, output: 9000}}}\n"
            "tiers: {dear: [n, m], cheap: [m]}\nplans: {small: {models: [m]}}\n"
            "routes: [{when: {matches: prove}, tier: dear}, {tier: cheap}]");
        for (const char* prompt : {"Prove it", "Hi", "Hi", "Hi"}) {
            rig.send({.model = "auto", .prompt = prompt});
        }
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(rig.redis));
        console.click("Routing");
        CHECK_SHOWS(
            console,
            "4 calls cost $0.95. The same tokens on n would have cost $2.36, so routing saved $1.41.");
        const QAbstractItemModel* routes = console.find<QAbstractItemView>("Routes")->model();
        QCOMPARE(routes->index(1, 0).data(Qt::AccessibleDescriptionRole).toString(), "75% · $0.36");
        console.type("A prompt to try", "Please prove this");
        CHECK_SHOWS(console, "It would go to n");
        CHECK_SHOWS(console, "Route 1 takes it: dear for the prompt matches \"prove\". If that model is at a "
                             "limit or failing: m.");
        console.choose("The caller's plan", "small");
        CHECK_SHOWS(console, "n is not in the plan small.");
        QCOMPARE(rig.relay.count(), 4);
    }

    void theQueueSchedulesPaceAndAdaptationHaveForms() {
        TestGateway rig(policy);
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(rig.redis));
        console.click("Limits & budgets");
        console.type("Batch calls", "5");
        CHECK_SHOWS(console, "Batch calls: '5' is not a duration");
        console.type("Batch calls", "5m");
        for (QCheckBox* option : console.window().findChildren<QCheckBox*>()) {
            if (option->isVisible() && option->text() == "pace") {
                option->click();
            }
        }
        console.clickItem("Whose limits", "free");
        console.choose("Highest priority", "critical");
        console.click("+ Other times");
        console.type("Amount at those times", "3");
        console.type("Until", "17:30");
        console.click("Fri");
        console.clickItem("Whose limits", "m");
        console.type("Slowest, %", "25");
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");
        const std::string applied = writePolicy(*rig.inspection().rules->policy);
        for (const char* part :
             {"batch: 5m", "pace: true", "max_priority: critical", "adaptive: {min: 0.25, max: 1}",
              R"({days: [mon, tue, wed, thu], from: "08:00", to: "17:30", amount: 3})"}) {
            CHECK_CONTAINS(applied, part);
        }
    }

    void theTestClientShowsItsPlaceInTheQueue() {
        TestGateway rig(withModels("limits: [{concurrent: 1}]\nqueue: {normal: 1m}"));
        rig.relay.pause();
        const auto running = rig.begin();
        QTRY_COMPARE(rig.relay.count(), 1);
        const auto earlier = rig.begin(waiting("earlier"));
        QTRY_COMPARE(rig.waiting(), 1);
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(rig.redis, rig.relay.target()));
        CHECK_SHOWS(console, "1 waiting, up to");
        console.click("Test client");
        console.sendPrompt("Hello");
        CHECK_SHOWS(console, "Number 2 in the queue for everyone: 1 concurrent call");
        rig.relay.release();
        CHECK_SHOWS(console, "Settled at");
    }

    void theTestClientShowsItsWait() {
        TestGateway rig(withModels("limits: [{concurrent: 1}]"));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.pausesAfter = 0; });
        const auto blocking = rig.begin();
        QTRY_COMPARE(rig.relay.count(), 1);
        Profile remote = ConsoleDriver::profileFor(rig.redis, ApiTarget{rig.gateway->url(), rig.key});
        remote.isGateway = true;
        ConsoleDriver console;
        console.open(remote);
        console.click("Test client");
        console.sendPrompt("<img src='x'>");
        QTRY_COMPARE(console.status().headline.waiting, 1);
        CHECK_SHOWS(console, "Number 1 in the queue");
        rig.relay.release();
        CHECK_SHOWS(console, "For everyone: 1 concurrent call");
        CHECK_SHOWS(console, "m · waited ");
        for (const QLabel* label : console.window().findChildren<QLabel*>()) {
            QVERIFY(!label->text().contains("<img") || label->textFormat() == Qt::PlainText);
        }
    }

    void badInputStaysInItsFieldAndBlocksTheApply() {
        TestRedis redis;
        redis.apply(policy);
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis));
        console.click("Limits & budgets");
        console.type("Amount", "1,50");
        CHECK_SHOWS(console, "'1,50' is not a number");
        QVERIFY(!console.find("Apply")->isEnabled());
        console.click("Overview");
        console.click("Limits & budgets");
        QCOMPARE(console.find<QLineEdit>("Amount")->text(), "1,50");
        console.type("Amount", "$1.5k");
        CHECK_SHOWS(console, "$120 → $1,500");
        console.click("Discard");
        QTRY_COMPARE(console.find<QLineEdit>("Amount")->text(), "120");
        QCOMPARE(redis.wait(redis.workspace().loadRules())->version, 1);
    }

    void anotherOperatorsEditIsShownAndKept() {
        TestRedis redis;
        redis.apply(withModels("limits: [{usd: 5, per: day}]"));
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis));
        console.click("Limits & budgets");
        console.type("Search, or name a user", "newcomer");
        console.clickItem("Whose limits", "newcomer");
        console.click("+ Add limit");
        redis.apply(withModels("limits: [{usd: 9, per: day}]"));
        CHECK_SHOWS(console, "applied version 2 meanwhile");
        CHECK_SHOWS(console, "$5 → $9");
        QVERIFY(!console.find("Apply")->isEnabled());

        QVERIFY(!console.window().close());
        CHECK_SHOWS(console, "Edits to the policy that you have not applied will be lost");
        console.window().findChild<QDialog*>()->reject();

        console.click("Keep my edits on top of theirs");
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 3");
        QCOMPARE(redis.buckets({}).front().limit.text(), "$9 per day");
        QCOMPARE(redis.buckets(user("newcomer")).front().limit.text(), "60 requests per minute");
    }

    void bucketsListsOursAndOtherProgramsLive() {
        TestGateway rig(policy);
        rig.redis.call("SET", "rate_limit:<b>carol</b>", "24", "EX", "600");
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(rig.redis));
        console.click("Buckets");
        auto* table = console.find<QTableView>("Buckets");
        const QAbstractItemModelTester tester(table->model());
        rig.send();
        QTRY_COMPARE(tableRow(table, "alice", 8),
                     "alice | free user | 10 requests per hour | 90% |  | 9 | 1 | 0");
        QCOMPARE(tableRow(table, "rate_limit:<b>carol</b>", 8),
                 "rate_limit:<b>carol</b> | watched | holds 30 | 20% |  | 6 | 24 | –");
        QCOMPARE(table->model()->rowCount(), 5);

        console.type("Search buckets", "ALI");
        QTRY_COMPARE(table->model()->rowCount(), 1);
        table->selectRow(0);
        QTest::keyClick(table, Qt::Key_Return);
        CHECK_SHOWS(console, "Plan: free");
    }

    void anotherProgramsBucketIsChartedAndNothingIsWritten() {
        TestRedis redis;
        // A refill of 1,000 a day is too slow to show.
        const auto drainTo = [&](const char* tokens) {
            redis.call("HSET", "rate:free:day", "tokens", tokens, "last_update",
                       redis.call("TIME").items.at(0).text);
            return redis.writes();
        };
        const auto percent = [](const Values& fill) {
            return std::lround(fill.value("rate:free:day") * 100);
        };
        std::int64_t writes = drainTo("800");
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis));
        for (const auto& [now, next] : {std::pair(80, "500"), std::pair(50, "100"), std::pair(10, "100")}) {
            QTRY_COMPARE(percent(console.chart("Bucket fill")), now);
            QCOMPARE(redis.writes(), writes);
            writes = drainTo(next);
        }
        CHECK_SHOWS(console, "They hold no tokens or spend");
        QCOMPARE(console.find<QLabel>("Spent today")->text(), "–");
        QVERIFY(console.chart("Spend today").isEmpty());
        for (const char* page : {"Buckets", "Limits & budgets", "Routing", "Test client"}) {
            console.click(page);
        }
        QCOMPARE(redis.writes(), writes);
        QCOMPARE(redis.call("DBSIZE").integer, 1);

        console.click("Create a workspace");
        QTRY_COMPARE(console.status().state, Status::State::Live);
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::ConsoleTest)
#include "console_test.moc"
