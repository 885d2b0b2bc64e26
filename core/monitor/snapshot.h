#pragma once

#include "core/limiter/inspection.h"
#include "core/monitor/journal_cache.h"
#include "core/monitor/routing_report.h"
#include "core/monitor/user_directory.h"
#include "core/watch/watch_findings.h"

// What a console shows. A snapshot is immutable, and crosses from the monitor's thread to the window's.
namespace headgate {

struct ChartPoint {
    Instant at;
    /// For drawing: a share, a count per minute or dollars. Where it is not known, the line has a gap.
    std::optional<double> value;
};

struct ChartLine {
    /// A figure is a line that is nobody's: a limit's refusals, a percentile.
    enum class Kind { Everyone, Model, Plan, Team, User, Watched, Figure, Other };

    Kind kind = Kind::Other;
    std::string name;
    std::string note; ///< On a line of fill, the limit that is tightest now.
    std::vector<ChartPoint> points;

    static ChartLine of(const Subject& subject) { return {static_cast<Kind>(subject.kind), subject.name}; }

    /// Everyone, for a line that is no subject's.
    Subject subject() const {
        return kind <= Kind::User ? Subject{static_cast<Subject::Kind>(kind), name} : Subject();
    }
};

using ChartLines = std::vector<ChartLine>;

/// In dollars; nothing without a call.
std::optional<double> costPerCall(const Totals& used);

struct Latency {
    Duration median{};
    Duration p90{};
    Duration p99{};

    /// Of one call or more.
    static Latency of(std::vector<Duration> calls);
};

struct PolicyMark {
    Instant at;
    PolicyVersion version = 0;
};

struct Charts {
    static constexpr std::size_t mostLines = 8;
    static constexpr std::int64_t mostPoints = 300; ///< About one for every two pixels.

    enum class Source { Samples, Journal, Days, Months };

    Instant from;
    Instant to;
    Grouping grouping = Grouping::ByModel;
    ChartLines fill;
    ChartLines requests;
    ChartLines tokens;
    ChartLines callCost;
    ChartLines queue;
    ChartLines queueWait; ///< In seconds, as is latency.
    ChartLines allowed;
    Source source = Source::Samples;
    std::vector<PolicyMark> marks;

    ChartLines refusals;
    ChartLines latency;
    std::map<std::string, Latency> latencyByModel;
    std::optional<Instant> journalBegins; ///< If that is later than what is drawn from it should.

    /// It adds up from `spendFrom`, which for samples is midnight. All its lines have their points at the
    /// same times.
    ChartLines spend;
    Source spendSource = Source::Samples;
    Instant spendFrom;
    Instant spendTo;
    /// Where today's spend is heading at the pace of the last minutes: the budget, or the end of the day.
    std::optional<ChartPoint> forecast;
};

struct BucketStatus {
    BucketReading reading;
    bool isRefusing = false;
    /// At the pace of the last minutes, if that is before it resets.
    std::optional<Instant> runsOutAt;
};

struct Headline {
    Totals lastMinute;
    Totals today;
    Money held;
    std::int64_t inFlight = 0;
    std::int64_t waiting = 0;
    Duration longestWait{};
    std::optional<BucketStatus> dailyBudget; ///< Everyone's.
    std::optional<Duration> medianLatency;
    std::optional<Duration> p99Latency;

    std::string topSpender; ///< Of the last ten minutes, if anything was spent.
    double topSpenderShare = 0;

    /// Of the last minute's calls, by a limit or by the relay.
    std::optional<double> refusedShare() const;
};

struct ActiveAlert {
    std::string id; ///< The same for as long as it lasts.
    std::string message;
    Subject subject;
    bool isGrave = false;
    std::optional<Outcome> seenInCalls; ///< If it is the calls, and not a limit, that tell more.
    bool isAboutRedis = false;
};

struct Snapshot {
    /// From Disconnected and Denied the monitor keeps trying. Failed means that it could not be started.
    enum class State { Connecting, Live, NoWorkspace, Disconnected, Denied, Failed };

    static constexpr std::size_t mostBuckets = 2000;

    State state = State::Connecting;
    std::string problem;
    /// When the figures were read, by Redis's clock. In a state of failure they are the last that were.
    Instant at;
    Duration age{};

    RulesPtr rules;
    std::vector<GatewayReading> gateways;
    std::vector<QueuePlace> places;
    std::vector<ActiveAlert> alerts; ///< The gravest first.
    Headline headline;
    bool hasCharts = false;
    Charts charts;
    /// The emptiest first. Those of users beyond the heaviest are here only if the view shows all users.
    std::vector<BucketStatus> buckets;
    WatchFindings watch;
    std::size_t bucketsLeftOut = 0;
    std::vector<std::string> activeUsers;
    std::vector<SubjectReading> models;
    std::vector<LedgerRow> todayByModel;
    std::optional<SubjectReading> userInFocus;

    View view; ///< The one that it was read for. What that does not show is empty.
    std::vector<CallPtr> calls;
    bool isSearchingCalls = false;
    UserList users;
    RoutingReport routing;
    Money unconfirmed;     ///< Everyone's, of all days whose calls can still be released.
    double budgetUsed = 0; ///< The share spent of everyone's most used budget.

    /// The buckets that a user's call to a model would draw on, the user's own first.
    std::vector<const BucketStatus*> bucketsFor(const std::string& user, const std::string& model) const;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

} // namespace headgate
