#pragma once

#include "core/ledger/totals.h"
#include "core/store/subject_record.h"

namespace headgate {

/// What the ledger has of one subject. The week and the month include the day.
struct CurrentTotals {
    QDate day;
    Totals today;
    Totals week;
    Totals month;
    QDate farthestDay; ///< Set if the ledger has a later day, because the clock has stepped back.
};

/// Whether a value of `subjects` has yet to be converted.
bool isOldSubject(std::string_view record);

/// The names and the bytes of the records that take its place: its own, and one for each model on which it
/// has a bucket or a call in flight. Throws DamagedRecord.
std::vector<std::pair<std::string, std::string>>
convertSubject(const std::string& subjectKey, std::string_view record, const CurrentTotals& totals);

/// The same record, still of format 1, without what calls in flight hold and the tickets of those that wait.
std::string oldSubjectAtRest(std::string_view record);

} // namespace headgate
