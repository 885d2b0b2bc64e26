#pragma once

#include "core/billing/reconciliation.h"

#include <set>

namespace headgate {

/// One model's days in a reconciliation, and what else is known that could explain them.
struct ModelDays {
    const ProviderExport& file;
    const std::set<QDate>& unrecorded; ///< Days that the ledger does not have by UTC.
    QDate today;                       ///< In UTC.
    bool areFees = false; ///< The rows are the charges without a model, in a file that names models.
    std::vector<ReconciledRow> rows;  ///< By day.
    const Price* price = nullptr;     ///< The policy's, if just one of its models has these calls.
    const Price* listPrice = nullptr; ///< The catalogue's.
};

/// Marks the rows that differ, and gives each its causes. Returns a discrepancy for each cause, with its
/// advice and any corrected price.
std::vector<Discrepancy> diagnose(ModelDays& model);

} // namespace headgate
