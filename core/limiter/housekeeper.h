#pragma once

#include "core/net/event_loop.h"
#include "core/store/workspace.h"

namespace headgate {

/// Once a second, one gateway frees what dead ones hold, retires old records, folds the journal into the
/// ledger and adds to the history. It does so on a thread and a connection of its own, so that no call waits
/// for it.
class Housekeeper {
public:
    Housekeeper(WorkspaceAddress address, Duration timeout, std::string writer);

    /// Offers to do this second's work, and does it if it is chosen. `busiestUsers` are added to the sample.
    Task<> offer(std::int64_t callsPerMinute, std::vector<std::string> busiestUsers);

    /// Lets another take over at once, if Redis can be told. It must be awaited before the housekeeper is
    /// destroyed, and does not throw.
    Task<> stop(bool redisIsAway);

private:
    Task<> work(std::int64_t callsPerMinute, std::vector<std::string> busiestUsers);
    Task<> resign(bool redisIsAway);
    Task<ScriptReply> send(std::string offer);

    AsyncMutex working_;
    EventLoop loop_;
    std::optional<Workspace> workspace_;
    std::string writer_;
    std::int64_t failedFolds_ = 0;
    bool holdsLease_ = false;
    Instant lossLogged_;
};

} // namespace headgate
