#include "tests/bench/load.h"
#include "tests/bench/parts.h"
#include "tests/bench/stalls.h"
#include "tests/support/program.h"
#include "tests/support/seeded_ledger.h"
#include "tests/ui/console_driver.h"
#include "ui/spend/spend_page.h"

#include <malloc.h>
#include <random>

namespace headgate::test {
namespace {

constexpr int spendingUsers = 100'000;
constexpr int spendingTeams = 200;
constexpr int spendingModels = 20;

std::string policyOfTeamsWithBudgets() {
    std::string yaml = "limits: [{usd: 900000, per: month}]\nmodels:\n";
    for (int model = 0; model < spendingModels; ++model) {
        yaml += fmt::format("  model-{}: {{price: {{input: {}, output: 20, cached_input: 0.1}}}}\n", model,
                            1 + model);
    }
    yaml += "teams:\n";
    for (int team = 0; team < spendingTeams; ++team) {
        yaml += fmt::format("  team-{}: {{limits: [{{usd: 4000, per: month}}]}}\n", team);
    }
    return yaml;
}

// Every user calls in every month, and every team calls every model on most days. The days that the ledger
// still has by user have a fifth of the users each, and the first thousand users call daily.
void seedThirteenMonths(TestRedis& redis, QDate today) {
    std::minstd_rand random(20270108);
    SeededLedger ledger(redis, today);
    for (QDate day = today.addDays(1 - today.day()).addMonths(-12); day <= today; day = day.addDays(1)) {
        const int turns = day.daysTo(today) <= userDaysKept ? 5 : 28;
        for (int index = 0; index < spendingUsers; ++index) {
            const bool isHeavy = index < 1000;
            if (isHeavy || index / spendingTeams % turns == day.day() % turns) {
                const auto count = static_cast<std::int64_t>((isHeavy ? 200 : 1) + random() % 20);
                const int model = (index / spendingTeams + index / 4000 + day.day() % 2) % spendingModels;
                ledger.add(day, {user(fmt::format("user-{}", index)),
                                 fmt::format("team-{}", index % spendingTeams),
                                 fmt::format("model-{}", model),
                                 count,
                                 {4000, 300, 2000},
                                 "standard",
                                 fmt::format("key-{}", index)});
            }
        }
    }
    ledger.finish();
}

/// From the question until each stage is painted. A stage that passes at once is not shown.
void timeStages(ConsoleDriver& console, const std::string& what, const SpendQuery& query) {
    const auto* page = console.window().findChild<ui::SpendPage*>();
    const Stopwatch asking;
    if (page->isVisible()) {
        console.window().findChild<ui::SpendPage*>()->explore(query);
    } else {
        console.window().showPage("spend");
    }
    fmt::print("  {}:", what);
    for (const auto& [stage, words] :
         {std::pair(SpendReport::Stage::Totals, "first figures"),
          std::pair(SpendReport::Stage::Groups, "groups"), std::pair(SpendReport::Stage::Whole, "all")}) {
        while (!page->shownReport() || page->shownReport()->query != query ||
               page->shownReport()->stage < stage) {
            if (asking.elapsed() > 60s) {
                throw Error("No report came. The window says: {}", console.text().toStdString());
            }
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        QCoreApplication::processEvents();
        fmt::print(" {} {:.2f} s;", words, toSeconds(asking.elapsed()));
    }
    fmt::print("\n");
}

} // namespace

void benchSpend() {
    using enum Dimension;
    TestRedis redis;
    const QDate today = QDateTime::currentDateTimeUtc().date();
    fmt::print("The Spend page with {} users, {} teams, {} models and 13 months, on day {} of the month\n",
               spendingUsers, spendingTeams, spendingModels, today.day());
    redis.apply(policyOfTeamsWithBudgets());
    seedThirteenMonths(redis, today);
    malloc_trim(0);
    redis.call("CONFIG", "SET", "slowlog-log-slower-than", "500", "slowlog-max-len", "100000");
    redis.call("SLOWLOG", "RESET");

    ConsoleDriver console;
    console.open(ConsoleDriver::profileFor(redis));
    idleFor(1s);
    std::int64_t mostKibibytes = 0;
    QTimer weighing;
    QObject::connect(&weighing, &QTimer::timeout, [&] {
        mostKibibytes = std::max(mostKibibytes, residentKibibytesOf(QCoreApplication::applicationPid()));
    });
    weighing.start(10ms);
    Stalls stalls;
    const std::initializer_list<std::pair<std::string, SpendQuery>> questions{
        {"Opening: this month by team and user", {}},
        {"By model and team", {.by = {Model, Team}}},
        {"Last month by team and model", {.period = "last month", .by = {Team, Model}}},
        {"13 months by team", {.period = "last 13 months", .by = {Team}}},
        {"One team, by model", {.by = {Model}, .filters = {{Team, "team-7"}}}},
        {"One user, by model", {.by = {Model}, .filters = {{User, "user-7"}}}},
        {"Last month by user and model", {.period = "last month", .by = {User, Model}}},
        {"This month by key", {.by = {Key}}},
        {"13 months by user", {.period = "last 13 months", .by = {User}}}};
    for (const auto& [what, query] : questions) {
        stalls.doing = what;
        timeStages(console, what, query);
    }
    std::int64_t slowest = 0;
    for (const Reply& entry : redis.call("SLOWLOG", "GET", "-1").items) {
        slowest = std::max(slowest, entry.items.at(2).integer);
    }
    fmt::print(
        "  The longest stall: {:.0f} ms ({}). The slowest Redis command: {:.1f} ms. At most {:.0f} MB\n",
        milliseconds(stalls.longest.first), stalls.longest.second, milliseconds(slowest * 1us),
        static_cast<double>(mostKibibytes) * 1.024e-3);
}

} // namespace headgate::test
