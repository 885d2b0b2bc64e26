#include "core/monitor/scoped_headline.h"

#include "core/trends/charts.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

auto tracesSince(const JournalCache& journal, Instant since) {
    return journal.traces() | std::views::take_while([since](const JournalCache::Trace& trace) {
               return trace.endedAt > since;
           });
}

void addLastMinute(Headline& headline, const JournalCache& journal, Instant now) {
    std::vector<Duration> latencies;
    for (const JournalCache::Trace& trace : tracesSince(journal, now - 1min)) {
        headline.lastMinute.add(trace.totals);
        if (trace.latency) {
            latencies.push_back(*trace.latency);
        }
    }
    if (!latencies.empty()) {
        const Latency latency = Latency::of(std::move(latencies));
        headline.medianLatency = latency.median;
        headline.p99Latency = latency.p99;
    }
}

} // namespace

Task<Headline> readScopedHeadline(Workspace& workspace, const Survey& live, Subject subject,
                                  const JournalCache& journal) {
    Headline headline;
    addLastMinute(headline, journal, live.sample.at);
    const LedgerRows rows = co_await readLedger(workspace, live.sample.day, subject);
    headline.today =
        subject.kind == Subject::Kind::Model ? totalOfModel(rows, subject.name) : totalOf(subject, rows);

    std::vector<Subject> subjects{subject};
    const Inspection inspection = co_await inspect(workspace, std::move(subjects));
    const SubjectReading& reading = inspection.subjects.front();
    headline.held = reading.held;
    headline.inFlight = reading.inFlight;
    for (const BucketReading& bucket : reading.buckets) {
        if (bucket.limit.isDailyBudget()) {
            headline.dailyBudget = BucketStatus{bucket};
        }
    }
    co_return headline;
}

std::int64_t blockedSince(const JournalCache& journal, Instant since) {
    return std::ranges::count_if(tracesSince(journal, since), [](const JournalCache::Trace& trace) {
        return trace.refusedBy != nullptr && *trace.refusedBy == "blocked";
    });
}

} // namespace headgate
