#include "core/limiter/usage.h"

#include "core/limiter/inspection.h"

#include <algorithm>

namespace headgate {
namespace {

/// By a row's names and then its service.
using Groups = std::map<std::vector<std::string>, Totals>;

/// The coarsest that tells the query's dimensions apart.
Book bookFor(const UsageQuery& query) {
    const auto has = [&](auto... dimensions) { return (std::ranges::contains(query.by, dimensions) || ...); };
    if (has(Dimension::User, Dimension::Key) && has(Dimension::Tag, Dimension::Relay)) {
        throw BadInput("The ledger does not pair users or keys with tags or relays; ask for them apart.");
    }
    if (has(Dimension::User, Dimension::Key)) {
        return Book::Subjects;
    }
    return has(Dimension::Team, Dimension::Plan, Dimension::Tag, Dimension::Relay, Dimension::Service)
               ? Book::Groups
               : Book::Totals;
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
            throw BadInput("Days by user and key are kept for {} days, so {} is gone; ask for whole months, "
                           "and not by day.",
                           userDaysKept, dayName(date));
        }
        periods.push_back(wholeMonth ? monthName(date) : dayName(date));
        date = last.addDays(1);
    }
    return periods;
}

void addRow(Groups& groups, const UsageQuery& query, const std::string& period, const Subject& user,
            const LedgerRow& row) {
    const std::array<std::string_view, dimensionWords.all.size()> all{
        user.name,
        row.model,
        row.team ? std::string_view(*row.team) : "",
        row.plan ? std::string_view(*row.plan) : "",
        period,
        row.key,
        row.tag,
        row.relay,
        row.service};
    std::vector<std::string> names;
    names.reserve(query.by.size() + 1);
    for (const Dimension dimension : query.by) {
        names.emplace_back(all.at(static_cast<std::size_t>(dimension)));
    }
    names.push_back(std::ranges::contains(query.by, Dimension::User) ? user.service : "");
    groups[std::move(names)].add(row.totals);
}

void addLapsed(Groups& groups, const UsageQuery& query, const std::vector<std::string>& periods,
               const Inspection& inspection) {
    for (const CallRecord& call : inspection.lapsed) {
        const std::string day = dayName(inspection.rules->calendar.dateAt(call.admittedAt));
        if (std::ranges::any_of(periods,
                                [&](const std::string& period) { return day.starts_with(period); })) {
            const Totals totals{.requests = 1,
                                .input = call.usage.input,
                                .output = call.usage.output,
                                .spent = call.cost,
                                .unconfirmed = call.cost};
            addRow(groups, query, day, call.subject(),
                   {call.model, call.plan, call.team, totals, call.story.service, call.key, call.tag,
                    call.relay});
        }
    }
}

Task<> addPeriod(Groups& groups, const UsageQuery& query, const LedgerView& ledger, Book book,
                 const std::string& period) {
    bool hasAccounts = false;
    if (book != Book::Totals) {
        co_await ledger.scan(book, period, [&](const std::string& account, const LedgerRows& rows) {
            const Subject user = book == Book::Subjects ? ledger.lineage().subjectOf(account) : Subject();
            for (const LedgerRow& row : rows) {
                if (row.plan) {
                    addRow(groups, query, period, user, row);
                }
            }
            hasAccounts = true;
        });
    }
    // The days that format 1 had already retired have only everyone's totals, which must not pass for no
    // calls.
    if (!hasAccounts && book != Book::Subjects) {
        for (std::vector<LedgerRows> read = co_await ledger.read({{Book::Totals, period}});
             LedgerRow& row : read.front()) {
            row.plan = row.team = row.service = row.tag = row.relay = "(not recorded)";
            addRow(groups, query, period, {}, row);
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
    const Book book = bookFor(query);
    const std::vector<std::string> periods = periodsOf(query, today, book == Book::Subjects);
    const LedgerView ledger = co_await LedgerView::open(workspace);
    Groups groups;
    for (const std::string& period : periods) {
        co_await addPeriod(groups, query, ledger, book, period);
    }

    // Read last, so that a hold which a gateway books meanwhile is not counted twice.
    const Inspection inspection = co_await inspect(workspace, {});
    addLapsed(groups, query, periods, inspection);

    std::vector<UsageRow> rows;
    rows.reserve(groups.size());
    for (const auto& [names, totals] : groups) {
        rows.push_back({{names.begin(), names.end() - 1}, totals, names.back()});
    }
    if (query.by.empty() || query.by.front() != Dimension::Day) {
        std::ranges::stable_sort(rows, std::greater(), [](const UsageRow& row) { return row.totals.spent; });
    }
    co_return rows;
}

} // namespace headgate
