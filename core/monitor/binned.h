#pragma once

#include "core/monitor/journal_cache.h"
#include "core/trends/charts.h"

// Charts of what the samples do not tell apart: from the journal's calls, or from the ledger's periods.
namespace headgate {

/// What was used in one stretch of time.
struct UsageBin {
    Instant from;
    Instant to;
    Totals all;
    std::map<std::string, Totals> byName; ///< Of models, users or teams. Some may be left out.
};

/// How far back a point of a rate looks.
constexpr Duration rateWindow = 1min;

/// The part of the charts' range, and of `lead` before it, that the journal covers, in even bins.
std::vector<UsageBin> binCalls(const JournalCache& journal, const Charts& charts, Duration lead);

/// Sets the lines of the rates and of cost per call: the eight names that count for most, and "other".
void addBinnedRates(Charts& charts, const std::vector<UsageBin>& bins);

/// Sets the lines of spend, which add up from the start of the first bin.
void addBinnedSpend(Charts& charts, const std::vector<UsageBin>& bins);

/// Sets the lines of refusals by limit and of latency, and the latency of each model.
void addJournalLines(Charts& charts, const JournalCache& journal);

} // namespace headgate
