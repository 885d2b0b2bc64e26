#include "core/demo/demo.h"

#include "core/admin/edits.h"
#include "core/demo/backfill.h"
#include "core/policy/policy_file.h"

namespace headgate {

Demo::Demo(const WorkspaceAddress& address) : consoleKey_(newSecret()) {
    {
        const EventLoop loop;
        Workspace workspace(address);
        Policy policy = readPolicy(demoPolicyText()).policy;
        if (const std::string zone = QTimeZone::systemTimeZoneId().toStdString(); Calendar::knows(zone)) {
            policy.timezone = zone;
        }
        loop.wait(applyPolicy(workspace, {policy, 0, "the Demo", "A simulated company"}));
        loop.wait(playDemoHistory(address));
    }
    relay_ = std::make_unique<SimulatedRelay>(Endpoint{.host = "127.0.0.1"}, newSecret(), storyBehaviour());
    gateway_ =
        std::make_unique<Gateway>(GatewayOptions{.workspace = address,
                                                 .relays = {{std::string(defaultRelay), relay_->target()}},
                                                 .consoleKey = consoleKey_});
    traffic_ = std::make_unique<DemoTraffic>(gateway_->url(), address);
    traffic_->start();
}

} // namespace headgate
