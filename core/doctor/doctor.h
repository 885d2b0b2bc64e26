#pragma once

#include "core/relay/upstream.h"
#include "core/store/workspace.h"

namespace headgate {

struct Finding {
    enum class Level { Ok, Unknown, Warning, Problem };

    Level level = Level::Ok;
    std::string topic;
    std::string text;
    std::string mend;
};

constexpr Words<Finding::Level, 4> findingWords{"a level", {"ok", "unknown", "warning", "problem"}};

/// Checks Redis, the workspace and its gateways, and whether these relays take connections. It only reads,
/// and sends no relay a call. What goes wrong on the way is a finding too.
Task<std::vector<Finding>> examine(Workspace& workspace, std::map<std::string, ApiTarget> relays = {});

} // namespace headgate
