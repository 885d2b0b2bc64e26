#pragma once

#include "core/demo/traffic.h"
#include "core/gateway/gateway.h"

namespace headgate {

/// A workspace with a past, a gateway, a simulated relay behind it and simulated users in front.
class Demo {
public:
    /// Blocks until the history is written. The workspace must not exist yet.
    explicit Demo(const WorkspaceAddress& address);

    /// For the test client.
    ApiTarget gateway() const { return {gateway_->url(), consoleKey_}; }

private:
    std::string consoleKey_;
    std::unique_ptr<SimulatedRelay> relay_;
    std::unique_ptr<Gateway> gateway_;
    std::unique_ptr<DemoTraffic> traffic_;
};

} // namespace headgate
