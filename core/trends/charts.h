#pragma once

#include "core/ledger/totals.h"

#include <map>
#include <span>

namespace headgate {

enum class Grouping { ByModel, ByUser, ByTeam, ByWatchedKey };

struct ChartPoint {
    Instant at;
    /// For drawing: a share, a count per minute or dollars. Where it is not known, the line has a gap.
    std::optional<double> value;
};

struct ChartLine {
    /// A figure is a line that is nobody's: a limit's refusals, a percentile.
    enum class Kind { Everyone, Model, Plan, Team, User, Watched, Figure, Other };

    Kind kind = Kind::Other;
    std::string name; ///< A user's is qualified.
    std::string note; ///< On a line of fill, the limit that is tightest now.
    std::vector<ChartPoint> points;

    static ChartLine of(const Subject& subject) {
        return {static_cast<Kind>(subject.kind), subject.qualifiedName()};
    }

    /// Everyone, for a line that is no subject's.
    Subject subject() const {
        if (kind == Kind::User) {
            return Subject::ofUser(name);
        }
        return kind < Kind::User ? Subject{static_cast<Subject::Kind>(kind), name} : Subject();
    }
};

using ChartLines = std::vector<ChartLine>;

/// The sum of lines whose points are at the same times, averaged over each whole `step` of the clock. So it
/// changes only once a step.
std::vector<double> trendOf(std::span<const ChartLine> lines, Duration step);

/// In dollars; nothing without a call.
std::optional<double> costPerCall(const Totals& used);

struct Latency {
    Duration median{};
    Duration p90{};
    Duration p99{};

    /// Of one call or more.
    static Latency of(std::vector<Duration> calls);
};

/// Something that an operator did, which may explain a turn in the lines.
struct ChartMark {
    Instant at;
    PolicyVersion version = 0; ///< Set for a change of policy.
    std::string block;         ///< Otherwise this is, as in "Blocked user alice".
};

struct Charts {
    static constexpr std::size_t mostLines = 8;
    static constexpr std::int64_t mostPoints = 300; ///< About one for every two pixels.

    enum class Source { Samples, Journal, Days, Months };

    Instant from;
    Instant to;
    Grouping grouping = Grouping::ByModel;
    Subject subject; ///< Whose calls are charted.
    ChartLines fill;
    ChartLines requests;
    ChartLines tokens;
    ChartLines spendRate; ///< Dollars a minute.
    ChartLine turnedAway; ///< Calls a minute that were refused, or that the relay failed.
    ChartLines callCost;
    ChartLines queue;
    ChartLines queueWait; ///< In seconds, as is latency.
    ChartLines allowed;
    Source source = Source::Samples;
    std::vector<ChartMark> marks;

    ChartLines refusals;
    ChartLines latency;
    std::map<std::string, Latency> latencyByModel;
    std::optional<Instant> journalBegins; ///< If that is later than what is drawn from it should.

    /// Spend adds up from `spendFrom`, which for samples is midnight. All its lines have their points at the
    /// same times.
    ChartLines spend;
    /// The same lines between `from` and `to`, as finely as the rates, if they are from samples.
    ChartLines spendDetail;
    Source spendSource = Source::Samples;
    Instant spendFrom;
    Instant spendTo;
    /// Where today's spend is heading at the pace of the last minutes: the budget, or the end of the day.
    std::optional<ChartPoint> forecast;
};

using ChartsPtr = std::shared_ptr<const Charts>;

} // namespace headgate
