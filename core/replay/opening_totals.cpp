#include "core/replay/opening_totals.h"

#include "core/replay/replanner.h"

#include <ranges>

namespace headgate {
namespace {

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

/// Returns the number of the last call that the totals include.
Task<std::int64_t> readPlaces(Workspace& workspace, OpeningTotals& totals) {
    const LedgerView ledger = co_await LedgerView::open(workspace);
    std::vector<Account> accounts;
    for (const auto& [period, key] : totals | std::views::keys) {
        accounts.push_back(accountOf(ledger.lineage(), period, Subject::fromKey(key)));
    }
    std::vector<AccountUpdate> updates = co_await fetchAccounts(workspace, accounts);
    const std::int64_t last =
        (co_await workspace.redis().call(Command("HGET", workspace.key("meta"), "calls"))).number();
    co_await ledger.postThrough(last, accounts, updates);
    for (const auto& [byModel, update] : std::views::zip(totals | std::views::values, updates)) {
        for (const LedgerRow& row : update.record().rows) {
            byModel[ledger.lineage().nameOf(Subject::Kind::Model, row.model)].add(row.totals);
        }
    }
    co_return last;
}

/// Takes calls out of the totals that include them.
struct Subtraction {
    const Recording& recording;
    OpeningTotals& totals;
    std::int64_t lastIncluded = 0;
    Instant dayEnds;
    std::array<std::string, 2> periods;

    void take(const CallRecord& call) {
        if (call.outcome == Outcome::Refused || call.number > lastIncluded) {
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
        const Caller caller{call.user, call.plan, call.team, call.story.service, {}, call.belongsToService};
        for (const Scope& scope : scopesOf(recording.policyOf(call), caller)) {
            for (const std::string& period : periods) {
                if (const auto place = totals.find({period, scope.subject.key()}); place != totals.end()) {
                    place->second[call.model].add(used, -1);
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
    Subtraction since{recording, totals, co_await readPlaces(workspace, totals)};
    for (const RecordedCall& call : recording.calls) {
        since.take(call);
    }
    for (std::int64_t number = recording.lastNumber; number < since.lastIncluded;) {
        const std::vector<CallRecord> later = co_await callsAfter(workspace, number);
        for (const CallRecord& call : later) {
            since.take(call);
        }
        number = later.empty() ? since.lastIncluded : later.back().number;
    }
    co_return totals;
}

} // namespace headgate
