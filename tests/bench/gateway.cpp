#include "tests/bench/parts.h"
#include "tests/bench/peers.h"
#include "tests/support/certificates.h"
#include "tests/support/http_call.h"

#include <sched.h>
#include <sys/resource.h>

namespace headgate::test {
namespace {

constexpr int rounds = 3;

struct Measured {
    LoadResult result;
    double redisMicroseconds = 0;
    double gatewayMicroseconds = 0;
};

Measured measure(Rig& rig, const ApiTarget& target, const Load& load) {
    const qint64 gateway = rig.gateway.process().processId();
    const Duration redisBefore = rig.redisCpu();
    const Duration gatewayBefore = cpuTimeOf(gateway);
    const LoadResult result = runLoad(target, load);
    return {result, toSeconds(rig.redisCpu() - redisBefore) * 1e6 / load.calls,
            toSeconds(cpuTimeOf(gateway) - gatewayBefore) * 1e6 / load.calls};
}

const Measured& middleOf(std::vector<Measured>& all) {
    std::ranges::sort(all, {}, [](const Measured& each) { return each.result.latency.median; });
    return all.at(all.size() / 2);
}

void report(const char* who, const Measured& measured, bool withCpu) {
    const auto& [result, redis, gateway] = measured;
    fmt::print("    {:16}{:7.0f}/s, p50 {:.3f} ms, p99 {:.3f} ms{}\n", who, result.perSecond,
               milliseconds(result.latency.median), milliseconds(result.latency.p99),
               withCpu ? fmt::format("; CPU a call: Redis {:.1f} us, the gateway {:.1f} us", redis, gateway)
                       : "");
}

/// The relay alone, nginx and the gateway take turns, and each reports its middle round.
void compare(Rig& rig, const Peer& nginx, const char* name, const Load& load) {
    const std::array targets{rig.relay.target(), nginx.target(), rig.through};
    std::array<std::vector<Measured>, targets.size()> all;
    for (std::size_t turn = 0; turn < rounds * targets.size(); ++turn) {
        all.at(turn % all.size()).push_back(measure(rig, targets.at(turn % all.size()), load));
    }
    fmt::print("  {}\n", name);
    for (std::size_t index = 0; const char* who : {"the relay alone", "nginx", "Headgate"}) {
        report(who, middleOf(all.at(index)), index + 1 == all.size());
        ++index;
    }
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
               "{:.1f} MB "
               "for the full journal\n",
               buckets + ledger, buckets, ledger / 2, static_cast<double>(bytesOf("journal")) / 1e6);
}

void holdStreamsOpen(const char* name, Rig& rig) {
    constexpr rlim_t spareFiles = 500;
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    const std::size_t count = std::min<rlim_t>(10'000, (files.rlim_cur - spareFiles) / 2);
    const Load newCalls{.calls = 3000, .users = endUsers};
    const Duration alone = runLoad(rig.relay.target(), newCalls).latency.p99;
    rig.populate(endUsers);

    const std::int64_t before = rig.gateway.residentKibibytes();
    std::vector<std::unique_ptr<HttpCall>> streams;
    Chat chat{.key = rig.through.key,
              .fields = fmt::format(R"("max_tokens":{},"stream":true)", capOfOpenStreams),
              .prompt = std::string(newCalls.promptBytes, 'x')};
    while (streams.size() < count) {
        chat.headers["x-headgate-user"] = fmt::format("user-{}", streams.size());
        streams.emplace_back(std::make_unique<HttpCall>(rig.through.url.endpoint, chat.wire()))
            ->readUntil("data:");
    }
    fmt::print("  {}: {} open, {:.1f} KB each; a new call's added p99 is {:.2f} ms\n", name, count,
               static_cast<double>(rig.gateway.residentKibibytes() - before) * 1.024 /
                   static_cast<double>(count),
               milliseconds(runLoad(rig.through, newCalls).latency.p99 - alone));
    rig.relay.release();
}

} // namespace

void benchThroughput() {
    Rig rig;
    const std::unique_ptr<Peer> nginx = Peer::nginx(rig);
    fmt::print("Throughput: six limits, {} users; every process may use every core\n", endUsers);
    rig.populate(endUsers);
    compare(rig, *nginx, "1 KB calls, 64 connections", {64, 60'000, endUsers});
    fmt::print("  A plain bucket script: Redis CPU {:.1f} us\n", plainScriptMicroseconds(rig));
    reportRedisMemory(rig.redis);
    compare(rig, *nginx, "400 KB prompts, 16 connections", {16, 2000, endUsers, 400'000});
    compare(rig, *nginx, "Streams of 500 chunks, 64 connections", {64, 500, endUsers, 1000, 500});
    compare(rig, *nginx, "1 KB calls at 5,000 a second",
            {.connections = 64, .calls = 10'000, .users = endUsers, .perSecond = 5000});
    if (const std::unique_ptr<Peer> liteLlm = Peer::liteLlm(rig)) {
        runLoad(liteLlm->target(), {64, 200, endUsers});
        fmt::print("  LiteLLM, 1 KB calls, 64 connections: {:.0f}/s\n",
                   runLoad(liteLlm->target(), {64, 2000, endUsers}).perSecond);
    } else {
        fmt::print("  LiteLLM is not on the path\n");
    }
}

// Waking another core costs more than a hop does, and whether a scheduler does so is a matter of chance.
void benchLatency() {
    cpu_set_t first{};
    CPU_SET(0, &first);
    sched_setaffinity(0, sizeof first, &first);
    Rig rig;
    const std::unique_ptr<Peer> nginx = Peer::nginx(rig);
    fmt::print("Latency: six limits, {} users; every process is on one core\n", endUsers);
    rig.populate(endUsers);
    compare(rig, *nginx, "1 KB calls, 1 connection", {1, 5000, endUsers});
}

void benchAdmitApi() {
    Rig rig;
    fmt::print("The admit API: an admission and its settlement, under six limits, for {} users\n", endUsers);
    rig.populate(endUsers);
    for (const auto& [name, connections, calls] :
         {std::tuple("1 connection", 1, 2000), {"64 connections", 64, 20'000}}) {
        std::vector<Measured> all;
        while (std::ssize(all) < rounds) {
            all.push_back(
                measure(rig, rig.through,
                        {.connections = connections, .calls = calls, .users = endUsers, .onlyAdmits = true}));
        }
        report(name, middleOf(all), true);
    }
}

void benchOpenStreams() {
    fmt::print("Open streams\n");
    {
        Rig rig;
        holdStreamsOpen("A plain relay", rig);
    }
    Certificates folder;
    folder.certify("relay", "IP:127.0.0.1");
    qputenv("SSL_CERT_FILE", folder.filePath("authority.pem").toUtf8());
    Rig rig({.host = "127.0.0.1",
             .tls = true,
             .tlsFiles = {.certificate = folder.filePath("relay.pem").toStdString(),
                          .key = folder.filePath("relay.key").toStdString()}});
    holdStreamsOpen("A TLS relay", rig);
}

} // namespace headgate::test
