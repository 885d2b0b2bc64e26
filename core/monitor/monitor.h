#pragma once

#include "core/alerts/alert_monitor.h"
#include "core/monitor/page_reader.h"
#include "core/monitor/snapshot.h"

namespace headgate {

/// Reads the status and one page's result from Redis, again and again, and publishes each reading as a
/// snapshot. A monitor never writes. Call it on its own loop, where it also publishes.
class Monitor {
public:
    using Publish = std::function<void(Snapshot)>;

    Monitor(const Executor& executor, WorkspaceAddress address, WatchRules rules, Publish publish);

    void start();
    Task<> stop();

    /// Both take effect at once.
    void setQuery(PageQuery query);
    void setWatchRules(WatchRules rules);
    void refreshNow() { wake_.notify(); }

private:
    Task<> run();
    Task<> followTotals(Snapshot snapshot);
    Task<Snapshot> read(const PageQuery& query);
    Task<PageResult> readWorkspace(const PageQuery& query, Status& status);

    Workspace workspace_;
    Publish publish_;
    PageQuery query_;
    bool stopping_ = false;
    bool followsTotals_ = false;
    Event wake_;
    TaskGroup reading_;

    PageReader pages_;
    UsualDays usualDays_;
    AlertMonitor alertMonitor_;
    std::vector<ActiveAlert> alerts_;
    EverySecond alertsDue_;
    std::vector<CallRecord> recentCalls_;
    EverySecond callsDue_;
    std::vector<std::string> sampledUsers_; ///< Those in the last stored sample, whose lines must go on.
};

} // namespace headgate
