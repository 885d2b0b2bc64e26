#pragma once

#include "core/ledger/call_search.h"
#include "core/monitor/chart_reader.h"
#include "core/monitor/every_second.h"
#include "core/monitor/pages.h"
#include "core/monitor/status.h"
#include "core/monitor/unconfirmed_spend.h"
#include "core/monitor/user_buckets.h"
#include "core/monitor/user_directory.h"
#include "core/watch/watch_monitor.h"

namespace headgate {

/// Reads the result of a page's query, and holds the caches that make the next reading cheap.
class PageReader {
public:
    /// What the monitor has just read for the status.
    struct Live {
        const Survey& survey;
        const Outlook& outlook;
        Status& status; ///< A page that lists watched keys adds their findings.
    };

    PageReader(Workspace& workspace, WatchRules rules)
        : workspace_(workspace), charts_(workspace), watch_(workspace.redis(), std::move(rules)) {}

    /// The user whose buckets the query needs in the survey; empty for none.
    static std::string userOf(const PageQuery& query);

    /// The samples of the last minutes, which the charts and the outlook share.
    Task<std::vector<const Sample*>> recentSamples(const PageQuery& query, const Survey& live);

    Task<PageResult> read(const PageQuery& query, const Live& live);

    /// Without a workspace there are only watched keys to show.
    Task<PageResult> readWatchedOnly(const PageQuery& query, Status& status);

    void setWatchRules(WatchRules rules) { watch_.setRules(std::move(rules)); }

private:
    static Task<PageResult> readPage(const StatusQuery& query, const Live& live);
    Task<PageResult> readPage(const OverviewQuery& query, const Live& live);
    Task<PageResult> readPage(const BucketsQuery& query, const Live& live);
    Task<PageResult> readPage(const UsersQuery& query, const Live& live);
    Task<PageResult> readPage(const ModelsQuery& query, const Live& live);
    Task<PageResult> readPage(const CallsQuery& query, const Live& live);
    Task<PageResult> readPage(const LimitsQuery& query, const Live& live);
    Task<PageResult> readPage(const RoutingQuery& query, const Live& live);
    static Task<PageResult> readPage(const TestClientQuery& query, const Live& live);

    /// The journal's calls are read for the charts if they need them, and else only if `listsCalls`.
    Task<ChartsPtr> readCharts(const ChartQuery& query, const Live& live, bool listsCalls = false);
    Task<> readTiles(OverviewResult& result, const Live& live);
    CallList callList() const;

    /// Of all users, where liveBuckets() has only those of the survey.
    Task<BucketList> readAllBuckets(const Live& live, const std::string& filter);

    Task<> readWatched(BucketList& buckets, Status& status, const std::string& filter);
    Task<> readWatchedOverview(OverviewResult& result, Status& status);

    Workspace& workspace_;
    ChartReader charts_;
    JournalCache journal_;
    bool usedJournal_ = false;         ///< In this reading. An unused cache is dropped, as it may be large.
    std::optional<CallSearch> search_; ///< Outlasts its page, so that going back to it is immediate.
    UserDirectory users_;
    UserBuckets otherUsers_;
    UnconfirmedSpend unconfirmedSpend_;
    Instant blockSeenAt_;
    Money unconfirmed_;
    EverySecond unconfirmedDue_;
    WatchMonitor watch_;
};

} // namespace headgate
