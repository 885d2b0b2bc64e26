#pragma once

#include "core/limiter/inspection.h"
#include "core/monitor/watch_findings.h"

// What a console shows. A snapshot is immutable, and crosses from the monitor's thread to the window's.
namespace headgate {

enum class Grouping { ByModel, ByUser };

/// What is on screen, so that the monitor reads no more than that.
struct View {
    Duration range = 15min;
    Grouping grouping = Grouping::ByModel;
    bool showsCharts = true;
    bool showsAllUsers = false;
    bool isMinimised = false;
    std::string bucketFilter; ///< Text that a bucket's subject or limit must contain.
    std::string userInFocus;

    bool operator==(const View&) const = default;
};

struct ChartPoint {
    Instant at;
    /// For drawing: a share, a count per minute or dollars. Where it is not known, the line has a gap.
    std::optional<double> value;
};

struct ChartLine {
    enum class Kind { Everyone, Model, User, Watched, Other };

    Kind kind = Kind::Other;
    std::string name;
    std::string note; ///< On a line of fill, the limit that is tightest now.
    std::vector<ChartPoint> points;
};

using ChartLines = std::vector<ChartLine>;

struct Charts {
    Instant from;
    Instant to;
    Grouping grouping = Grouping::ByModel;
    ChartLines fill;
    ChartLines requests;
    ChartLines tokens;

    /// Today's spend so far. All of its lines have their points at the same times.
    ChartLines spend;
    Instant dayStart;
    Instant dayEnd;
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
    std::optional<BucketStatus> dailyBudget; ///< Everyone's.
    std::optional<Duration> medianLatency;
    std::optional<Duration> p99Latency;

    std::string topSpender; ///< Of the last ten minutes, if anything was spent.
    double topSpenderShare = 0;

    /// Of the last minute's calls, by a limit or by the relay.
    std::optional<double> refusedShare() const;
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
    std::int64_t gateways = 0;
    Headline headline;
    bool hasCharts = false;
    Charts charts;
    /// The emptiest first. Those of users beyond the heaviest are here only if the view shows all users.
    std::vector<BucketStatus> buckets;
    WatchFindings watch;
    std::size_t bucketsLeftOut = 0;
    std::vector<std::string> activeUsers;

    /// The buckets that a user's call to a model would draw on, the user's own first.
    std::vector<const BucketStatus*> bucketsFor(const std::string& user, const std::string& model) const;
};

using SnapshotPtr = std::shared_ptr<const Snapshot>;

} // namespace headgate
