#pragma once

#include "core/ledger/journal.h"
#include "core/trends/headline.h"
#include "core/trends/series.h"
#include "core/trends/usual_days.h"

namespace headgate {

/// What the last minutes say about now and, with the last weeks, about what is ahead.
class Outlook {
public:
    /// How far back the pace is measured.
    static constexpr Duration paceWindow = 10min;

    /// `calls` are the journal's last, the newest first.
    Outlook(Samples samples, const std::vector<CallRecord>& calls, const Rules& rules,
            const UsualDays& usual);

    Headline headline(const Inspection& inspection) const;
    BucketStatus statusOf(const BucketReading& bucket) const;

    /// Where today's spend is heading, once there is a pace to go by.
    std::optional<ChartPoint> forecast(const Headline& headline, Instant dayEnd) const;

    /// `days` are the subject's, if it has enough of them.
    Forecast forecastFor(const Subject& subject, Unit unit, std::optional<DayModel> days) const;

    /// For calls that the samples do not tell apart.
    Forecast forecastFrom(std::optional<DayModel> days) const { return {now(), dayEnd_, std::nullopt, days}; }

private:
    /// In the unit's counts per second.
    std::optional<double> pace(const Subject& subject, Unit unit) const;
    Instant now() const { return samples_.back()->at; }

    Samples samples_;
    const std::vector<CallRecord>& calls_;
    const Rules& rules_;
    const UsualDays& usual_;
    Instant dayEnd_;
};

} // namespace headgate
