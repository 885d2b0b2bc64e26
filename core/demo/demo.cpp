#include "core/demo/demo.h"

#include "core/demo/backfill.h"
#include "core/demo/past.h"
#include "core/policy/policy_file.h"

namespace headgate {
namespace {

// The policy's file names no relay, so that a gateway with just one can serve it.
constexpr std::array<std::pair<const char*, const char*>, 5> relaysByModel{
    {{"deepseek-v3.2", "deepseek"},
     {"gemini-2.5-flash", "google"},
     {"gpt-4.1", "openai"},
     {"claude-sonnet-4.5", "anthropic"},
     {"sonar", "perplexity"}}};

Policy localDemoPolicy() {
    Policy policy = readPolicy(demoPolicyText()).policy;
    if (const std::string zone = QTimeZone::systemTimeZoneId().toStdString(); Calendar::knows(zone)) {
        policy.timezone = zone;
    }
    for (const auto& [model, relay] : relaysByModel) {
        policy.models[model].relay = relay;
    }
    return policy;
}

CastKeys writeHistory(const WorkspaceAddress& address) {
    const EventLoop loop;
    const Instant playedFrom = systemNow() - demoPlayedFor;
    CastKeys keys = loop.wait(writeDemoPast(address, localDemoPolicy(), playedFrom));
    loop.wait(playDemoCalls(address, keys, playedFrom));
    return keys;
}

} // namespace

Demo::Demo(const WorkspaceAddress& address) : consoleKey_(newSecret()) {
    CastKeys keys = writeHistory(address);
    relay_ = std::make_unique<SimulatedRelay>(Endpoint{.host = "127.0.0.1"}, newSecret(), storyBehaviour());
    GatewayOptions options{.workspace = address,
                           .relays = {{std::string(defaultRelay), relay_->target()}},
                           .consoleKey = consoleKey_};
    for (const auto& [model, relay] : relaysByModel) {
        options.relays.emplace(relay, relay_->target());
    }
    gateway_ = std::make_unique<Gateway>(options);
    traffic_ = std::make_unique<DemoTraffic>(gateway_->url(), address, std::move(keys));
    traffic_->start();
}

} // namespace headgate
