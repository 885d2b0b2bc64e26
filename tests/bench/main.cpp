#include "core/policy/policy_file.h"
#include "core/replay/player.h"
#include "tests/bench/faults.h"
#include "tests/bench/load.h"
#include "tests/bench/shaping.h"
#include "tests/bench/watch.h"
#include "tests/support/program.h"
#include "tests/ui/console_driver.h"
#include "ui/overview/overview_page.h"

#include <QApplication>

#include <algorithm>

// Times the gateway, the command line and the window. docs/performance.md has the method and the figures.
namespace headgate::test {
namespace {

constexpr int endUsers = 10'000;

constexpr const char* sixLimits = R"(
models:
  m:
    price: {input: 0.10, output: 0.42}
    limits: [{tokens: 900000000000, per: minute, burst: 900000000000}, {concurrent: 100000}]
limits: [{usd: 100000, per: day}]
default_plan: free
plans:
  free:
    limits: [{requests: 100000, per: minute}, {requests: 1000000, per: day}, {usd: 1000, per: month}]
)";

double milliseconds(Duration duration) {
    return toSeconds(duration) * 1000;
}

double figureIn(TestRedis& redis, const std::string& section, const std::string& field) {
    const std::string info = redis.call("INFO", section).text;
    return std::stod(info.substr(info.find(field + ":") + field.size() + 1));
}

double redisCpuSeconds(TestRedis& redis) {
    return figureIn(redis, "cpu", "used_cpu_sys") + figureIn(redis, "cpu", "used_cpu_user");
}

/// What the usual hand-written limiter runs for each of its buckets, as a yardstick for this machine.
double plainScriptMicroseconds(TestRedis& redis) {
    constexpr int rounds = 1000;
    constexpr int runsPerRound = 100;
    const std::string script =
        redis
            .call("SCRIPT", "LOAD",
                  "local state = redis.call('HMGET', KEYS[1], 'tokens', 'last_update') "
                  "redis.call('HMSET', KEYS[1], 'tokens', (tonumber(state[1]) or 100) - 0.5, 'last_update', "
                  "ARGV[1]) "
                  "return redis.call('EXPIRE', KEYS[1], 3600)")
            .text;
    const double cpuBefore = redisCpuSeconds(redis);
    for (int round = 0; round < rounds; ++round) {
        std::vector<Command> runs;
        for (int run = 0; run < runsPerRound; ++run) {
            runs.emplace_back("EVALSHA", script, "1",
                              fmt::format("plain-{}", (round * runsPerRound + run) % endUsers), "1234.5");
        }
        redis.wait(redis.workspace().redis().pipeline(std::move(runs)));
    }
    return (redisCpuSeconds(redis) - cpuBefore) * 1e6 / (rounds * runsPerRound);
}

void timeCommand(const TestRedis& redis, const QStringList& arguments, const QByteArray& input = {}) {
    const Stopwatch running;
    const Finished finished = ctl(arguments + QStringList{"--redis", redis.url().c_str()}, {}, input);
    if (finished.status != 0) {
        throw Error("{}", finished.err.toStdString());
    }
    fmt::print("  headgatectl {}: {:.0f} ms\n", arguments.join(' ').toStdString(),
               milliseconds(running.elapsed()));
}

/// A gateway under six limits and its relay, each a process of its own.
struct Served {
    explicit Served(TestRedis& redis)
        : version(redis.apply(sixLimits)),
          gateway(HEADGATECTL, {"serve", "--listen", "0", "--threads", "1", "--redis", redis.url().c_str(),
                                "--relay", direct.url.text().c_str()}),
          through{gateway.url(), redis.key("app", true)} {}

