#include "core/monitor/period_cache.h"

#include "core/limiter/usage.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

using Kind = Subject::Kind;

constexpr Duration readInterval = 1s;
constexpr std::size_t ranksConsidered = 24;

bool counts(const Subject& subject, const LedgerRow& row, bool isUsersRow) {
    if (subject.kind == Kind::Model && row.model != subject.name) {
        return false;
    }
    return !isUsersRow || (row.plan && (subject.kind != Kind::Plan || row.plan == subject.name) &&
                           (subject.kind != Kind::Team || row.team == subject.name));
}

void addToTeams(UsageBin& bin, const Subject& subject, const LedgerRows& rows) {
    for (const LedgerRow& row : rows) {
        if (counts(subject, row, true) && !row.team.value_or("").empty()) {
            bin.byName[*row.team].add(row.totals);
        }
    }
}

} // namespace

Task<> PeriodCache::chooseUsers(Workspace& workspace, std::set<std::string> months) {
    std::set<std::string> keys;
    const LedgerView ledger = co_await LedgerView::open(workspace);
    for (const std::string& month : months) {
        keys.insert_range(co_await ledger.topSpenders(month, ranksConsidered));
    }
    users_ = subject_.kind == Kind::User ? std::vector{ledger.lineage().keyOf(subject_)}
                                         : std::vector(keys.begin(), keys.end());
}

Task<UsageBin> PeriodCache::readPeriod(Workspace& workspace, std::string period) {
    const Subject whole = subject_.kind == Kind::Model ? Subject() : subject_;
    const std::vector<LedgerRow> rows = co_await readLedger(workspace, period, whole);
    UsageBin bin;
    for (const LedgerRow& row : rows) {
        if (counts(subject_, row, subject_.kind == Kind::User)) {
            bin.all.add(row.totals);
            if (grouping_ == Grouping::ByModel) {
                bin.byName[row.model].add(row.totals);
            }
        }
    }
    if (grouping_ == Grouping::ByTeam && subject_.kind == Kind::User) {
        addToTeams(bin, subject_, rows);
    } else if (grouping_ == Grouping::ByTeam && !rows.empty()) {
        const LedgerView::Visitor visit = [&](const std::string& /*name*/, const LedgerRows& some) {
            addToTeams(bin, subject_, some);
        };
        const LedgerView ledger = co_await LedgerView::open(workspace);
        co_await ledger.scan(Book::Groups, period, visit);
    }
    if (grouping_ != Grouping::ByUser || rows.empty() || users_.empty()) {
        co_return bin;
    }
    std::vector<Account> accounts;
    for (const std::string& key : users_) {
        accounts.emplace_back(Book::Subjects, period, key);
    }
    const LedgerView ledger = co_await LedgerView::open(workspace);
    const std::vector<LedgerRows> read = co_await ledger.read(std::move(accounts));
    for (const auto& [key, usersRows] : std::views::zip(users_, read)) {
        const std::string name = ledger.lineage().subjectOf(key).qualifiedName();
        for (const LedgerRow& row : usersRows) {
            bin.byName[name].add(counts(subject_, row, true) ? row.totals : Totals());
        }
    }
    co_return bin;
}

Task<std::vector<UsageBin>> PeriodCache::read(Workspace& workspace, RulesPtr rules, Subject subject,
                                              Charts& charts) {
    const Calendar& calendar = rules->calendar;
    const Instant now = workspace.now();
    QDate date = calendar.dateAt(charts.from);
    const bool needsUsers = charts.grouping != Grouping::ByModel ||
                            (subject.kind != Kind::Everyone && subject.kind != Kind::Model);
    const bool byMonth = needsUsers && date.daysTo(calendar.dateAt(now)) > userDaysKept;
    date = byMonth ? date.addDays(1 - date.day()) : date;

    std::vector<std::pair<std::string, UsageBin>> wanted;
    std::set<std::string> months;
    while (calendar.startOf(date) < charts.to) {
        const QDate next = byMonth ? date.addMonths(1) : date.addDays(1);
        wanted.emplace_back(byMonth ? monthName(date) : dayName(date),
                            UsageBin{calendar.startOf(date), calendar.startOf(next)});
        months.insert(monthName(std::exchange(date, next)));
    }
    const bool isNew =
        subject != subject_ || charts.grouping != grouping_ || wanted.front().first != firstPeriod_;
    const bool isDue = isNew || std::chrono::abs(now - readAt_) >= readInterval;
    if (isNew) {
        *this = {};
        subject_ = subject;
        grouping_ = charts.grouping;
        if (grouping_ == Grouping::ByUser) {
            co_await chooseUsers(workspace, std::move(months));
        }
        firstPeriod_ = wanted.front().first;
    }
    std::vector<UsageBin> bins;
    for (const auto& [period, span] : wanted) {
        if (!bins_.contains(period) || (isDue && span.to + periodStillMovesFor > readAt_)) {
            UsageBin fresh = co_await readPeriod(workspace, period);
            bins_[period] = std::move(fresh);
        }
        UsageBin& bin = bins.emplace_back(bins_[period]);
        bin.from = span.from;
        bin.to = std::max(std::min(span.to, now), span.from + 1s);
    }
    readAt_ = isDue ? now : readAt_;
    charts.spendFrom = bins.front().from;
    charts.spendTo = bins.back().to;
    charts.spendSource = byMonth ? Charts::Source::Months : Charts::Source::Days;
    co_return bins;
}

} // namespace headgate
