#pragma once

#include "core/ledger/totals.h"
#include "core/store/protocol.h"
#include "core/store/workspace.h"

// A record counts its own day, week and month. One that has not counted all along is opened from the ledger:
// that of a new limit on a key or on one model, and any after a restore or a loss.
namespace headgate {

/// The periods that a record counts on this day: the day, its month, and the week's earlier days.
std::vector<std::string> periodsCountedOn(QDate today);

/// From the totals of those periods, in their order.
PeriodTotals periodTotalsOf(QDate today, std::span<const Totals> totals);

/// What the ledger has of these records' periods and the records lack.
Task<std::vector<Opening>> openingsFor(Workspace& workspace, std::vector<std::string> records);

/// As Workspace::runWithLimits, for a script that may answer Unopened.
Task<ScriptReply> runOpening(Workspace& workspace, const Script& script,
                             const Workspace::MakeOrder& makeOrder);

/// So many times a call or a script is sent again with openings.
constexpr int mostOpeningRounds = 8;

} // namespace headgate
