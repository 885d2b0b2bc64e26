#pragma once

#include "core/store/rules.h"

#include <cmath>
#include <unordered_map>

namespace headgate {

struct LimitRow;

/// The scripts' numbers are whole.
inline std::int64_t toMillionths(double factor) {
    return std::llround(factor * 1e6);
}

inline double fromMillionths(std::int64_t millionths) {
    return static_cast<double>(millionths) / 1e6;
}

/// One minute of a policy's calendar.
struct Minute {
    Instant from;
    QDate day;
    WallTime wallTime;
    std::int64_t policyStamp = 0;
    std::string frame; ///< The Frame that scripts are given.
};

/// The lists of limits that one script run refers to, each sent once. The limits must outlive it.
class LimitLists {
public:
    LimitLists(const Rules& rules, const Minute& minute)
        : rules_(rules), from_(minute.from), day_(minute.day), time_(minute.wallTime),
          modelBasis_(rules.policyStamp) {}

    /// Redis takes the run only within this minute, which is of this day.
    Instant minuteEnds() const { return from_ + 1min; }
    QDate day() const { return day_; }

    /// For the limits of a policy that is not in force, whose records for single models nobody has kept.
    void distrustModelRecords() { modelBasis_ = std::numeric_limits<std::int64_t>::max() / 2; }

    /// The number by which the script knows the scope's list.
    std::int64_t add(const Scope& scope);

    /// The same for those of its limits that count in its record for this model or, with no name, in its own.
    /// These are for a sum, and go as RecordLimits. Returns 0 if there are none.
    std::int64_t addForRecord(const Scope& scope, std::string_view model);

    /// As Envelope::lists.
    std::vector<std::string> take();

private:
    LimitRow rowOf(const Scope& scope, const Limit& limit) const;
    std::int64_t numberOf(std::string list);

    const Rules& rules_;
    Instant from_;
    QDate day_;
    WallTime time_;
    std::int64_t modelBasis_;
    std::unordered_map<const Limit*, std::string> limitRows_;
    std::unordered_map<const Limit*, std::string> recordLimits_;
    std::unordered_map<std::string, std::int64_t> numbers_;
};

} // namespace headgate
