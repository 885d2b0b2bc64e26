#include "tests/support/test_gateway.h"
#include "tests/support/test_limiter.h"
#include "tests/ui/console_driver.h"
#include "ui/widgets/tile.h"

// The Overview's scope, groupings and marks, and what Users and Buckets say of awkward workspaces.
namespace headgate::test {
namespace {

constexpr const char* twoTeams = "teams: {data: {limits: [{usd: 100, per: day}]}, web: {}}\n"
                                 "users: {alice: {team: data}, bob: {team: web}}\n";

QString readoutOf(const ui::TimeChart* chart, Instant at) {
    const ui::Readout readout = chart->readoutAt(at);
    QStringList lines{readout.heading};
    for (const ui::Readout::Entry& entry : readout.entries) {
        lines.append(entry.value + ' ' + entry.name);
    }
    return lines.join(" | ");
}

} // namespace

class OverviewTest : public QObject {
    Q_OBJECT

    /// Ten minutes ago, on a whole minute, or midnight if that is later. The console itself runs on Redis's
    /// clock.
    static Instant aWhileAgo() {
        const Instant now = systemNow();
        return std::max<Instant>(std::chrono::floor<std::chrono::minutes>(now - 10min),
                                 std::chrono::floor<std::chrono::days>(now));
    }

private Q_SLOTS:
    void theTilesObeyTheScope() {
        TestRedis redis;
        redis.apply(withModels(twoTeams));
        TestLimiter limiter(redis);
        limiter.call({.input = 16'710'000});
        limiter.calls(3, {.user = "bob", .input = 40'000'000});
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis));
        CHECK_SHOWS(console, "Spent today\n$136.71\nno daily budget");
        console.choose("Whose calls", "Team data");
        CHECK_SHOWS(console, "Spent today\n$16.71\nof $100.00");
        CHECK_SHOWS(console, "Requests / min\n1\n");
        console.choose("Whose calls", "Team web");
        CHECK_SHOWS(console, "Spent today\n$120.00\n");
        CHECK_SHOWS(console, "Tokens / min\n120 M\n");

