#include "core/spend/day_span.h"

#include "core/base/error.h"
#include "core/policy/calendar.h"

#include <QLocale>
#include <QRegularExpression>

namespace headgate {
namespace {

DaySpan monthsFrom(QDate day, int months) {
    const QDate first = day.addDays(1 - day.day());
    return {first, first.addMonths(months).addDays(-1)};
}

std::optional<DaySpan> namedSpan(const QString& words, QDate today) {
    const QDate monday = today.addDays(1 - today.dayOfWeek());
    const QDate newYear(today.year(), 1, 1);
    const std::map<QString, DaySpan> spans{{"today", {today, today}},
                                           {"yesterday", {today.addDays(-1), today.addDays(-1)}},
                                           {"this week", {monday, monday.addDays(6)}},
                                           {"last week", {monday.addDays(-7), monday.addDays(-1)}},
                                           {"this month", monthsFrom(today, 1)},
                                           {"last month", monthsFrom(today.addMonths(-1), 1)},
                                           {"this year", monthsFrom(newYear, 12)},
                                           {"last year", monthsFrom(newYear.addYears(-1), 12)}};
    if (const auto found = spans.find(QString(words).replace('-', ' ')); found != spans.end()) {
        return found->second;
    }
    const QRegularExpressionMatch last =
        QRegularExpression("^last[ -]([1-9]\\d{0,2})[ -](day|month)s?$").match(words);
    if (!last.hasMatch()) {
        return std::nullopt;
    }
    const int count = last.captured(1).toInt();
    return last.captured(2) == "day" ? DaySpan{today.addDays(1 - count), today}
                                     : monthsFrom(today.addMonths(1 - count), count);
}

/// Without a year, it is the last such day or month that has begun by `latest`.
std::optional<DaySpan> datedSpan(const QString& words, QDate latest) {
    const std::array<std::pair<const char*, int>, 9> formats{{{"yyyy-M-d", 0},
                                                              {"d MMMM yyyy", 0},
                                                              {"d MMM yyyy", 0},
                                                              {"MMMM d yyyy", 0},
                                                              {"MMM d yyyy", 0},
                                                              {"yyyy-M", 1},
                                                              {"MMMM yyyy", 1},
                                                              {"MMM yyyy", 1},
                                                              {"yyyy", 12}}};
    for (const int year : {0, latest.year(), latest.year() - 1}) {
        const QString whole = year == 0 ? words : words + ' ' + QString::number(year);
        for (const auto& [format, months] : formats) {
            const QDate day = QLocale::c().toDate(whole, format);
            if (day.isValid() && (year == 0 || day <= latest)) {
                return months == 0 ? DaySpan{day, day} : monthsFrom(day, months);
            }
        }
    }
    return std::nullopt;
}

} // namespace

DaySpan DaySpan::parse(const std::string& text, QDate today) {
    QStringList ends = QString::fromStdString(text).toLower().remove(',').simplified().split(
        QRegularExpression(R"( to | - | ?(\.\.|–) ?)"));
    if (ends.size() == 2 && ends.first().size() <= 2) { // As in "1 to 18 January".
        ends.first() += ' ' + ends.last().section(' ', 1);
    }
    const auto spanOf = [&](const QString& words, QDate latest) {
        const std::optional<DaySpan> span =
            namedSpan(words, today).or_else([&] { return datedSpan(words, latest); });
        if (!span || ends.size() > 2) {
            throw BadInput("'{}' is not a period; write it like 'last month', 'last 30 days', '{}' or '{}'.",
                           text, monthName(today), DaySpan{today.addDays(-6), today}.isoText());
        }
        return *span;
    };
    const QDate end = spanOf(ends.last(), today).last;
    const DaySpan span{spanOf(ends.first(), std::min(end, today)).first, end};
    if (span.first > span.last) {
        throw BadInput("The range starts on {}, after its end on {}; swap them.", dayName(span.first),
                       dayName(span.last));
    }
    return span;
}

std::string DaySpan::text(QDate today) const {
    const auto write = [](QDate day, const QString& format) {
        return QLocale::c().toString(day, format).toStdString();
    };
    const bool sameYear = first.year() == last.year();
    const bool sameMonth = sameYear && first.month() == last.month();
    if (isWholeMonths()) {
        const std::string end = write(last, "MMMM yyyy");
        return sameMonth ? end : write(first, sameYear ? "MMMM" : "MMMM yyyy") + " to " + end;
    }
    const std::string end = write(last, sameYear && last.year() == today.year() ? "d MMMM" : "d MMMM yyyy");
    const char* start = sameYear ? "d MMMM" : "d MMMM yyyy";
    return first == last ? end : write(first, sameMonth ? "d" : start) + " to " + end;
}

std::string DaySpan::isoText() const {
    return first == last ? dayName(first) : dayName(first) + " to " + dayName(last);
}

void checkSpan(const DaySpan& period, QDate today) {
    if (period.first > today || period.last > today.addYears(1)) {
        throw BadInput("{} is too far ahead; choose a period that has begun, and that ends within a year.",
                       period.text(today));
    }
}

DaySpan earlierSpan(const DaySpan& period, const std::string& against, QDate today) {
    const auto daysBack = [&](qint64 days) {
        return DaySpan{period.first.addDays(-days), period.last.addDays(-days)};
    };
    const int months =
        12 * (period.last.year() - period.first.year()) + period.last.month() - period.first.month() + 1;
    if (against == "previous") {
        return period.isWholeMonths() ? monthsFrom(period.first.addMonths(-months), months)
                                      : daysBack(period.days());
    }
    if (against == "weekdays") {
        return daysBack((period.upTo(today).days() + 6) / 7 * 7);
    }
    if (against == "year") {
        return {period.first.addYears(-1), period.last.addDays(1).addYears(-1).addDays(-1)};
    }
    return DaySpan::parse(against, today);
}

} // namespace headgate
