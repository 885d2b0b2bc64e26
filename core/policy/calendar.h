#pragma once

#include "core/policy/limit.h"

#include <QDate>
#include <QTimeZone>

namespace headgate {

/// Days, weeks and months in a policy's time zone.
class Calendar {
public:
    /// Throws BadInput for a name that is not in the IANA database.
    explicit Calendar(const std::string& zoneName);

    static bool knows(const std::string& zoneName);

    QDate dateAt(Instant instant) const;
    Instant startOf(QDate date) const;
    WallTime wallTimeAt(Instant instant) const;
    QDateTime dateTimeAt(Instant instant) const;

private:
    QTimeZone zone_;
};

/// Reads "08:00", up to "24:00". Throws BadInput.
std::chrono::minutes parseClockTime(const std::string& text);
std::string clockText(std::chrono::minutes time);

/// The ledger's names for periods: "2027-01-31" and "2027-01". They sort in order of time.
std::string dayName(QDate date);
std::string monthName(QDate date);

} // namespace headgate
