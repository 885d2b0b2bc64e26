#pragma once

#include "core/ledger/sample.h"
#include "core/store/workspace.h"

namespace headgate {

/// A day's spend by the hour, as the history's samples tell it.
class HoursOfDay {
public:
    /// Nothing, if the samples do not cover the day.
    static Task<std::optional<HoursOfDay>> read(Workspace& workspace, RulesPtr rules, QDate day);

    /// The start of each hour, and the end of the last.
    const std::vector<Instant>& edges() const { return edges_; }

    /// They add up to `total`, which is the ledger's. Empty, if the samples lost sight of the subject.
    std::vector<Money> spentBy(const Subject& subject, Money total) const;

private:
    std::vector<Instant> edges_;
    std::vector<Sample> samples_;
};

} // namespace headgate
