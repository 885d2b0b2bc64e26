#include "core/limiter/survey.h"
#include "tests/bench/parts.h"
#include "tests/bench/site.h"
#include "tests/bench/stalls.h"
#include "tests/support/http_call.h"
#include "tests/ui/console_driver.h"

#include <random>

namespace headgate::test {
namespace {

constexpr int manyUsers = 100'000;

/// In hundredths of a core.
struct Shares {
    double console = 0;
    double redis = 0;
};

/// The gateway's runs vary by more than all that the console adds, and only they use EVALSHA.
Duration redisCpuButForRuns(Rig& rig) {
    const QString runs =
        QString::fromStdString(rig.redis.call("INFO", "commandstats").text).section("cmdstat_evalsha:", 1);
    return cpuTimeOf(rig.redis) - runs.section("usec=", 1).section(',', 0, 0).toLongLong() * 1us;
}

Shares sharesOfTenSeconds(Rig& rig) {
    const qint64 self = QCoreApplication::applicationPid();
    const Duration consoleBefore = cpuTimeOf(self);
    const Duration redisBefore = redisCpuButForRuns(rig);
    const Stopwatch passing;
    idleFor(10s);
    const double seconds = toSeconds(passing.elapsed());
    return {100 * toSeconds(cpuTimeOf(self) - consoleBefore) / seconds,
            100 * toSeconds(redisCpuButForRuns(rig) - redisBefore) / seconds};
}

/// While an operator goes through the pages.
void reportLongestStall(ConsoleDriver& console, const char* when) {
    Stalls stalls;
    for (const QString page : {"overview", "buckets", "models", "calls", "users"}) {
        stalls.doing = "showing " + page.toStdString();
        console.window().showPage(page);
        idleFor(page == "users" ? 5s : 2s);
    }
    auto* table = console.find<QTableView>("Users");
    table->setFocus();
    for (int press = 0; press < 12; ++press) {
        stalls.doing = press < 4 ? "sorting" : "paging";
        QTest::keyClick(table, press < 4 ? Qt::Key_Right : Qt::Key_PageDown,
                        press < 4 ? Qt::AltModifier : Qt::NoModifier);
        idleFor(400ms);
    }
    stalls.doing = "searching";
    for (const char* text : {"u", "user-4", "user-4711", ""}) {
        console.window().findChild<QWidget*>("users")->findChild<QLineEdit*>()->setText(text);
        idleFor(400ms);
    }
    fmt::print("  The longest stall {}: {:.0f} ms, {}\n", when, milliseconds(stalls.longest.first),
               stalls.longest.second);
}

/// From a call's reply, which follows its booking, to the Overview having painted a total that counts the
/// call. The call is one that is refused, because no other call of the load is.
Spread timeCallsToPixels(const ApiTarget& gateway, ConsoleDriver& console) {
    std::minstd_rand random(20270104);
    std::vector<Duration> delays;
    for (int call = 0; call < 150; ++call) {
        idleFor(std::uniform_int_distribution(0, 50)(random) * 1ms);
        const std::int64_t before = console.status().headline.today.refused;
        send(gateway.url.endpoint, {.key = gateway.key, .model = "unknown"});
        const Stopwatch sinceReply;
        while (console.status().headline.today.refused == before) {
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        console.window().repaint();
        delays.push_back(sinceReply.elapsed());
    }
    return Spread(delays);
}

/// The samples of gateways that have run since yesterday at this time, and saw today's totals grow evenly.
void fillHistory(TestRedis& redis) {
    const Sample live = redis.wait(takeSurvey(redis.workspace(), {}, SurveyExtent::Sample)).sample;
    const Calendar calendar = redis.workspace().rules()->calendar;
    for (Duration back = 24h; back > 0s; back -= back > 20min ? Duration(1min) : Duration(1s)) {
        Sample sample = live;
        sample.at -= back;
        sample.day = dayName(calendar.dateAt(sample.at));
        const auto scale = [back](Totals& totals) {
            const auto share = [back](std::int64_t count) {
                return count - count * (back / 1s) / (24h / 1s);
            };
            totals = {.requests = share(totals.requests),
                      .input = share(totals.input),
                      .output = share(totals.output),
                      .spent = Money::fromNanos(share(totals.spent.nanos()))};
        };
        scale(sample.today);
        for (std::vector<Sample::Line>* lines : {&sample.models, &sample.users, &sample.groups}) {
            std::ranges::for_each(*lines, scale, &Sample::Line::today);
        }
        redis.wait(storeSample(redis.workspace(), sample, sample.at - 1min));
    }
}

} // namespace

// The relay is a process of its own here, so that this one is the console alone.
void benchBusyConsole() {
    fmt::print("The console with {} users, at 1440x900\n", manyUsers);
    Rig rig;
    Program relay(HEADGATECTL, {"demo", "relay", "--listen", "0", "--instant"});
    Program gateway(HEADGATECTL, {"serve", "--listen", "0", "--threads", "1", "--redis",
                                  rig.redis.url().c_str(), "--relay", relay.url().text().c_str()});
    const ApiTarget through{gateway.url(), rig.through.key};
    runLoad(through, {.connections = 64, .calls = manyUsers, .users = manyUsers, .takesTurns = true});

    std::optional<SteadyLoad> load(std::in_place, through, 1000, manyUsers);
    idleFor(1s);
    const double redisAlone = sharesOfTenSeconds(rig).redis;
    ConsoleDriver console;
    console.open(ConsoleDriver::profileFor(rig.redis));
    for (const QString page : {"overview", "users", "calls", "buckets", "minimised"}) {
        if (page == "minimised") {
            console.window().showMinimized();
        } else {
            console.window().showPage(page);
        }
        idleFor(page == "users" ? 4s : 2s);
        const Shares shares = sharesOfTenSeconds(rig);
        fmt::print("  At 1,000 calls a second, {}: {:.1f}% of a core, {:.0f} MB; Redis {:.1f}% more than its "
                   "{:.1f}%, without the gateway's runs\n",
                   page.toStdString(), shares.console,
                   static_cast<double>(residentKibibytesOf(QCoreApplication::applicationPid())) * 1.024e-3,
                   shares.redis - redisAlone, redisAlone);
    }
    console.window().showNormal();
    reportLongestStall(console, "at 1,000 calls a second");
    load.emplace(through, 10'000, manyUsers);
    reportLongestStall(console, "with 10,000 offered");
}

void benchLiveConsole() {
    fmt::print("The Overview at 1,000 calls a second: 20 models, 200 teams, {} users and a day's history, at "
               "1440x900\n",
               endUsers);
    Site site;
    const SteadyLoad load(site.through, 1000, endUsers);
    idleFor(2s);
    fillHistory(site.redis);
    ConsoleDriver console;
    console.open(ConsoleDriver::profileFor(site.redis));
    idleFor(2s);
    const qint64 self = QCoreApplication::applicationPid();
    const Duration before = cpuTimeOf(self);
    const Stopwatch passing;
    idleFor(8s);
    fmt::print("  {:.1f}% of a core, {:.0f} MB\n",
               100 * toSeconds(cpuTimeOf(self) - before) / toSeconds(passing.elapsed()),
               static_cast<double>(residentKibibytesOf(self)) * 1.024e-3);
    const Spread delays = timeCallsToPixels(site.through, console);
    fmt::print("  From a call's reply to its pixel: p50 {:.0f} ms, p99 {:.0f} ms\n",
               milliseconds(delays.median), milliseconds(delays.p99));
}

} // namespace headgate::test
