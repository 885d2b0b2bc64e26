#include "core/limiter/usage.h"

#include "core/limiter/usage_scan.h"

#include <algorithm>

namespace headgate {
namespace {

/// By a row's names and then its service.
using Groups = std::map<std::vector<std::string>, Totals>;

void requireUsersDays(const std::vector<std::string>& periods, QDate today) {
    for (const std::string& period : periods) {
        if (const auto [first, last] = daysOf(period); first == last && last.daysTo(today) > userDaysKept) {
            throw BadInput("Days by user and key are kept for {} days, so {} is gone; ask for whole months, "
                           "and not by day.",
                           userDaysKept, period);
        }
    }
}

void addRow(Groups& groups, const UsageQuery& query, const std::string& period, const UsageEntry& entry) {
    std::vector<std::string> names;
    names.reserve(query.by.size() + 1);
    for (const Dimension dimension : query.by) {
        if (dimension == Dimension::User) {
            names.push_back(entry.owner.name);
        } else {
            names.push_back(dimension == Dimension::Day ? period : entry.nameBy(dimension));
        }
    }
    names.push_back(std::ranges::contains(query.by, Dimension::User) ? entry.owner.service : "");
    groups[std::move(names)].add(entry.row.totals);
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
    const UsageScan scan{bookFor(query.by), periodsBetween(query.from, query.to, today,
                                                           std::ranges::contains(query.by, Dimension::Day))};
    if (scan.book == Book::Subjects) {
        requireUsersDays(scan.periods, today);
    }
    Groups groups;
    co_await scanUsage(workspace, scan, [&](const UsageEntry& entry) {
        addRow(groups, query, scan.periods[entry.period], entry);
    });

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