        console.click("Calls in this range");
        const QTableView* calls = console.find<QTableView>("Calls");
        QTRY_COMPARE(calls->model()->rowCount(), 3);
        const auto [from, to] = console.result<CallsResult>().query.list.ended.value();
        QCOMPARE(to - from, 15min);
    }

    void spendIsChartedByTeamAndByTheMinute() {
        TestRedis redis;
        redis.setTime(systemNow() - 2s);
        redis.apply(withModels(twoTeams));
        TestLimiter limiter(redis);
        limiter.heartbeat();
        for (const auto& [name, input] :
             {std::pair("alice", 2'000'000), std::pair("bob", 3'000'000), std::pair("carol", 500'000)}) {
            limiter.call({.user = name, .input = input});
        }
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis));
        console.click("By team");
        const QMap<QString, double> spent{{"data", 2}, {"web", 3}, {"other", 0.5}};
        QTRY_COMPARE(console.chart("Spend today"), spent);
        QCOMPARE(console.charts().source, Charts::Source::Samples);
        console.click("Per minute");
        QTRY_COMPARE(console.chart("Spend per minute"), spent);
        console.click("Running total");
        console.choose("Time range", "Last 13 months");
        QTRY_COMPARE(console.charts().source, Charts::Source::Months);
        QTRY_COMPARE(console.chart("Spend today"), spent);
    }

    void aSpikeIsReadAtItsOwnTimeAndUnderItsName() {
        TestRedis redis;
        const Instant start = aWhileAgo();
        if (systemNow() - start < 2min) {
            QSKIP("Today is too young to have had a spike.");
        }
        redis.setTime(start);
        redis.apply(withModels(""));
        TestLimiter limiter(redis);
        for (int number = 0; number < 30; ++number) { // More than a sample lists.
            limiter.call({.user = fmt::format("user-{}", number), .input = 1000});
        }
        for (int second = 0; second < 90; second += 3) {
            limiter.heartbeat();
            redis.advance(3s);
            limiter.calls(second >= 30 ? 1 : 0, {.user = "newcomer", .input = 1'000'000});
        }
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis));
        console.click("By user");
        QTRY_VERIFY(console.chart("Spend today").contains("newcomer"));
        const Instant at = start + 42s;
        const QString time = QDateTime::fromStdTimePoint(std::chrono::floor<std::chrono::milliseconds>(at))
                                 .toUTC()
                                 .toString("HH:mm:ss");
        CHECK_CONTAINS(readoutOf(console.find<ui::TimeChart>("Spend today"), at),
                       time + " · policy v1 | $4.00 newcomer");
        CHECK_CONTAINS(readoutOf(console.find<ui::TimeChart>("Requests per minute"), at),
                       time + " | 4 newcomer");

        const auto* tile = dynamic_cast<ui::Tile*>(console.find("Spent today")->parentWidget());
        QVERIFY(tile->trend().size() >= 2 && tile->trend().back() > tile->trend().front());
    }

    void blockedCallsAreCountedApartAndMarked() {
        TestGateway rig(withModels("users: {bob: {limits: [{requests: 1, per: day}]}}"));
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(rig.redis));
        QTRY_VERIFY(!console.charts().requests.empty() &&
                    console.charts().requests.front().points.size() > 1);
        const std::string bob = rig.redis.key("bob");
        rig.redis.wait(block(rig.redis.workspace(), {user("alice")}, {"ann"}));
        for (const std::string& key : {bob, bob, rig.key, rig.key, rig.key}) {
            rig.send({.key = key});
        }
        CHECK_SHOWS(console, "1 by limits · 3 blocked");
        const ChartMark mark = console.charts().marks.front();
        CHECK_CONTAINS(readoutOf(console.find<ui::TimeChart>("Requests per minute"), mark.at),
                       "Blocked user alice");
        console.choose("Whose calls", "User alice");
        CHECK_SHOWS(console, "0 by limits · 3 blocked");
    }

    void aRarelyUsedModelAmongHundredsShowsItsLimit() {
        std::string policy = "models:\n";
        for (int number = 0; number < 500; ++number) {
            policy += fmt::format("  m{:03}: {{price: {{input: 1, output: 1}}{}}}\n", number,
                                  number == 40 ? ", limits: [{requests: 9, per: minute}]" : "");
        }
        TestRedis redis;
        redis.apply(policy);
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(redis));
        QTRY_VERIFY(
            console.find<ui::TimeChart>("Bucket fill")->accessibleDescription().startsWith("None of these"));
        console.choose("Whose calls", "Model m040");
        QTRY_COMPARE(console.chart("Bucket fill"), (QMap<QString, double>{{"m040", 1}}));
        console.click("Models");
        console.clickRow("Models", "m040");
        QTRY_VERIFY(console.find<ui::TimeChart>("Requests allowed per minute")
                        ->accessibleDescription()
                        .startsWith("Only the busiest"));
    }

    void aCustomerIsOnItsLastPlanAndItsServiceShowsItsCalls() {
        TestGateway rig(withModels("plans: {free: {}, pro: {}}"));
        const std::string shop = rig.redis.key("shop", true);
        for (const char* plan : {"free", "pro", "free"}) {
            rig.send({.key = shop, .headers = {{"x-headgate-user", "42"}, {"x-headgate-plan", plan}}});
        }
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(rig.redis));
        console.click("Users");
        const auto* users = console.find<QTableView>("Users");
        QTRY_COMPARE(tableRow(users, "42 of shop", 4), "42 of shop | free | – | 3");
        QCOMPARE(tableRow(users, "shop (service)", 4), "shop (service) | – | – | (3)");
        console.clickRow("Users", "shop (service)");
        QTRY_COMPARE(std::lround(console.chart("Requests per minute").value("m")), 3);
        console.click("All calls");
        QTRY_COMPARE(console.find<QTableView>("Calls")->model()->rowCount(), 3);
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::OverviewTest)
#include "overview_test.moc"
