#include "core/limiter/ledger.h"

#include <algorithm>

namespace headgate {
namespace {

// As resources/lua/sweep.lua retires them.
constexpr int userDaysKept = 35;
constexpr int totalDaysKept = 397;

Money unpackSum(Unpacker& row) {
    const auto millions = row.next<std::int64_t>();
    return Money::fromDollars(millions * 1'000'000) + row.next<Money>();
}

/// The fewest stored periods that make up the range.
std::vector<std::string> periodsOf(const UsageQuery& query, QDate today, bool needsUsers) {
    const bool byDay = std::ranges::count(query.by, Dimension::Day) > 0;
    std::vector<std::string> periods;
    for (QDate date = query.from; date <= std::min(query.to, today);) {
        const QDate monthEnd = date.addDays(date.daysInMonth() - date.day());
        const bool wholeMonth = !byDay && date.day() == 1 && std::min(monthEnd, today) <= query.to;
        const QDate last = wholeMonth ? monthEnd : date;
        if (last.daysTo(today) > totalDaysKept) {
            throw BadInput("The ledger keeps 13 months, so {} is gone; choose a later start.", dayName(date));
        }
        if (!wholeMonth && needsUsers && last.daysTo(today) > userDaysKept) {
            throw BadInput(
                "Days by user, team and plan are kept for {} days, so {} is gone; ask for whole months, "
                "and not by day.",
                userDaysKept, dayName(date));
        }
        periods.push_back(wholeMonth ? monthName(date) : dayName(date));
        date = last.addDays(1);
    }
    return periods;
}

std::vector<std::string> namesOf(const UsageQuery& query, const std::string& period, const std::string& user,
                                 const LedgerRow& row) {
    const std::array<std::string, 5> all{user, row.model, row.team.value_or(""), row.plan.value_or(""),
                                         period};
    std::vector<std::string> names;
    names.reserve(query.by.size());
    for (const Dimension dimension : query.by) {
        names.push_back(all.at(static_cast<std::size_t>(dimension)));
    }
    return names;
}

} // namespace

Totals& Totals::add(const Totals& other, std::int64_t sign) {
    for (const auto count : {&Totals::requests, &Totals::refused, &Totals::failed, &Totals::input,
                             &Totals::output, &Totals::cached}) {
        this->*count += sign * other.*count;
    }
    for (const auto sum : {&Totals::spent, &Totals::estimated, &Totals::unconfirmed}) {
        this->*sum += Money::fromNanos(sign * (other.*sum).nanos());
    }
    return *this;
}

std::vector<LedgerRow> unpackLedgerRows(Unpacker rows) {
    std::vector<LedgerRow> all;
    while (!rows.atEnd()) {
        Unpacker fields = rows.array();
        LedgerRow& row = all.emplace_back();
        Totals& totals = row.totals;
        fields >> row.model >> row.plan >> row.team >> totals.requests >> totals.refused >> totals.failed >>
            totals.input >> totals.output >> totals.cached;
        totals.spent = unpackSum(fields);
        totals.estimated = unpackSum(fields);
        totals.unconfirmed = unpackSum(fields);
    }
    return all;
}

Totals totalOf(const Subject& subject, const std::vector<LedgerRow>& rows) {
    Totals sum;
    for (const LedgerRow& row : rows) {
        if (row.plan || subject.kind != Subject::Kind::User) {
            sum.add(row.totals);
        }
    }
    return sum;
}

Task<std::vector<LedgerRow>> readLedger(Workspace& workspace, std::string period, Subject subject) {
    Command command = subject == Subject()
                          ? Command("HGET", workspace.key("totals"), period)
                          : Command("HGET", workspace.key("ledger:" + period), subject.key());
    const Reply record = co_await workspace.redis().call(std::move(command));
    co_return record.isNil() ? std::vector<LedgerRow>() : unpackLedgerRows(Unpacker(record.text));
}

Task<std::vector<UsageRow>> queryUsage(Workspace& workspace, UsageQuery query) {
    const RulesPtr rules = co_await workspace.loadRules();
    const QDate today = rules->calendar.dateAt(co_await workspace.askTime());
    query.to = query.to.isValid() ? query.to : today;
    query.from = query.from.isValid() ? query.from : query.to;
    if (query.from > query.to) {
        throw BadInput("The range starts on {}, after its end on {}; swap them.", dayName(query.from),
                       dayName(query.to));
    }
    const bool needsUsers = std::ranges::any_of(query.by, [](Dimension dimension) {
        return dimension != Dimension::Model && dimension != Dimension::Day;
    });

    std::map<std::vector<std::string>, Totals> groups;
    for (const std::string& period : periodsOf(query, today, needsUsers)) {
        if (needsUsers) {
            co_await workspace.scan("ledger:" + period, [&](const std::string& subject,
                                                            const std::string& record) {
                for (const LedgerRow& row : unpackLedgerRows(Unpacker(record))) {
                    if (row.plan) {
                        groups[namesOf(query, period, Subject::fromKey(subject).name, row)].add(row.totals);
                    }
                }
            });
        } else {
            const Subject everyone;
            const std::vector<LedgerRow> rows = co_await readLedger(workspace, period, everyone);
            for (const LedgerRow& row : rows) {
                groups[namesOf(query, period, "", row)].add(row.totals);
            }
        }
    }

    std::vector<UsageRow> rows;
    rows.reserve(groups.size());
    for (const auto& [names, totals] : groups) {
        rows.push_back({names, totals});
    }
    if (query.by.empty() || query.by.front() != Dimension::Day) {
        std::ranges::stable_sort(rows, std::greater(), [](const UsageRow& row) { return row.totals.spent; });
    }
    co_return rows;
}

} // namespace headgate
