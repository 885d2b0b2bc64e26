#pragma once

#include "core/ledger/journal.h"
#include "core/trends/headline.h"
#include "core/trends/series.h"

namespace headgate {

/// What the last minutes say about now and about the hours ahead.
class Outlook {
public:
    /// How far back the pace is measured.
    static constexpr Duration paceWindow = 10min;

    /// `calls` are the journal's last, the newest first.
    Outlook(Samples samples, const std::vector<CallRecord>& calls) : samples_(samples), calls_(calls) {}

    Headline headline(const Inspection& inspection) const;
    BucketStatus statusOf(const BucketReading& bucket) const;

    /// Where today's spend is heading, once there is a pace to go by.
    std::optional<ChartPoint> forecast(const Headline& headline, Instant dayEnd) const;

private:
    /// In the unit's counts per second.
    std::optional<double> pace(const Subject& subject, Unit unit) const;
    Instant now() const { return samples_.back()->at; }

    Samples samples_;
    const std::vector<CallRecord>& calls_;
};

} // namespace headgate
