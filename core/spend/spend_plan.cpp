#include "core/spend/spend_plan.h"

#include "core/trends/usual_days.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr qint64 mostDailyBars = 93;

bool isKept(const DaySpan& span, QDate today, Book book) {
    const int daysKept = book == Book::Subjects ? topDaysKept : totalDaysKept;
    const bool startsMonth = span.first.day() == 1 && span.days() >= span.first.daysInMonth();
    const QDate firstEnd = startsMonth ? span.first.addMonths(1).addDays(-1) : span.first;
    const QDate lastStart = span.last.addDays(1).day() == 1 ? today : span.last.addDays(1 - span.last.day());
    return firstEnd.daysTo(today) <= (startsMonth ? totalDaysKept : daysKept) &&
           std::max(lastStart, span.first).daysTo(today) <= daysKept;
}

void checkQuery(const SpendQuery& query) {
    std::vector<Dimension> all = query.by;
    all.append_range(query.filters | std::views::keys);
    if (std::ranges::contains(all, Dimension::Day)) {
        throw BadInput("Spend is always shown by day as well; group it by something else.");
    }
    if (query.by.empty() || query.by.size() > 2 || (query.by.size() == 2 && query.by[0] == query.by[1])) {
        throw BadInput("Group by one dimension or by two different ones, such as team and user.");
    }
    bookFor(all);
}

/// The days of the earlier period that go with a bar.
DaySpan earlierDaysOf(const SpendReport& report, const DaySpan& bar) {
    const QDate first = report.period.first;
    const QDate earlier = report.earlierPeriod.first;
    if (report.step == SpendReport::Step::Month) {
        const int months = 12 * (earlier.year() - first.year()) + earlier.month() - first.month();
        return {bar.first.addMonths(months), bar.last.addDays(1).addMonths(months).addDays(-1)};
    }
    const qint64 back = earlier.daysTo(first);
    const qint64 weeksBack = 7 * std::lround(static_cast<double>(back) / 7);
    const QDate day = bar.first.addDays(report.period.days() < 7 || weeksBack == 0 ? -back : -weeksBack);
    return {day, day};
}

} // namespace

SpendPlan::SpendPlan(const SpendReport& report, Purpose purpose, Book book) {
    const QDate today = report.today;
    const bool isByDay = report.step != SpendReport::Step::Month;
    const bool forRows = purpose == Purpose::Rows || purpose == Purpose::Total;
    std::map<std::string, PeriodRoles> all;
    const auto mark = [&](const DaySpan& span, bool onlyDays, auto give) {
        for (const std::string& period : periodsBetween(span.first, span.last, today, onlyDays)) {
            give(all[period], daysOf(period).first);
        }
    };
    if (forRows || purpose == Purpose::Ranking) {
        mark(report.period, false, [](PeriodRoles& role, QDate) { role.isInPeriod = true; });
    }
    if ((forRows || purpose == Purpose::Causes) && report.earlier) {
        mark(report.compared, false, [](PeriodRoles& role, QDate) { role.isCompared = true; });
        mark(*report.earlier, false, [](PeriodRoles& role, QDate) { role.isEarlier = true; });
        if (isByDay && purpose != Purpose::Rows && report.compared.first.daysTo(today) <= totalDaysKept) {
            mark(report.compared, true, [&](PeriodRoles& role, QDate day) {
                role.comparedDay = static_cast<std::size_t>(report.compared.first.daysTo(day));
            });
        }
    }
    for (std::size_t bar = 0; forRows && bar < report.bars.size(); ++bar) {
        const DaySpan& days = report.bars[bar].days;
        mark(days, isByDay, [=](PeriodRoles& role, QDate) { role.bar = bar; });
        if (purpose == Purpose::Total && report.bars[bar].earlier) {
            mark(earlierDaysOf(report, days), isByDay,
                 [=](PeriodRoles& role, QDate) { role.earlierOfBars.push_back(bar); });
        }
    }
    if ((forRows || purpose == Purpose::Forecast) && !report.isOver()) {
        const std::vector<std::string> days = pastDayNames(today);
        const bool onlyWholeDays = book == Book::Subjects && purpose != Purpose::Forecast;
        for (std::size_t day = onlyWholeDays ? days.size() - userDaysKept : 0; day < days.size(); ++day) {
            all[days[day]].pastDay = day;
        }
    }
    periods.assign_range(all | std::views::keys);
    roles.assign_range(all | std::views::values);
}

bool SpendPlan::anyHas(const std::set<std::size_t>& places, bool PeriodRoles::* role) const {
    return std::ranges::any_of(places, [&](std::size_t place) { return roles[place].*role; });
}

Book filteredBook(const SpendFilters& filters) {
    return filters.contains(Dimension::User) || filters.contains(Dimension::Key) ? Book::Subjects
                                                                                 : Book::Groups;
}

SpendReport outlineReport(const SpendQuery& query, const Calendar& calendar, Instant now) {
    checkQuery(query);
    const Book book = filteredBook(query.filters);
    const QDate today = calendar.dateAt(now);
    const DaySpan period = DaySpan::parse(query.period, today);
    checkSpan(period, today);
    if (!isKept(period, today, Book::Groups)) {
        throw BadInput("The ledger keeps 13 months, so {} is gone; choose a later start.",
                       dayName(period.first));
    }
    if (!isKept(period, today, book)) {
        throw BadInput("Days by user and key are kept for {} days at most; choose whole months.",
                       topDaysKept);
    }
    SpendReport report{.query = query,
                       .at = now,
                       .today = today,
                       .period = period,
                       .compared = period.upTo(period.first == today ? today : today.addDays(-1)),
                       .earlierPeriod = earlierSpan(period, query.against, today)};
    const DaySpan earlier = report.earlierPeriod.upTo(
        report.isOver() ? today : report.earlierPeriod.first.addDays(report.compared.days() - 1));
    checkSpan(report.earlierPeriod, today);
    if (isKept(earlier, today, book)) {
        report.earlier = earlier;
    }

    const bool isByDay = period.days() <= mostDailyBars && isKept({period.first, period.first}, today, book);
    report.step = isByDay ? SpendReport::Step::Day : SpendReport::Step::Month;
    for (QDate day = period.first; day <= period.last;) {
        const DaySpan days =
            DaySpan{day, isByDay ? day : day.addDays(day.daysInMonth() - day.day())}.upTo(period.last);
        day = days.last.addDays(1);
        const DaySpan before = earlierDaysOf(report, days);
        const bool hasEarlier = before.last < today && isKept(before, today, book);
        report.bars.emplace_back(days, calendar.startOf(days.first), calendar.startOf(day),
                                 hasEarlier ? std::optional(Money()) : std::nullopt);
    }
    return report;
}

} // namespace headgate
