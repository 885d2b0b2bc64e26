#include "core/limiter/openings.h"

#include "core/ledger/ledger.h"
#include "core/store/linker.h"

#include <ranges>

namespace headgate {
namespace {

/// Where the ledger has the calls that a record counts.
struct Source {
    Book book = Book::Subjects;
    std::string account;
    std::string model; ///< If set, only the rows with this ID.
    std::string key;   ///< Likewise.

    Totals totalIn(const LedgerRows& rows) const {
        Totals sum;
        for (const LedgerRow& row : rows) {
            if ((model.empty() || row.model == model) && (key.empty() || row.key == key)) {
                sum.add(row.totals);
            }
        }
        return sum;
    }
};

Task<Source> sourceOf(Workspace& workspace, std::string record) {
    const std::size_t tab = record.find('\t');
    Source source{.account = record.substr(0, tab),
                  .model = tab == std::string::npos ? "" : record.substr(tab + 1)};
    const Subject subject = Subject::fromKey(source.account);
    if (subject.kind == Subject::Kind::Everyone || subject.kind == Subject::Kind::Model) {
        source = {.book = Book::Totals, .model = subject.name.empty() ? source.model : subject.name};
    } else if (subject.kind == Subject::Kind::Key) {
        const Reply key =
            co_await workspace.redis().call(Command("HGET", workspace.key("keys"), subject.name));
        source.account = "u:" + (key.isNil() ? "" : unpack<ClientKey>(key.text).user);
        source.key = subject.name;
    }
    co_return source;
}

PeriodTotals lacking(PeriodTotals ledger, const PeriodTotals& record) {
    for (const auto count : std::to_array<std::int64_t PeriodTotals::*>(
             {&PeriodTotals::requests, &PeriodTotals::tokens, &PeriodTotals::cached,
              &PeriodTotals::weekRequests, &PeriodTotals::weekTokens, &PeriodTotals::weekCached,
              &PeriodTotals::monthRequests, &PeriodTotals::monthTokens, &PeriodTotals::monthCached})) {
        ledger.*count -= record.*count;
    }
    for (const auto sum : std::to_array<Money PeriodTotals::*>(
             {&PeriodTotals::usd, &PeriodTotals::weekUsd, &PeriodTotals::monthUsd,
              &PeriodTotals::dayUnconfirmed, &PeriodTotals::weekUnconfirmed,
              &PeriodTotals::monthUnconfirmed})) {
        ledger.*sum = ledger.*sum - record.*sum;
    }
    ledger.basis = record.basis;
    return ledger;
}

} // namespace

std::vector<std::string> periodsCountedOn(QDate today) {
    std::vector periods{dayName(today), monthName(today)};
    for (int back = 1; back < today.dayOfWeek(); ++back) {
        periods.push_back(dayName(today.addDays(-back)));
    }
    return periods;
}

PeriodTotals periodTotalsOf(QDate today, std::span<const Totals> totals) {
    const Totals& day = totals[0];
    const Totals month = Totals(totals[1]).add(day, -1);
    Totals week;
    for (const Totals& earlier : totals.subspan(2)) {
        week.add(earlier);
    }
    const PastTotals past{.weekRequests = week.requests,
                          .weekTokens = week.tokens(),
                          .weekCached = week.cached,
                          .weekUsd = week.spent,
                          .monthRequests = month.requests,
                          .monthTokens = month.tokens(),
                          .monthCached = month.cached,
                          .monthUsd = month.spent,
                          .dayUnconfirmed = day.unconfirmed,
                          .weekUnconfirmed = week.unconfirmed + day.unconfirmed,
                          .monthUnconfirmed = totals[1].unconfirmed};
    return {past, today, 0, day.requests, day.tokens(), day.cached, day.spent};
}

// Calls go on ending meanwhile. So the records are read together with the number of the last call, and the
// ledger is brought up to exactly that one.
Task<std::vector<Opening>> openingsFor(Workspace& workspace, std::vector<std::string> records) {
    static const Script script = linkScript("totals");
    const QDate today = workspace.minute().day;
    const std::vector<std::string> periods = periodsCountedOn(today);
    std::vector<Source> sources;
    for (const std::string& record : records) {
        sources.push_back(co_await sourceOf(workspace, record));
    }
    std::vector<Account> accounts;
    for (const auto& [period, source] : std::views::cartesian_product(periods, sources)) {
        accounts.emplace_back(source.book, period, source.account);
    }
    const LedgerView ledger = co_await LedgerView::open(workspace);
    std::vector<AccountUpdate> updates = co_await fetchAccounts(workspace, accounts);
    const Workspace::MakeOrder order = [&records](LimitLists&) { return ScriptOrder{pack(records)}; };
    const auto counted = unpack<TotalsResult>((co_await workspace.runWithLimits(script, order)).results);
    co_await ledger.postThrough(counted.calls, accounts, updates);

    std::vector<Opening> openings;
    for (std::size_t index = 0; index < records.size(); ++index) {
        std::vector<Totals> totals;
        for (AccountUpdate& update : updates | std::views::drop(index) | std::views::stride(records.size())) {
            totals.push_back(sources[index].totalIn(update.record().rows));
        }
        openings.emplace_back(records[index],
                              lacking(periodTotalsOf(today, totals), counted.totals.at(index)));
    }
    co_return openings;
}

Task<ScriptReply> runOpening(Workspace& workspace, const Script& script,
                             const Workspace::MakeOrder& makeOrder) {
    std::vector<Opening> openings;
    const Workspace::MakeOrder withOpenings = [&](LimitLists& lists) {
        ScriptOrder order = makeOrder(lists);
        order.openings = &openings;
        return order;
    };
    for (int round = 0; round < mostOpeningRounds; ++round) {
        ScriptReply reply = co_await workspace.runWithLimits(script, withOpenings);
        if (reply.status != ScriptReply::Status::Unopened) {
            co_return reply;
        }
        openings.append_range(
            co_await openingsFor(workspace, unpack<std::vector<std::string>>(reply.results)));
    }
    throw Error("The totals in Redis keep changing; try again.");
}

} // namespace headgate
