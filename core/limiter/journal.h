#pragma once

#include "core/limiter/workspace.h"

namespace headgate {

/// How a call ended, and so how sure its bill is. Stored by position; see resources/lua/codes.lua.
enum class Outcome { Reported, Estimated, Unconfirmed, Failed, Refused };

/// The gateway's account of a call. It holds no prompt and no reply.
struct CallStory {
    std::string asked; ///< The model, alias or tier that the caller named.
    std::string tier;
    std::optional<std::int64_t> route; ///< Counted from 1.
    PolicyVersion policyVersion = 0;
    Priority priority = Priority::Normal;
    Duration waited{};
    std::string limit; ///< The one that the call last waited for, or that refused it.
    std::int64_t limitsChecked = 0;
    std::int64_t status = 0;
    std::string errorCode;
    std::optional<Duration> firstToken;
    Duration took{}; ///< At the relay.
    bool fromTestClient = false;

    std::string packed() const;
};

struct CallRecord {
    std::int64_t number = 0; ///< Counts a workspace's calls without gaps.
    std::string id;
    Instant admittedAt;
    Instant endedAt;
    std::string user;
    std::string plan;
    std::string team;
    std::string model;
    Outcome outcome = Outcome::Reported;
    Usage usage;
    Money cost;
    Money held;
    CallStory story;
};

/// The last `count` calls, the newest first.
Task<std::vector<CallRecord>> recentCalls(Workspace& workspace, std::size_t count);

/// Searches the last `depth` calls, from the newest.
Task<std::optional<CallRecord>> findCall(Workspace& workspace, std::string id, std::size_t depth = 5000);

} // namespace headgate
