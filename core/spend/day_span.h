#pragma once

#include <QDate>

#include <string>

namespace headgate {

/// Whole days in the policy's time zone. Both ends are included.
struct DaySpan {
    QDate first;
    QDate last;

    /// Reads "today", "yesterday", "this week", "last month", "this year", "last 30 days", a year, a month, a
    /// day, or two of those with "to" between. Throws BadInput.
    static DaySpan parse(const std::string& text, QDate today);

    qint64 days() const { return first.daysTo(last) + 1; }
    bool contains(QDate day) const { return day >= first && day <= last; }
    bool isWholeMonths() const { return first.day() == 1 && last.addDays(1).day() == 1; }
    DaySpan upTo(QDate day) const { return {first, std::min(last, day)}; }

    /// "1 to 18 January", "December 2026". The year is left out if it is today's, except for whole months.
    std::string text(QDate today) const;

    /// As parse reads it: "2027-01-01 to 2027-01-18".
    std::string isoText() const;

    bool operator==(const DaySpan&) const = default;
};

/// Throws BadInput for a period that has not begun, or that ends more than a year ahead.
void checkSpan(const DaySpan& period, QDate today);

/// The period that `against` names for `period`: "previous", "weekdays" for the same weekdays before, "year"
/// for a year before, or what DaySpan::parse reads. Throws BadInput.
DaySpan earlierSpan(const DaySpan& period, const std::string& against, QDate today);

} // namespace headgate
