#include "core/policy/calendar.h"

#include <re2/re2.h>

namespace headgate {

// Qt reads any bare word, such as "Berlin" or "PST", as a POSIX rule that is zero hours from UTC.
bool Calendar::knows(const std::string& zoneName) {
    static const RE2 shape(R"(UTC|[A-Za-z]+(/[\w+-]+)+)");
    return RE2::FullMatch(zoneName, shape) && QTimeZone(QByteArray::fromStdString(zoneName)).isValid();
}

Calendar::Calendar(const std::string& zoneName) {
    if (!knows(zoneName)) {
        throw BadInput("'{}' is not a time zone; write UTC, or an IANA name such as Europe/Berlin.",
                       zoneName);
    }
    zone_ = QTimeZone(QByteArray::fromStdString(zoneName));
}

QDateTime Calendar::dateTimeAt(Instant instant) const {
    return QDateTime::fromMSecsSinceEpoch(instant.time_since_epoch() / 1ms, zone_);
}

QDate Calendar::dateAt(Instant instant) const {
    return dateTimeAt(instant).date();
}

Instant Calendar::startOf(QDate date) const {
    return Instant(std::chrono::milliseconds(date.startOfDay(zone_).toMSecsSinceEpoch()));
}

WallTime Calendar::wallTimeAt(Instant instant) const {
    const QDateTime local = dateTimeAt(instant);
    return {static_cast<std::size_t>(local.date().dayOfWeek() - 1),
            std::chrono::hours(local.time().hour()) + std::chrono::minutes(local.time().minute())};
}

std::chrono::minutes parseClockTime(const std::string& text) {
    static const RE2 shape(R"((\d\d?):([0-5]\d))");
    int hours = 0;
    int minutes = 0;
    if (!RE2::FullMatch(text, shape, &hours, &minutes) || hours * 60 + minutes > 24 * 60) {
        throw BadInput("'{}' is not a time of day; write it like 08:00 or 19:30.", text);
    }
    return std::chrono::hours(hours) + std::chrono::minutes(minutes);
}

std::string clockText(std::chrono::minutes time) {
    return fmt::format("{:02}:{:02}", time / 1h, (time % 1h).count());
}

std::string dayName(QDate date) {
    return fmt::format("{}-{:02}", monthName(date), date.day());
}

std::string monthName(QDate date) {
    return fmt::format("{:04}-{:02}", date.year(), date.month());
}

} // namespace headgate
