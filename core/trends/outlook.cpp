#include "core/trends/outlook.h"

#include <cmath>

namespace headgate {
namespace {

constexpr Duration leastForPace = 1min;
constexpr Duration countsAsNow = 5s;
constexpr Duration leastAfterFall = 40s;
constexpr double leastCallsMissed = 3; ///< A shorter lull is only the gap between two calls.
constexpr double clearFall = 0.5;
constexpr double fallAfterBlock = 0.9;

/// One subject's last minutes, in one unit.
struct RecentUse {
    const Series& series;
    Unit unit;
    Totals all;
    Duration known;

    double countIn(const Totals& used) const {
        const std::int64_t tokensOrRequests = unit == Unit::Tokens ? used.tokens() : used.requests;
        return static_cast<double>(unit == Unit::Usd ? used.spent.nanos() : tokensOrRequests);
    }

    struct Fall {
        double pace = 0;
        double evidence = 0;
    };

    /// The pace since an instant, if it is below this share of the pace before.
    std::optional<Fall> fallAt(Instant instant, double share) const {
        const auto [used, span] = series.since(instant);
        if (span < leastAfterFall / 2 || known - span < leastAfterFall / 2) {
            return std::nullopt;
        }
        const double after = toSeconds(span);
        const double before = toSeconds(known - span);
        const double pace = countIn(used) / after;
        const double formerPace = (countIn(all) - countIn(used)) / before;
        if (pace >= share * formerPace ||
            static_cast<double>(all.requests - used.requests) * after / before < leastCallsMissed) {
            return std::nullopt;
        }
        return Fall{pace, (formerPace - pace) * std::sqrt(before * after)};
    }
};

void addLatency(Headline& headline, const std::vector<CallRecord>& calls, Instant since) {
    std::vector<Duration> latencies;
    for (const CallRecord& call : calls) {
        if (call.endedAt >= since && call.outcome == Outcome::Reported) {
            latencies.push_back(call.story.waited + call.story.took);
        }
    }
    if (!latencies.empty()) {
        const Latency latency = Latency::of(std::move(latencies));
        headline.medianLatency = latency.median;
        headline.p99Latency = latency.p99;
    }
}

} // namespace

Outlook::Outlook(Samples samples, const std::vector<CallRecord>& calls, const Rules& rules,
                 const UsualDays& usual)
    : samples_(samples), calls_(calls), rules_(rules), usual_(usual),
      dayEnd_(rules.calendar.startOf(rules.calendar.dateAt(now()).addDays(1))) {}

Headline Outlook::headline(const Inspection& inspection) const {
    const SubjectReading& everyone = inspection.subjects.front();
    const Series all(samples_, {});
    Headline headline{.lastMinute = all.since(now() - 1min).first,
                      .today = samples_.back()->today,
                      .held = everyone.held,
                      .inFlight = everyone.inFlight,
                      .waiting = inspection.load.waiting,
                      .longestWait = inspection.longestWait()};
    for (const BucketReading& bucket : everyone.buckets) {
        if (bucket.limit.isDailyBudget()) {
            headline.dailyBudget = statusOf(bucket);
        }
    }
    addLatency(headline, calls_, now() - 1min);

    const Money spentByAll = all.since(now() - paceWindow).first.spent;
    Money most;
    for (const Sample::Line& user : samples_.back()->users) {
        const Money spent =
            Series(samples_, Subject::ofUser(user.name)).since(now() - paceWindow).first.spent;
        if (spent > most && spentByAll > Money()) {
            most = spent;
            headline.topSpender = Subject::ofUser(user.name);
            headline.topSpenderShare = spent.dollars() / spentByAll.dollars();
        }
    }
    return headline;
}

// The mean of ten minutes would show a runaway job long after it has stopped, so after a fall only the time
// since counts.
std::optional<double> Outlook::pace(const Subject& subject, Unit unit) const {
    if (rules_.blockOn(subject, now()) != nullptr || rules_.blockOn({}, now()) != nullptr) {
        return 0;
    }
    const Series series(samples_, subject);
    const auto [all, known] = series.since(now() - paceWindow);
    if (known < leastForPace) {
        return std::nullopt;
    }
    const RecentUse recent{series, unit, all, known};
    RecentUse::Fall clearest{recent.countIn(all) / toSeconds(known)};
    const auto consider = [&](Instant instant, double share) {
        if (const auto fall = recent.fallAt(instant, share); fall && fall->evidence > clearest.evidence) {
            clearest = *fall;
        }
    };
    for (Duration back = leastAfterFall; back < known; back += 10s) {
        consider(now() - back, clearFall);
    }
    // What was used long ago must not hide that nothing is used now.
    if (const auto lull = recent.fallAt(now() - leastAfterFall, clearFall); lull && lull->pace == 0) {
        return 0;
    }
    for (const auto& [blocked, block] : rules_.blocks) {
        if (block.since > now() - known) {
            consider(block.since, fallAfterBlock);
        }
    }
    return clearest.pace;
}

Forecast Outlook::forecastFor(const Subject& subject, Unit unit, std::optional<DayModel> days) const {
    return {now(), dayEnd_, pace(subject, unit), days};
}

BucketStatus Outlook::statusOf(const BucketReading& bucket) const {
    BucketStatus status{bucket};
    const std::string limit = bucket.title();
    for (auto call = calls_.begin(); call != calls_.end() && call->endedAt + countsAsNow >= now(); ++call) {
        status.isRefusing =
            status.isRefusing || (call->outcome == Outcome::Refused && call->story.limit == limit &&
                                  (!bucket.owner.perUser || call->subject() == bucket.subject));
    }
    const auto unspent = static_cast<double>(bucket.capacity.count - bucket.used.count);
    if (bucket.limit.algorithm == Algorithm::Calendar && bucket.limit.model.empty() && unspent > 0) {
        const Unit unit = bucket.limit.unit();
        status.runsOutAt =
            forecastFor(bucket.subject, unit, unit == Unit::Usd ? usual_.of(bucket.subject) : std::nullopt)
                .whenUsed(unspent, now() + bucket.untilFull);
    }
    return status;
}

std::optional<ChartPoint> Outlook::forecast(const Headline& headline, Instant dayEnd) const {
    const std::optional<BucketStatus>& budget = headline.dailyBudget;
    if (budget && budget->runsOutAt) {
        return ChartPoint{*budget->runsOutAt, budget->reading.capacity.money().dollars()};
    }
    const double toCome = forecastFor({}, Unit::Usd, std::nullopt).until(dayEnd);
    if (toCome <= 0 || (budget && budget->reading.used.count >= budget->reading.capacity.count)) {
        return std::nullopt;
    }
    return ChartPoint{dayEnd, headline.today.spent.dollars() + toCome / Money::nanosPerDollar};
}

} // namespace headgate
