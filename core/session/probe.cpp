#include "core/session/probe.h"

#include "core/limiter/inspection.h"
#include "core/relay/upstream.h"

namespace headgate {
namespace {

constexpr Duration patience = 3s;

Task<std::string> probeRedis(WorkspaceAddress address) {
    Workspace workspace(address, patience);
    const Stopwatch asking;
    co_await workspace.askTime();
    const std::string answered = fmt::format("Redis answered in {}", roughDuration(asking.elapsed()));
    try {
        std::vector<Subject> everyone(1);
        const Inspection inspection = co_await inspect(workspace, std::move(everyone));
        co_return fmt::format("{}. The workspace has policy version {}; live gateways: {}.", answered,
                              inspection.rules->version, inspection.gateways.size());
    } catch (const NoWorkspace&) {
        co_return fmt::format("{}, and has no workspace '{}' yet.", answered, address.name);
    }
}

} // namespace

Task<std::string> probe(Profile profile) {
    std::vector<std::string> findings;
    if (profile.way == Profile::Way::Connect) {
        const WorkspaceAddress address{RedisAddress::parse(profile.redisUrl), profile.workspace};
        findings.push_back(co_await probeRedis(address));
    }
    if (!profile.apiUrl.empty()) {
        Upstream api(ApiTarget::parse(profile.apiUrl, profile.apiKey));
        try {
            co_await api.connect(patience);
        } catch (const NetError& error) {
            throw Error("Cannot reach {} ({}); check its address.", api.url().authority(), error.what());
        }
        findings.push_back(api.url().authority() +
                           " takes connections; its key is first used when a call is sent.");
    }
    co_return findings.empty() ? "There is nothing to test." : joined(findings, " ");
}

} // namespace headgate