    PolicyVersion version;
    Program relay{HEADGATECTL, {"demo", "relay", "--listen", "0", "--instant"}};
    ApiTarget direct{relay.url()};
    Program gateway;
    ApiTarget through;
};

void benchReplay() {
    TestRedis redis;
    const Served served(redis);
    runLoad(served.through, {.connections = 64, .calls = 100'000, .users = endUsers});
    const Stopwatch reading;
    const RecordingPtr recording = redis.wait(record(redis.workspace(), 1h, 100'000));
    fmt::print("Replay: {} calls of {} users under six limits\n  Reading the journal: {:.0f} ms\n",
               recording->calls.size(), endUsers, milliseconds(reading.elapsed()));
    const QString tight = QString(sixLimits).replace("100000, per: minute", "5, per: minute");
    const QString queued =
        QString(sixLimits).replace("{concurrent: 100000}", "{requests: 2000, per: second}");
    for (const auto& [name, policy] : {std::pair("as recorded", QString(sixLimits)),
                                       {"half refused", tight},
                                       {"with a long queue", queued}}) {
        const Stopwatch playing;
        const Performance played =
            play(*recording, {}, readPolicy(policy.toStdString()).policy, [](std::size_t) {});
        fmt::print("  One policy, {}: {:.0f} ms, {} refused\n", name, milliseconds(playing.elapsed()),
                   std::ranges::count(played.fates, "", &Fate::model));
    }
    timeCommand(redis, {"policy", "replay", "-"}, tight.toUtf8());
}

void benchGateway() {
    TestRedis redis;
    const Served served(redis);
    const ApiTarget& through = served.through;
    const ApiTarget& direct = served.direct;

    fmt::print("Gateway: six limits, {} users; the load, the relay and Redis share the machine\n", endUsers);
    fmt::print("  A plain bucket script: Redis CPU {:.1f} us a run\n", plainScriptMicroseconds(redis));
    runLoad(through, {.connections = 64, .calls = 3 * endUsers, .users = endUsers});
    for (const auto& [name, load] : std::initializer_list<std::pair<const char*, Load>>{
             {"1 KB calls, 64 connections", {64, 100'000, endUsers}},
             {"1 KB calls, 1 connection", {1, 10'000, endUsers}},
             {"400 KB prompts, 16 connections", {16, 3000, endUsers, 400'000}},
             {"streams of 48 chunks, 64 connections", {64, 10'000, endUsers, 1000, true}}}) {
        const LoadResult bare = runLoad(direct, load);
        const double cpuBefore = redisCpuSeconds(redis);
        const LoadResult result = runLoad(through, load);
        fmt::print("  {}: {:.0f}/s (relay alone {:.0f}/s), p50 {:.3f} ms (alone {:.3f}), p99 {:.3f} ms "
                   "(alone {:.3f}), "
                   "Redis CPU {:.1f} us a call\n",
                   name, result.perSecond, bare.perSecond, milliseconds(result.median),
                   milliseconds(bare.median), milliseconds(result.p99), milliseconds(bare.p99),
                   (redisCpuSeconds(redis) - cpuBefore) * 1e6 / load.calls);
    }
    const auto bytesOf = [&](const std::string& pattern) {
        std::int64_t bytes = 0;
        for (const Reply& key : redis.call("KEYS", "*:" + pattern).items) {
            bytes += redis.call("MEMORY", "USAGE", key.text, "SAMPLES", "0").integer;
        }
        return bytes;
    };
    fmt::print("  Redis memory: {} bytes a user, and {:.1f} MB for the full journal\n",
               (bytesOf("subjects") + bytesOf("ledger:*") + bytesOf("ranking:*")) / endUsers,
               static_cast<double>(bytesOf("journal")) / 1e6);
    fmt::print("  Of a user's bytes, {} are its buckets and {} each period of the ledger\n",
               bytesOf("subjects") / endUsers, (bytesOf("ledger:*") + bytesOf("ranking:*")) / endUsers / 2);
    timeCommand(redis, {"usage", "--csv"});
    timeCommand(redis, {"status", "--json"});
    const QTemporaryDir folder;
    timeCommand(redis, {"backup", folder.filePath("backup")});
    timeCommand(redis, {"restore", folder.filePath("backup"), "--workspace", "copy"});
}

void benchConsole() {
    fmt::print("Console: the Demo by user at 1440x900, drawn in software\n");
    ConsoleDriver console;
    const Stopwatch starting;
    console.open({});
    console.window().repaint();
    fmt::print("  From opening the Demo to its first charts: {:.0f} ms\n", milliseconds(starting.elapsed()));
    console.click("By user");
    auto* page = console.window().findChild<ui::OverviewPage*>();
    for (const char* range : {"Last 15 min", "Last 24 hours"}) {
        console.choose("Time range", range);
        QTest::qWait(1000);
        std::vector<Duration> frames;
        for (int frame = 0; frame < 300; ++frame) {
            const Stopwatch drawing;
            page->refresh();
            page->repaint();
            frames.push_back(drawing.elapsed());
        }
        std::ranges::sort(frames);
        fmt::print("  Overview frame, {}: p50 {:.1f} ms, p99 {:.1f} ms\n", range, milliseconds(frames[150]),
                   milliseconds(frames[297]));
    }
}

} // namespace
} // namespace headgate::test

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    using namespace headgate::test;
    const QStringList chosen = QApplication::arguments().mid(1);
    for (const auto& [name, bench] : {std::pair("gateway", &benchGateway),
                                      {"console", &benchConsole},
                                      {"replay", &benchReplay},
                                      {"priority", &benchPriority},
                                      {"adaptive", &benchAdaptation},
                                      {"routing", &benchRouting},
                                      {"watching", &benchWatching},
                                      {"outage", &benchOutage},
                                      {"faults", &benchFaults}}) {
        if (chosen.isEmpty() || chosen.contains(name)) {
            bench();
            std::fflush(stdout);
        }
    }
}
