#pragma once

#include "core/policy/limit.h"

#include <QDate>
#include <QTimeZone>

namespace headgate {

/// A new time zone starts when the current day ends, so that no budget is refilled by the change.
struct ZoneChange {
    std::string formerZone;
    Instant at;           ///< The end of the last day in the former zone.
    Instant lastDayBegan; ///< Not that zone's midnight, if the day itself followed a change.
};

/// Days, weeks and months in a policy's time zone.
class Calendar {
public:
    /// Throws BadInput for a name that is not in the IANA database.
    explicit Calendar(const std::string& zoneName, const std::optional<ZoneChange>& change = {});

    static bool knows(const std::string& zoneName);

    QDate dateAt(Instant instant) const;
    Instant startOf(QDate date) const;
    WallTime wallTimeAt(Instant instant) const;
    QDateTime dateTimeAt(Instant instant) const;

private:
    /// The first day in the new zone is longer or shorter than others, so that no date is repeated or
    /// skipped.
    struct Handover {
        QTimeZone formerZone;
        Instant lastDayBegan;
        Instant at;
        QDate firstDate;
    };

    QTimeZone zone_;
    std::optional<Handover> handover_;
};

/// Reads "08:00", up to "24:00". Throws BadInput.
std::chrono::minutes parseClockTime(const std::string& text);
std::string clockText(std::chrono::minutes time);

/// The ledger's names for periods: "2027-01-31" and "2027-01". They sort in order of time.
std::string dayName(QDate date);
std::string monthName(QDate date);

} // namespace headgate
