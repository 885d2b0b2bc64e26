#pragma once

#include "core/alerts/active_alert.h"
#include "core/trends/headline.h"
#include "core/watch/watch_findings.h"

namespace headgate {

/// What the console reads whichever page is on screen.
struct Status {
    /// From Disconnected and Denied the monitor keeps trying. Failed means that it could not be started.
    enum class State { Connecting, Live, NoWorkspace, Disconnected, Denied, Failed };

    State state = State::Connecting;
    std::string problem;
    /// When the figures were read, by Redis's clock. In a state of failure they are the last that were.
    Instant at;
    Duration age{};

    RulesPtr rules;
    std::vector<GatewayReading> gateways;
    std::vector<ActiveAlert> alerts; ///< The gravest first.
    Headline headline;
    std::vector<Subject> activeUsers; ///< Today's top spenders.
    /// Empty unless the page lists watched keys, or there is no workspace.
    WatchFindings watch;
};

using StatusPtr = std::shared_ptr<const Status>;

} // namespace headgate
