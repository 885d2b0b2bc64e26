#include "core/limiter/usage.h"

#include "core/limiter/inspection.h"

#include <algorithm>

namespace headgate {
namespace {

using Groups = std::map<std::vector<std::string>, Totals>;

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

void addLapsed(Groups& groups, const UsageQuery& query, const std::vector<std::string>& periods,
               const Inspection& inspection) {
    for (const CallRecord& call : inspection.lapsed) {
        const std::string day = dayName(inspection.rules->calendar.dateAt(call.admittedAt));
        if (std::ranges::any_of(periods,
                                [&](const std::string& period) { return day.starts_with(period); })) {
            groups[namesOf(query, day, call.user, {call.model, call.plan, call.team})].add(
                {.requests = 1,
                 .input = call.usage.input,
                 .output = call.usage.output,
                 .spent = call.cost,
                 .unconfirmed = call.cost});
        }
    }
}

} // namespace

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

    Groups groups;
    const std::vector<std::string> periods = periodsOf(query, today, needsUsers);
    for (const std::string& period : periods) {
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

    // Read last, so that a hold which a gateway books meanwhile is not counted twice.
    const Inspection inspection = co_await inspect(workspace, {});
    addLapsed(groups, query, periods, inspection);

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

Task<std::vector<LedgerRow>> routeUsage(Workspace& workspace, std::string period, const Route& route) {
    const Reply record = co_await workspace.redis().call(
        Command("HGET", workspace.key("ledger:" + period), "r:" + route.text()));
    co_return record.isNil() ? std::vector<LedgerRow>() : unpackLedgerRows(Unpacker(record.text));
}

} // namespace headgate
