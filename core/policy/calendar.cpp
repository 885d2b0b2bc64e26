#include "core/policy/calendar.h"

#include <re2/re2.h>

namespace headgate {
namespace {

QTimeZone zoneNamed(const std::string& name) {
    if (!Calendar::knows(name)) {
        throw BadInput("'{}' is not a time zone; write UTC, or an IANA name such as Europe/Berlin.", name);
    }
    return QTimeZone(QByteArray::fromStdString(name));
}

QDateTime inZone(Instant instant, const QTimeZone& zone) {
    return QDateTime::fromMSecsSinceEpoch(instant.time_since_epoch() / 1ms, zone);
}

Instant midnightOf(QDate date, const QTimeZone& zone) {
    return Instant(std::chrono::milliseconds(date.startOfDay(zone).toMSecsSinceEpoch()));
}

} // namespace

// Qt reads any bare word, such as "Berlin" or "PST", as a POSIX rule that is zero hours from UTC.
bool Calendar::knows(const std::string& zoneName) {
    static const RE2 shape(R"(UTC|[A-Za-z]+(/[\w+-]+)+)");
    return RE2::FullMatch(zoneName, shape) && QTimeZone(QByteArray::fromStdString(zoneName)).isValid();
}

Calendar::Calendar(const std::string& zoneName, const std::optional<ZoneChange>& change)
    : zone_(zoneNamed(zoneName)) {
    if (change) {
        const QTimeZone former = zoneNamed(change->formerZone);
        handover_ = {former, change->lastDayBegan, change->at, inZone(change->at, former).date()};
    }
}

QDateTime Calendar::dateTimeAt(Instant instant) const {
    return inZone(instant, handover_ && instant < handover_->at ? handover_->formerZone : zone_);
}

QDate Calendar::dateAt(Instant instant) const {
    const QDate date = dateTimeAt(instant).date();
    if (!handover_) {
        return date;
    }
    const QDate first = handover_->firstDate;
    if (instant < handover_->at) {
        return instant < handover_->lastDayBegan ? std::min(date, first.addDays(-2)) : first.addDays(-1);
    }
    return date <= first || (date == first.addDays(1) && instant < startOf(date)) ? first : date;
}

Instant Calendar::startOf(QDate date) const {
    if (!handover_) {
        return midnightOf(date, zone_);
    }
    const qint64 daysOn = handover_->firstDate.daysTo(date);
    if (daysOn > 0) {
        return std::max(midnightOf(date, zone_), handover_->at + 1h); // Zones can be over a day apart.
    }
    if (daysOn < -1) {
        return midnightOf(date, handover_->formerZone);
    }
    return daysOn == 0 ? handover_->at : handover_->lastDayBegan;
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
