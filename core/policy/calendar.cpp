#include "core/policy/calendar.h"

namespace headgate {

Calendar::Calendar(const std::string& zoneName) : zone_(QByteArray::fromStdString(zoneName)) {
    if (zoneName.empty() || !zone_.isValid()) {
        throw BadInput("'{}' is not a time zone; use an IANA name such as UTC or Europe/Berlin.", zoneName);
    }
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

std::string dayName(QDate date) {
    return fmt::format("{}-{:02}", monthName(date), date.day());
}

std::string monthName(QDate date) {
    return fmt::format("{:04}-{:02}", date.year(), date.month());
}

} // namespace headgate
