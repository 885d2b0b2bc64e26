#pragma once

#include "core/ledger/ledger.h"
#include "core/ledger/usage_query.h"

// The walk through the ledger that every report is made from.
namespace headgate {

/// How long the ledger keeps the days of each day's top spenders.
constexpr int topDaysKept = userDaysKept + static_cast<int>(topDaysKeptLonger / 24h);

/// What stands for a name that format 1 did not keep.
constexpr std::string_view notRecorded = "(not recorded)";

struct UsageScan {
    Book book = Book::Totals;
    std::vector<std::string> periods; ///< Days and months, which may overlap.
    /// The keys of the only subjects to read. Without them it is all users.
    std::optional<std::vector<std::string>> accounts;
    /// Also the rows that add up the calls of many: a team's, a plan's, and a service's for its users.
    bool withSharedRows = false;
};

struct UsageEntry {
    std::size_t period;   ///< Its place among the scan's.
    const Subject& owner; ///< In the book of subjects; otherwise everyone.
    const LedgerRow& row;

    /// A user's is its qualified name. A day has none here.
    std::string nameBy(Dimension dimension) const;
};

/// The coarsest that tells the dimensions apart. Throws BadInput if none does.
Book bookFor(const std::vector<Dimension>& dimensions);

/// The fewest days and months that make up a range, as far as today.
std::vector<std::string> periodsBetween(QDate from, QDate to, QDate today, bool onlyDays = false);

/// Visits each row of each period, and then the holds that have lapsed and are yet to be booked. Returns the
/// places of the days of which the ledger has kept only some users, or none.
Task<std::set<std::size_t>> scanUsage(Workspace& workspace, UsageScan scan,
                                      std::function<void(const UsageEntry&)> visit);

} // namespace headgate
