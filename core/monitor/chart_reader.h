#pragma once

#include "core/monitor/outlook.h"
#include "core/monitor/period_cache.h"
#include "core/monitor/sample_cache.h"

namespace headgate {

/// Draws each chart from the finest record that covers its range: the samples, the journal or the ledger.
class ChartReader {
public:
    explicit ChartReader(Workspace& workspace)
        : workspace_(workspace), caches_(resolutions.begin(), resolutions.end()) {}

    /// The samples of the last minutes, ending with the live one.
    Task<std::vector<const Sample*>> recentSamples(const Survey& live, const View& view);

    /// Whether read() would draw on the journal, and from when.
    static std::optional<Instant> needsJournalFrom(const View& view, const Survey& live);

    Task<> read(Snapshot& snapshot, const View& view, const Survey& live, const Outlook& outlook,
                const JournalCache& journal);

private:
    Task<> readSampled(Charts& charts, const View& view, const Survey& live);
    Task<> readMarks(const Rules& rules);
    void addFocusedFill(Charts& charts, const Subject& subject, const Survey& live);

    Workspace& workspace_;
    std::vector<SampleCache> caches_; ///< One for each resolution.
    PeriodCache periods_;
    std::vector<PolicyMark> marks_;
    std::int64_t marksStamp_ = 0;
    ChartLine
        focusedFill_; ///< Of a user who is too light to be in the samples, since it was first looked at.
};

} // namespace headgate
