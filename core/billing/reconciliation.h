#pragma once

#include "core/base/report_row.h"
#include "core/billing/provider_export.h"
#include "core/ledger/totals.h"

namespace headgate {

/// Why a provider's figure and the ledger's most likely differ.
enum class LikelyCause {
    None,
    Price,
    ListPrice, ///< The file has no money and its tokens agree, but the policy's price is not the catalogue's.
    Outside,   ///< Traffic that went round the gateway.
    PriceOrOutside,
    Unconfirmed,
    Estimated,
    Midnight,    ///< Calls that the provider counts to the next day, or the one before.
    PartOfDay,   ///< The export has only some of the day.
    NotBilled,   ///< Booked, and not in this file.
    NoModel,     ///< A charge that names no model, and is not among the fees that were booked.
    NotRecorded, ///< The ledger has no UTC day for it.
};

/// A few words, for a table's cell.
std::string causeText(LikelyCause cause);

/// One model on one UTC day.
struct ReconciledRow {
    QDate day;
    std::string model; ///< The policy's name for it, else the file's. Empty for charges that name none.
    std::optional<Billed> billed;
    Totals booked;
    bool differs = false; ///< By over 1%, and by more than the file's rounding.
    /// The causes, each with its part of billed less booked. For a file without money the part is what the
    /// tokens would cost.
    std::vector<std::pair<LikelyCause, Money>> causes;

    std::string causesText() const;
};

/// All that one cause accounts for in one model.
struct Discrepancy {
    LikelyCause cause = LikelyCause::None;
    std::string model;
    std::vector<QDate> days;
    Money amount; ///< Billed less booked.
    std::string advice;

    // The mends.
    std::optional<Price> correctedPrice;
    std::vector<std::string> callsToRelease;

    /// "gpt-4.1, 5 to 9 January".
    std::string subjectText() const;
};

struct Reconciliation {
    std::string layout;
    bool hasTokens = false;
    bool hasMoney = false;
    QDate firstDay;
    QDate lastDay;
    std::vector<ReconciledRow> rows;        ///< By day, then model.
    std::vector<Discrepancy> discrepancies; ///< The largest first.
    std::vector<std::string> relays;        ///< All that the ledger has in these days.
    std::vector<std::string> notes;         ///< On what was compared and what was left out.

    bool differs() const;

    /// What was compared, and how it came out.
    std::string summary() const;

    /// The fields of `headgatectl reconcile --json`.
    ReportRow reportRow(const ReconciledRow& row) const;
};

} // namespace headgate
