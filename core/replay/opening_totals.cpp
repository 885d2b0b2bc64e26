#include "core/replay/opening_totals.h"

#include "core/replay/replanner.h"

namespace headgate {
namespace {

constexpr std::size_t placesPerRun = 500;

void addPlaces(OpeningTotals& totals, const Scope& scope, QDate day) {
    const std::string key =
        scope.subject.kind == Subject::Kind::Model ? Subject().key() : scope.subject.key();
    for (const Scope::Entry& entry : scope.limits) {
        const Limit& limit = *entry.limit;
        if (limit.algorithm != Algorithm::Calendar) {
            continue;
        }
        if (limit.per.length > 7 * 24h) {
            totals[{monthName(day), key}];
            continue;
        }
        for (int back = limit.per.length == 24h ? 0 : day.dayOfWeek() - 1; back >= 0; --back) {
            totals[{dayName(day.addDays(-back)), key}];
        }
    }
}

OpeningTotals placesRead(const Recording& recording, const Policy& policy, OpeningTotals totals) {
    const QDate day = Calendar(policy.timezone).dateAt(recording.from);
    for (const Scope& scope : scopesCalledOn(recording, policy)) {
        addPlaces(totals, scope, day);
    }
    return totals;
}

/// Returns, for each place, the number of the last call that its totals include.
Task<std::map<LedgerPlace, std::int64_t>> readPlaces(Workspace& workspace, OpeningTotals& totals) {
    static const Script script("totals");
    std::map<LedgerPlace, std::int64_t> readAt;
    for (auto next = totals.begin(); next != totals.end();) {
        auto place = next;
        const std::size_t count = std::min(totals.size() - readAt.size(), placesPerRun);
        Packer wanted;
        wanted.array(count);
        for (std::size_t index = 0; index < count; ++index, ++next) {
            wanted.arrayOf(next->first.first, next->first.second);
        }
        const ScriptReply reply = co_await workspace.run(script, wanted.bytes());
        Unpacker results(reply.results);
        const auto lastCall = results.next<std::int64_t>();
        for (Unpacker rows = results.array(); place != next; ++place) {
            readAt.emplace_hint(readAt.end(), place->first, lastCall);
            for (const LedgerRow& row : unpackLedgerRows(rows.array())) {
                place->second[row.model].add(row.totals);
            }
        }
    }
    co_return readAt;
}

/// Takes calls out of the totals that include them.
struct Subtraction {
    const Recording& recording;
    OpeningTotals& totals;
    std::map<LedgerPlace, std::int64_t> readAt;
    Instant dayEnds{};
    std::array<std::string, 2> periods;

    void take(const CallRecord& call) {
        if (call.outcome == Outcome::Refused) {
            return;
        }
        if (call.admittedAt >= dayEnds || call.admittedAt < dayEnds - 23h) { // Time zones are slow to ask.
            const QDate day = recording.rules->calendar.dateAt(call.admittedAt);
            dayEnds = recording.rules->calendar.startOf(day.addDays(1));
            periods = {dayName(day), monthName(day)};
        }
        const Totals used{.requests = 1,
                          .input = call.usage.input,
                          .output = call.usage.output,
                          .cached = call.usage.cached,
                          .spent = call.cost};
        const Caller caller{call.user, call.plan, call.team, call.story.service};
        for (const Scope& scope : scopesOf(recording.policyOf(call), caller)) {
            for (const std::string& period : periods) {
                const auto place = readAt.find({period, scope.subject.key()});
                if (place != readAt.end() && call.number <= place->second) {
                    totals[place->first][call.model].add(used, -1);
                }
            }
        }
    }
};

} // namespace

Task<OpeningTotals> readOpeningTotals(Workspace& workspace, const Recording& recording,
                                      std::vector<PolicyPtr> policies) {
    OpeningTotals totals;
    for (const PolicyPtr& policy : policies) {
        totals = placesRead(recording, *policy, std::move(totals));
    }
    if (totals.empty()) {
        co_return totals;
    }
    Subtraction since{recording, totals};
    since.readAt = co_await readPlaces(workspace, totals);
    for (const RecordedCall& call : recording.calls) {
        since.take(call);
    }
    for (std::int64_t number = recording.lastNumber; number < since.readAt.rbegin()->second;) {
        const std::vector<CallRecord> later = co_await callsAfter(workspace, number);
        for (const CallRecord& call : later) {
            since.take(call);
        }
        number = later.empty() ? since.readAt.rbegin()->second : later.back().number;
    }
    co_return totals;
}

} // namespace headgate
