#include "core/doctor/redis_checks.h"

#include "core/store/rights.h"

#include <QMap>
#include <QVersionNumber>

namespace headgate {
namespace {

using Level = Finding::Level;
using Info = QMap<QByteArray, QByteArray>;

constexpr double nearlyFull = 0.8;

Info infoIn(const std::string& text) {
    Info info;
    for (const QByteArray& line : QByteArray::fromStdString(text).split('\n')) {
        const qsizetype colon = line.indexOf(':');
        info[line.left(colon)] = line.mid(colon + 1).trimmed();
    }
    return info;
}

Finding evictionIn(const Info& info) {
    const std::string policy = info["maxmemory_policy"].toStdString();
    if (!policy.starts_with("allkeys")) {
        return {Level::Ok, "eviction", fmt::format("Under {}, it drops none of Headgate's keys.", policy)};
    }
    const bool hasLimit = info["maxmemory"].toLongLong() > 0;
    return {hasLimit ? Level::Problem : Level::Warning, "eviction",
            fmt::format("Under {}, it drops spend records when it is full{}.", policy,
                        hasLimit ? "" : ", once it has a maxmemory"),
            "Set maxmemory-policy to noeviction."};
}

Finding memoryIn(const Info& info) {
    const double used = info["used_memory"].toDouble();
    const double most = info["maxmemory"].toDouble();
    const std::string text = most > 0 ? fmt::format("It uses {:.0f} MB of {:.0f} MB.", used / 1e6, most / 1e6)
                                      : fmt::format("It uses {:.0f} MB, and has no maxmemory.", used / 1e6);
    if (most == 0 || used < nearlyFull * most) {
        return {Level::Ok, "memory", text};
    }
    return {used < most ? Level::Warning : Level::Problem, "memory", text,
            "Raise maxmemory; a full Redis makes gateways refuse calls."};
}

Finding persistenceIn(const Info& info) {
    if (info["aof_enabled"] != "1") {
        return {Level::Warning, "persistence",
                info["connected_slaves"].toInt() > 0
                    ? "It has replicas but no append-only file, so a restart of them all forgets spend."
                    : "It keeps no append-only file, so a restart forgets the spend since its last snapshot.",
                "Set appendonly to yes."};
    }
    if (info["aof_last_write_status"] != "ok") {
        return {Level::Problem, "persistence", "It cannot write its append-only file.",
                "Free some space on its disk."};
    }
    return {Level::Ok, "persistence", "It keeps an append-only file."};
}

Task<Finding> examineRights(Workspace& workspace) {
    const std::vector<std::string> forOperator = co_await missingRights(workspace, Role::Operator);
    const std::vector<std::string> forGateway = co_await missingRights(workspace, Role::Gateway);
    Finding finding{Level::Ok, "rights", "This user may look, edit and run a gateway."};
    if (!forGateway.empty()) {
        finding.text = forOperator.empty() ? "This user may look and edit, but not run a gateway."
                                           : "This user may only look.";
        finding.remedy = "For more, give it " + joined(forGateway, " ") + ".";
    }
    co_return finding;
}

} // namespace

Task<> examineRedis(Workspace& workspace, std::vector<Finding>& findings) {
    RedisConnection& redis = workspace.redis();
    co_await redis.call(
        Command("EXISTS", workspace.key("meta"))); // In a Cluster, what follows goes to the same node.
    const Stopwatch asking;
    const Reply hello = co_await redis.call(Command("HELLO", "2"));
    const std::string& version = hello.field("version").text;
    Finding server{Level::Ok, "server",
                   fmt::format("{} {} ({}) at {} answered in {}.", hello.field("server").text, version,
                               hello.field("mode").text, redis.address().where(),
                               roughDuration(asking.elapsed()))};
    if (QVersionNumber::fromString(version).majorVersion() < 7) {
        server.level = Level::Problem;
        server.remedy = "Use Redis 7.0 or later, or Valkey.";
    } else if (hello.field("role").text != "master") {
        server.level = Level::Warning;
        server.remedy = "It is a replica, which serves only for looking; give gateways the primary.";
    }
    findings.push_back(server);
    try {
        const Reply reply = co_await redis.call(Command("INFO"));
        const Info info = infoIn(reply.text);
        findings.insert(findings.end(), {evictionIn(info), memoryIn(info), persistenceIn(info)});
    } catch (const RedisDenied&) {
        findings.push_back({Level::Unknown, "settings",
                            "This user may not see eviction, memory and persistence.", "Give it +info."});
    }
    const Finding rights = co_await examineRights(workspace);
    findings.push_back(rights);
}

} // namespace headgate
