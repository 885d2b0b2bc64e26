#pragma once

#include "core/monitor/chart_query.h"
#include "core/monitor/period_cache.h"
#include "core/trends/outlook.h"
#include "core/trends/sample_cache.h"

namespace headgate {

/// Draws each chart from the finest record that covers its range: the samples, the journal or the ledger.
class ChartReader {
public:
    explicit ChartReader(Workspace& workspace)
        : workspace_(workspace), caches_(resolutions.begin(), resolutions.end()) {}

    /// The samples of the last minutes, ending with the live one. `query` may need more of them.
    Task<std::vector<const Sample*>> recentSamples(const Survey& live, std::optional<ChartQuery> query);

    /// Whether read() would draw on the journal, and from when.
    static std::optional<Instant> needsJournalFrom(const ChartQuery& query, const Survey& live);

    Task<> read(Charts& charts, const ChartQuery& query, const Survey& live, const Outlook& outlook,
                const Headline& headline, const JournalCache& journal);

private:
    Task<> readSampled(Charts& charts, const ChartQuery& query, const Survey& live);
    Task<> readMarks(const Rules& rules);
    void addFocusedFill(Charts& charts, const Subject& subject, const Survey& live);

    Workspace& workspace_;
    std::vector<SampleCache> caches_; ///< One for each resolution.
    PeriodCache periods_;
    std::vector<ChartMark> marks_;
    std::int64_t marksStamp_ = 0;
    /// The fill of a subject that is used too little to be in the samples, since it was selected.
    ChartLine focusedFill_;
};

} // namespace headgate
