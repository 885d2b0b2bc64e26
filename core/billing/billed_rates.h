#pragma once

#include "core/billing/reconciliation.h"

#include <span>

// Which rates a provider charged, judged from days of billed money and booked tokens. All this is estimation,
// in dollars as doubles; no figure of the ledger or the file passes through it.
namespace headgate {

/// Whether two figures are within 1% of each other, or within `slack`.
bool agree(double one, double other, double slack = 0);

/// What tokens cost at standard rates.
double dollarsFor(const Usage& tokens, const Rates& rates);

/// What the row's booked calls would have cost at these rates.
double dollarsAt(const ReconciledRow& row, const Rates& rates);

/// Whether the rates turn the row's booked tokens into its billed money. `rounding` is that of one row of the
/// file.
bool explains(const Rates& rates, const ReconciledRow& row, Money rounding);

/// The roundest rates at which the rows' booked tokens cost what was billed for each kind of token. A rate of
/// `former` stays if it fits. Nothing, if the file does not tell kinds apart.
std::optional<Rates> impliedRates(std::span<const ReconciledRow* const> rows, const Rates& former,
                                  Money rounding);

Usage usageOf(const Totals& totals);

} // namespace headgate
