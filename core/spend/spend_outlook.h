#pragma once

#include "core/spend/hours.h"
#include "core/spend/spend_tree.h"
#include "core/trends/outlook.h"
#include "core/trends/sample_cache.h"

namespace headgate {

/// Makes a report's rows from a tree, with all that the ledger does not tell: hours, forecasts and budgets.
class SpendOutlook {
public:
    /// Reads the present, for a period that is not over, and the hours of a single day.
    Task<> read(Workspace& workspace, RulesPtr rules, const SpendReport& outline);

    /// `report` has the outline's bars, and gets its total.
    Task<> fillIn(Workspace& workspace, SpendReport& report, const SpendNode& root);

private:
    /// The subject whose calls are exactly those that pass these filters.
    static std::optional<Subject> subjectOf(const SpendFilters& filters);

    void splitIntoHours(SpendReport& report, const SpendNode& root) const;
    Task<> readBudgets(Workspace& workspace, const SpendReport& report, const SpendNode& root);
    SpendRow rowOf(const SpendReport& report, const SpendNode& node, const SpendFilters& filters,
                   std::size_t depth, bool isStacked) const;
    std::optional<SpendForecast> forecastOf(const SpendReport& report, const SpendNode& node,
                                            const SpendFilters& filters, bool isStacked) const;
    std::optional<BucketStatus> budgetOf(const SpendReport& report, const Subject& subject) const;

    RulesPtr rules_;
    std::optional<HoursOfDay> hours_;
    std::optional<HoursOfDay> earlierHours_;

    Survey survey_;
    SampleCache sampleCache_{resolutions[1]};
    std::vector<const Sample*> samples_;
    std::vector<CallRecord> noCalls_;
    UsualDays usualDays_;
    std::optional<Outlook> outlook_;
    std::map<Subject, std::vector<BucketReading>> buckets_;
    std::map<std::string, std::string> keyLabels_;
};

} // namespace headgate
