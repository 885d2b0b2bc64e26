#include "tests/support/redis_process.h"

#include "core/redis/node.h"
#include "tests/support/check.h"
#include "tests/support/test_redis.h"

#include <csignal>

namespace headgate::test {

void await(std::string_view what, const std::function<bool()>& condition) {
    if (!QTest::qWaitFor(condition, 60'000)) {
        throw Error("This never happened: {}.", what);
    }
}

RedisProcess::RedisProcess(const std::string& settings, bool isSentinel)
    : address_{unusedEndpoint()}, isSentinel_(isSentinel) {
    QFile file(folder_.filePath("redis.conf"));
    file.open(QIODevice::WriteOnly);
    file.write(fmt::format("bind 127.0.0.1\nport {}\ndir {}\nlogfile redis.log\n{}{}\n", port(),
                           folder_.path().toStdString(), isSentinel ? "" : "save \"\"\n", settings)
                   .c_str());
    file.close();
    start();
}

void RedisProcess::start() {
    program_.emplace("redis-server", QStringList{folder_.filePath("redis.conf")} +
                                         (isSentinel_ ? QStringList{"--sentinel"} : QStringList()));
    await("Redis answers", [this] { return failureOf<RedisUnreachable>([this] { call("PING"); }).empty(); });
}

void RedisProcess::kill() {
    if (program_) {
        program_->process().kill();
        program_->process().waitForFinished();
    }
}

void RedisProcess::freeze() {
    ::kill(static_cast<pid_t>(program_.value().process().processId()), SIGSTOP);
}

void RedisProcess::thaw() {
    ::kill(static_cast<pid_t>(program_.value().process().processId()), SIGCONT);
}

// To this very server, whatever it is a part of.
Reply RedisProcess::send(Command command) const {
    const EventLoop loop;
    try {
        const auto node = loop.wait(RedisNode::open(address_.endpoint, address_, 20s));
        Reply reply = loop.wait(node->exchange(std::span(&command, 1))).front();
        throwIfError(reply, address_.where());
        return reply;
    } catch (const NetError& error) {
        throw RedisUnreachable("{}", error.what());
    }
}

SentinelGroup::SentinelGroup() {
    await("the replica is in step",
          [this] { return replica.infoHas("master_link_status:up") && primary.infoHas("state=online"); });
    primary.call("SET", "probe", "1"); // Writes flow only from the replica's first acknowledgement.
    await("writes reach the replica", [this] { return !replica.call("GET", "probe").isNil(); });
    sentinel.emplace(
        fmt::format("sentinel monitor main 127.0.0.1 {} 1\nsentinel down-after-milliseconds main 2000\n"
                    "sentinel failover-timeout main 5000",
                    primary.port()),
        true);
    await("the sentinel knows the replica", [this] {
        const Reply replicas = sentinel->call("SENTINEL", "REPLICAS", "main");
        return !replicas.items.empty() && replicas.items.front().field("master-link-status").text == "ok";
    });
}

std::string SentinelGroup::url() const {
    return fmt::format("redis+sentinel://{},{}/main", unusedEndpoint().text(),
                       sentinel.value().address().where());
}

Cluster::Cluster() {
    for (int index = 0; index < 3; ++index) {
        const std::string busPort = std::to_string(unusedEndpoint().port);
        const RedisProcess& added = *nodes_.emplace_back(
            std::make_unique<RedisProcess>("cluster-enabled yes\ncluster-port " + busPort));
        added.call("CLUSTER", "ADDSLOTSRANGE", std::to_string(index * 16384 / 3),
                   std::to_string((index + 1) * 16384 / 3 - 1));
        added.call("CLUSTER", "SET-CONFIG-EPOCH", std::to_string(index + 1));
        if (index > 0) {
            nodes_.front()->call("CLUSTER", "MEET", "127.0.0.1", added.port(), busPort);
        }
    }
    for (const auto& node : nodes_) {
        await("the Cluster is up",
              [&] { return node->call("CLUSTER", "INFO").text.starts_with("cluster_state:ok"); });
    }
}

std::size_t Cluster::ownerOf(const std::string& key) {
    const auto owner = std::ranges::find_if(
        nodes_, [&](const auto& node) { return failureOf([&] { node->call("EXISTS", key); }).empty(); });
    return static_cast<std::size_t>(owner - nodes_.begin());
}

void Cluster::moveSlotOf(const std::string& key, const std::function<void()>& betweenKeys) {
    const std::size_t owner = ownerOf(key);
    const RedisProcess& source = node(owner);
    const RedisProcess& target = node((owner + 1) % nodes_.size());
    const std::string slot = std::to_string(source.call("CLUSTER", "KEYSLOT", key).integer);
    const std::string targetId = target.call("CLUSTER", "MYID").text;
    target.call("CLUSTER", "SETSLOT", slot, "IMPORTING", source.call("CLUSTER", "MYID").text);
    source.call("CLUSTER", "SETSLOT", slot, "MIGRATING", targetId);
    for (Reply left; !(left = source.call("CLUSTER", "GETKEYSINSLOT", slot, "1")).items.empty();) {
        source.call("MIGRATE", "127.0.0.1", target.port(), left.items.front().text, "0", "20000");
        betweenKeys();
    }
    for (const RedisProcess* told : {&target, &source, &std::as_const(node((owner + 2) % nodes_.size()))}) {
        told->call("CLUSTER", "SETSLOT", slot, "NODE", targetId);
    }
}

} // namespace headgate::test
