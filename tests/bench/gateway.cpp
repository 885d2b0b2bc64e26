#include "tests/bench/parts.h"
#include "tests/bench/site.h"
#include "tests/bench/wrk.h"

#include <QRegularExpression>

#include <sched.h>
#include <thread>

namespace headgate::test {
namespace {

constexpr int rounds = 3;

/// A run of wrk, with the microseconds of CPU that each call took.
struct Measured : WrkResult {
    double server = 0;
    double redis = 0;
};

Measured measure(const ApiTarget& target, qint64 server, TestRedis& redis, const WrkLoad& load) {
    const Duration redisBefore = cpuTimeOf(redis);
    const Duration serverBefore = cpuTimeOf(server);
    const WrkResult result = runWrk(target, load);
    return {result, toSeconds(cpuTimeOf(server) - serverBefore) * 1e6 / result.calls,
            toSeconds(cpuTimeOf(redis) - redisBefore) * 1e6 / result.calls};
}

Measured measureGateway(Site& site, WrkLoad load) {
    for (int model = 1; model < site.shape.models && load.models.front() != autoModel; ++model) {
        load.models.push_back(modelName(model));
    }
    return measure(site.through, site.gateway.process().processId(), site.redis, load);
}

/// Lets the contestants take turns, and returns the round of each that has the middle rate.
std::vector<Measured> middleRounds(const std::vector<std::function<Measured()>>& contestants) {
    std::vector<std::vector<Measured>> all(contestants.size());
    for (std::size_t turn = 0; turn < rounds * all.size(); ++turn) {
        all[turn % all.size()].push_back(contestants[turn % all.size()]());
    }
    std::vector<Measured> middles;
    for (std::vector<Measured>& ofOne : all) {
        std::ranges::sort(ofOne, {}, &Measured::perSecond);
        middles.push_back(ofOne[rounds / 2]);
    }
    return middles;
}

void report(const char* who, const Measured& measured, bool usesRedis) {
    fmt::print("    {:16}{:7.0f}/s, p50 {:.3f} ms, p99 {:.3f} ms; CPU a call {:.1f} us{}\n", who,
               measured.perSecond, milliseconds(measured.median), milliseconds(measured.p99), measured.server,
               usesRedis ? fmt::format(", and {:.1f} us of Redis", measured.redis) : "");
}

struct Comparison {
    Measured relay;
    Measured nginx;
    Measured gateway;
};

Comparison compare(Site& site, const char* name, const WrkLoad& load) {
    const std::unique_ptr<Peer> nginx = Peer::nginx(site.relay->target());
    const auto ofPeer = [&](Peer& peer) {
        return measure(peer.target(), peer.processId(), site.redis, load);
    };
    const std::vector<Measured> all =
        middleRounds({[&] { return ofPeer(*site.relay); }, [&] { return ofPeer(*nginx); },
                      [&] { return measureGateway(site, load); }});
    fmt::print("  {}\n", name);
    report("the relay alone", all[0], false);
    report("nginx", all[1], false);
    report("Headgate", all[2], true);
    return {all[0], all[1], all[2]};
}

void reportShare(const Measured& gateway, const Measured& nginx) {
    fmt::print("    {:.0f}% of nginx\n", 100 * gateway.perSecond / nginx.perSecond);
}

void reportRedisMemory(TestRedis& redis) {
    const auto bytesOf = [&](const std::string& pattern) {
        std::int64_t bytes = 0;
        for (const Reply& key : redis.call("KEYS", "headgate:*:" + pattern).items) {
            bytes += redis.call("MEMORY", "USAGE", key.text, "SAMPLES", "0").integer;
        }
        return bytes;
    };
    const std::int64_t buckets = bytesOf("subjects") / endUsers;
    const std::int64_t ledger = (bytesOf("ledger:*") + bytesOf("ranking:*")) / endUsers;
    fmt::print("  Redis memory: {} bytes a user ({} for its buckets, {} for each period of the ledger), and "
               "{} bytes a call in the journal\n",
               buckets + ledger, buckets, ledger / 2, bytesOf("calls") / endUsers);
}

double scriptsRunBy(TestRedis& redis) {
    static const QRegularExpression line(R"(cmdstat_eval\w*:calls=(\d+))");
    double scripts = 0;
    for (const auto& match : line.globalMatch(redis.call("INFO", "commandstats").text.c_str())) {
        scripts += match.captured(1).toDouble();
    }
    return scripts;
}

} // namespace

void benchThroughput() {
    Site site;
    fmt::print("Throughput: 20 models, 200 teams and {} users; every process may use every core\n", endUsers);
    const auto [relay, nginx, gateway] = compare(site, "1 KB calls, 64 connections", {});
    reportShare(gateway, nginx);
    const double plainScript = plainScriptMicroseconds(site.redis);
    fmt::print("  Redis: {:.1f} plain scripts of {:.1f} us a call; {:.0f} calls a minute on one core\n",
               gateway.redis / plainScript, plainScript, 60e6 / gateway.redis);
    {
        Site small({.models = 1, .teams = 1});
        const Measured alone = middleRounds({[&] { return measureGateway(small, {}); }}).front();
        fmt::print(
            "  With one model and one team: {:.1f} us of Redis a call; {:.0f} calls a minute on one core\n",
            alone.redis, 60e6 / alone.redis);
    }
    Rig once;
    once.populate(endUsers);
    std::this_thread::sleep_for(2s); // For the ledger to be folded.
    reportRedisMemory(once.redis);

    const Load steady{.connections = 64, .calls = 10'000, .users = endUsers, .perSecond = 5000};
    const Spread alone = runLoad(site.relay->target(), steady).latency;
    const Spread through = runLoad(site.through, steady).latency;
    fmt::print("  At 5,000 calls a second the gateway adds {:.2f} ms at p50 and {:.2f} ms at p99\n",
               milliseconds(through.median - alone.median), milliseconds(through.p99 - alone.p99));

    if (const std::unique_ptr<Peer> liteLlm = Peer::liteLlm(site.relay->target(), site.redisOverTcp)) {
        runWrk(liteLlm->target(), {});
        fmt::print("  LiteLLM, 1 KB calls, 64 connections: {:.0f}/s\n",
                   runWrk(liteLlm->target(), {.lasts = 10s}).perSecond);
    } else {
        fmt::print("  LiteLLM is not on the path\n");
    }
}

void benchLargeCalls() {
    fmt::print("Large calls\n");
    {
        Site site;
        const auto [relay, nginx, gateway] =
            compare(site, "400 KB prompts, 16 connections", {.connections = 16, .promptBytes = 400'000});
        reportShare(gateway, nginx);
    }
    Rig rig;
    const std::unique_ptr<Peer> nginx = Peer::nginx(rig.relay.target());
    const WrkLoad streams{.connections = 16, .fields = R"("max_tokens":500,"stream":true)"};
    const std::vector<Measured> all = middleRounds(
        {[&] { return measure(nginx->target(), nginx->processId(), rig.redis, streams); },
         [&] { return measure(rig.through, rig.gateway.process().processId(), rig.redis, streams); }});
    fmt::print("  Streams of 500 chunks, 16 connections, from the simulated relay, which sets the pace\n");
    report("nginx", all[0], false);
    report("Headgate", all[1], true);
}

// Waking another core costs more than a hop does, and whether a scheduler does so is a matter of chance.
void benchLatency() {
    cpu_set_t first{};
    CPU_SET(0, &first);
    sched_setaffinity(0, sizeof first, &first);
    Site site;
    fmt::print("Latency: 20 models, 200 teams and {} users; every process is on one core\n", endUsers);
    const auto [relay, nginx, gateway] =
        compare(site, "1 KB calls, 1 connection", {.connections = 1, .lasts = 1s});
    fmt::print("    {:.3f} ms added, {:.1f} times nginx's\n", milliseconds(gateway.median - relay.median),
               toSeconds(gateway.median - relay.median) / toSeconds(nginx.median - relay.median));
}

void benchLargeWorkspaces() {
    fmt::print("Large workspaces: 1 KB calls, 64 connections\n");
    {
        Site usual;
        Site wide({.models = 500});
        const std::vector<Measured> all = middleRounds(
            {[&] { return measureGateway(usual, {}); }, [&] { return measureGateway(wide, {}); }});
        report("20 models", all[0], true);
        report("500 models", all[1], true);
        fmt::print("    {:.2f} times the Redis CPU\n", all[1].redis / all[0].redis);
    }
    for (const bool routesByBudget : {false, true}) {
        Site site({.routesByBudget = routesByBudget});
        const double before = scriptsRunBy(site.redis);
        const Measured routed = measureGateway(site, {.models = {std::string(autoModel)}});
        fmt::print("  Calls to auto, {} budget_used_over: {:.3f} scripts a call\n",
                   routesByBudget ? "with" : "without", (scriptsRunBy(site.redis) - before) / routed.calls);
        report("Headgate", routed, true);
    }
    Site site({.teams = 2000});
    const Duration before = cpuTimeOf(site.redis);
    const Stopwatch idle;
    std::this_thread::sleep_for(5s);
    fmt::print("  2,000 teams, idle: Redis takes {:.1f}% of a core\n",
               100 * toSeconds(cpuTimeOf(site.redis) - before) / toSeconds(idle.elapsed()));
}

void benchAdmitApi() {
    Site site;
    fmt::print("The admit API: an admission and its settlement, for {} users\n", endUsers);
    for (const auto& [connections, calls] : {std::pair(1, 5000), {64, 40'000}}) {
        const LoadResult result =
            runLoad(site.through,
                    {.connections = connections, .calls = calls, .users = endUsers, .onlyAdmits = true});
        fmt::print("  {} at a time: {:.0f}/s, p50 {:.3f} ms, p99 {:.3f} ms\n", connections, result.perSecond,
                   milliseconds(result.latency.median), milliseconds(result.latency.p99));
    }
}

} // namespace headgate::test
