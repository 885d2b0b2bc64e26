#include "core/ledger/typed_time.h"

#include "core/base/error.h"

#include <QLocale>
#include <QRegularExpression>

namespace headgate {
namespace {

/// A weekday is the last one before today.
QDate typedDay(const QString& word, QDate today) {
    if (word.isEmpty() || word == "today") {
        return today;
    }
    for (QDate day = today.addDays(-1); day.daysTo(today) <= 7; day = day.addDays(-1)) {
        if (word == "yesterday" || word == QLocale::c().dayName(day.dayOfWeek()).toLower()) {
            return day;
        }
    }
    return QDate::fromString(word, Qt::ISODate);
}

/// Its start, and the instant after its end.
std::pair<Instant, Instant> typedSpan(const std::string& typed, const Calendar& calendar, Instant now) {
    static const QRegularExpression ago(R"(^([\d.]+ ?[dhms])( ago)?$)");
    static const QRegularExpression dayAndTime(
        R"(^(?:last )?(\d{4}-\d\d-\d\d|[a-z]+day)?[ t]?)"
        R"((?:(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?) ?(z|[-+]\d\d:?\d\d)?)?$)");
    const QString text = QString::fromStdString(typed).simplified().toLower();
    if (const auto match = ago.match(text); match.hasMatch()) {
        const Instant then = now - parseDuration(match.captured(1).toStdString());
        return {then, then + 1us};
    }
    const auto parts = dayAndTime.match(text);
    const QDate day = parts.hasMatch() ? typedDay(parts.captured(1), calendar.dateAt(now)) : QDate();
    if (day.isValid() && parts.captured(2).isEmpty()) {
        return {calendar.startOf(day), calendar.startOf(day.addDays(1))};
    }
    const QString clock = (parts.captured(2).indexOf(':') == 1 ? "0" : "") + parts.captured(2);
    QDateTime time = QDateTime::fromString(
        day.toString(Qt::ISODate) + 'T' + clock + parts.captured(3).toUpper(), Qt::ISODate);
    if (parts.captured(3).isEmpty()) {
        time.setTimeZone(calendar.dateTimeAt(now).timeZone());
    }
    if (!day.isValid() || !time.isValid()) {
        throw BadInput("'{}' is not a time; write it like 2027-01-05, 2027-01-05 14:30, tuesday or 2h.",
                       typed);
    }
    const Instant instant(std::chrono::milliseconds(time.toMSecsSinceEpoch()));
    return {instant, std::chrono::floor<std::chrono::seconds>(instant) + 1s};
}

} // namespace

std::pair<Instant, Instant> parseTimeRange(const std::string& from, const std::string& to,
                                           const Calendar& calendar, Instant now) {
    const Instant first = from.empty() ? Instant() : typedSpan(from, calendar, now).first;
    const Instant last = to.empty() ? Instant::max() : typedSpan(to, calendar, now).second - 1us;
    if (first > last) {
        throw BadInput("The range starts at '{}', after its end at '{}'; swap them.", from, to);
    }
    return {first, last};
}

} // namespace headgate
