#pragma once

#include "core/monitor/alerts.h"
#include "core/monitor/chart_reader.h"
#include "core/monitor/unconfirmed_spend.h"
#include "core/monitor/user_buckets.h"
#include "core/monitor/watch_monitor.h"

namespace headgate {

/// Reads what a view shows from Redis, again and again, and publishes each reading as a snapshot. It never
/// writes. It is used on its own loop, and that is where it publishes.
class Monitor {
public:
    using Publish = std::function<void(SnapshotPtr)>;

    Monitor(const Executor& executor, WorkspaceAddress address, WatchRules rules, Publish publish);

    void start();
    Task<> stop();

    /// Both take effect at once.
    void setView(View view);
    void setWatchRules(WatchRules rules);
    void refreshNow() { wake_.notify(); }

private:
    Task<> keepReading();
    Task<> read(Snapshot& snapshot, const View& view);
    Task<> readWorkspace(Snapshot& snapshot, const View& view);
    Task<> readLists(Snapshot& snapshot, const View& view, const Survey& live);
    void listBuckets(Snapshot& snapshot, const View& view, const Inspection& live,
                     const Outlook& outlook) const;

    Workspace workspace_;
    Publish publish_;
    View view_;
    bool stopping_ = false;
    Event wake_;
    TaskGroup reading_;

    ChartReader charts_;
    JournalCache journal_;
    UserDirectory users_;
    AlertMonitor alertMonitor_;
    std::vector<ActiveAlert> alerts_;
    Instant alertsReadAt_;
    std::vector<std::string> sampledUsers_;
    std::vector<CallRecord> recentCalls_;
    Instant callsReadAt_;
    UnconfirmedSpend unconfirmedSpend_;
    Money unconfirmed_;
    Instant unconfirmedReadAt_;

    UserBuckets otherUsers_;
    WatchMonitor watch_;
};

} // namespace headgate
