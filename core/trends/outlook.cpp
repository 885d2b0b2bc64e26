#include "core/trends/outlook.h"

namespace headgate {
namespace {

constexpr Duration leastForPace = 1min;
constexpr Duration countsAsNow = 5s;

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

std::optional<double> Outlook::pace(const Subject& subject, Unit unit) const {
    const auto [used, known] = Series(samples_, subject).since(now() - paceWindow);
    if (known < leastForPace) {
        return std::nullopt;
    }
    const std::int64_t tokensOrRequests = unit == Unit::Tokens ? used.tokens() : used.requests;
    return static_cast<double>(unit == Unit::Usd ? used.spent.nanos() : tokensOrRequests) / toSeconds(known);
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
        const double perSecond = pace(bucket.subject, bucket.limit.unit()).value_or(0);
        if (perSecond * toSeconds(bucket.untilFull) > unspent) {
            status.runsOutAt = now() + fromSeconds(unspent / perSecond);
        }
    }
    return status;
}

std::optional<ChartPoint> Outlook::forecast(const Headline& headline, Instant dayEnd) const {
    const std::optional<BucketStatus>& budget = headline.dailyBudget;
    if (budget && budget->runsOutAt) {
        return ChartPoint{*budget->runsOutAt, budget->reading.capacity.money().dollars()};
    }
    const double nanosPerSecond = pace({}, Unit::Usd).value_or(0);
    if (nanosPerSecond <= 0 || (budget && budget->reading.used.count >= budget->reading.capacity.count)) {
        return std::nullopt;
    }
    return ChartPoint{dayEnd, headline.today.spent.dollars() +
                                  nanosPerSecond * toSeconds(dayEnd - now()) / Money::nanosPerDollar};
}

} // namespace headgate
