#include "tests/bench/parts.h"

#include "tests/support/callers.h"
#include "tests/support/fault_run.h"
#include "tests/support/redis_process.h"
#include "tests/support/test_relay.h"
#include "tests/ui/console_driver.h"

#include <fmt/format.h>

namespace headgate::test {
namespace {

/// `headgatectl serve` with its defaults, and a key for it.
struct Serving {
    explicit Serving(const std::string& url) : redis(RedisAddress::parse(url)) {
        redis.apply(withModels("limits: [{usd: 1000, per: 2h}]"));
        chat.key = redis.key("alice");
        gateway.emplace(HEADGATECTL,
                        QStringList{"serve", "--listen", "0", "--redis", url.c_str(), "--relay",
                                    relay.target().url.text().c_str()},
                        Environment{{"HEADGATE_RELAY_KEY", relay.target().key.c_str()}});
        endpoint = gateway->url().endpoint;
    }

    HttpResult call() const { return send(endpoint, chat); }

    TestRedis redis;
    TestRelay relay;
    Chat chat;
    std::optional<Program> gateway;
    Endpoint endpoint;
};

std::int64_t millisecondsUntil(const std::function<bool()>& condition) {
    const Stopwatch waiting;
    await("the figure can be taken", condition);
    return toMilliseconds(waiting.elapsed());
}

void timeOutage(const char* name, void (RedisProcess::*begin)(), void (RedisProcess::*end)()) {
    RedisProcess server("appendonly yes\nappendfsync always");
    Serving serving(server.address().text());
    ConsoleDriver console;
    console.open(ConsoleDriver::profileFor(serving.redis));
    serving.call();
    (server.*begin)();

    std::atomic<Duration> slowest{};
    Callers callers(8, [&](int number) {
        std::this_thread::sleep_for(number % 8 * 37ms);
        const Stopwatch calling;
        HttpResult result = serving.call();
        slowest = std::max(slowest.load(), calling.elapsed());
        return result;
    });
    Duration longestStall{};
    Stopwatch sinceTurn;
    const std::int64_t saidAfter = millisecondsUntil([&] {
        longestStall = std::max(longestStall, std::exchange(sinceTurn, {}).elapsed());
        return console.status().state == Status::State::Disconnected;
    });
    callers.awaitMore(40, 503);
    callers.stop();
    (server.*end)();
    const Stopwatch back;
    const std::int64_t gatewayAfter = millisecondsUntil([&] { return serving.call().status == 200; });
    millisecondsUntil([&] { return console.status().state == Status::State::Live; });
    fmt::print("  Redis {}: the slowest of {} 503s took {} ms; the window said so after {} ms, and its "
               "longest turn took {} ms. "
               "After its return a call passed in {} ms, and the window was live in {} ms\n",
               name, callers.count(503), toMilliseconds(slowest), saidAfter, toMilliseconds(longestStall),
               gatewayAfter, toMilliseconds(back.elapsed()));
}

enum class Failover { PrimaryKilled, ReplicaBehind, GatewayKilledToo };

void measureFailover(const char* name, Failover kind) {
    SentinelGroup group;
    Serving serving(group.url());
    Callers callers(16, [&](int) {
        HttpResult result = serving.call();
        std::this_thread::sleep_for(10ms);
        return result;
    });
    callers.awaitMore(1000);
    if (kind != Failover::PrimaryKilled) {
        group.primary.call("ACL", "SETUSER", "default", "-psync", "-sync");
        group.primary.call("CLIENT", "KILL", "TYPE", "replica");
        QTest::qWait(1000);
    }
    group.primary.kill();
    const Stopwatch failing;
    callers.awaitMore(16, 503);
    const std::int64_t onReplica =
        std::stoll(group.replica.call("HGET", "headgate:{default}:meta", "calls").text);
    const int answered = callers.count(200);
    if (kind == Failover::GatewayKilledToo) {
        serving.gateway.value().process().kill();
        await("the replica is promoted", [&] { return group.replica.infoHas("role:master"); });
    } else {
        callers.awaitMore(1);
    }
    const Duration took = failing.elapsed();
    callers.stop();
    serving.gateway.reset();
    TestRedis after(group.replica.address());
    after.setTime(systemNow() + 30s);
    const Inspection end = after.wait(inspect(after.workspace(), {Subject()}));
    fmt::print("  {}: it took {}; the replica lacked {} answered calls; in the end {} of {} billed calls "
               "were not booked, and the loss was {}\n",
               name, roughDuration(took), answered - onReplica,
               serving.relay.count() - after.today().requests, serving.relay.count(),
               end.loss ? "reported" : "not reported");
}

} // namespace

void benchOutage() {
    fmt::print("Outages: one gateway with its defaults, and a console\n");
    timeOutage("killed", &RedisProcess::kill, &RedisProcess::start);
    timeOutage("frozen", &RedisProcess::freeze, &RedisProcess::thaw);
    fmt::print("Sentinel failover: 16 callers that each pause 10 ms between calls; down-after-milliseconds "
               "is 2000\n");
    measureFailover("The primary killed", Failover::PrimaryKilled);
    measureFailover("With the replica a second behind", Failover::ReplicaBehind);
    measureFailover("The same, and the gateway killed too", Failover::GatewayKilledToo);
}

void benchFaults() {
    const FaultRunReport report = runWithFaults(10min);
    const std::vector<std::int64_t>& resident = report.residentKibibytes;
    std::vector<std::int64_t> byFifths;
    for (std::size_t fifth = 1; fifth <= 5; ++fifth) {
        byFifths.push_back(resident.at((resident.size() - 1) * fifth / 5) / 1024);
    }
    fmt::print("Faults: ten minutes, {} rounds of {} kinds\n  {} calls: {} answered, {} refused by budgets, "
               "{} unconfirmed\n"
               "  A gateway's memory after each fifth: {} MiB\n  Promises broken: {}\n",
               resident.size(), report.faults.size(), report.calls, report.answered, report.refusedByBudgets,
               report.unconfirmed, fmt::join(byFifths, ", "),
               report.violations.empty() ? "none" : joined(report.violations));
}

} // namespace headgate::test
