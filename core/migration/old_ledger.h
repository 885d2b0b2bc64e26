#pragma once

#include "core/ledger/accounts.h"

namespace headgate {

/// The rows of a value of `totals` or of a ledger; nothing if it is of format 2 already. Throws
/// DamagedRecord.
std::optional<std::vector<LedgerRow>> oldLedgerRows(std::string_view record);

/// Users' own rows, summed for the accounts of the Groups book. Format 1 knew no tags, relays or services.
class GroupSums {
public:
    /// Rows that add up the calls of many are left out.
    void add(const std::vector<LedgerRow>& rows);

    std::vector<std::string> accountNames() const;

    /// Adds that account's sums to what it has.
    void addTo(const std::string& accountName, std::vector<LedgerRow>& rows) const;

private:
    using PlanAndModel = std::pair<std::string, std::string>;

    std::map<std::string, std::map<PlanAndModel, LedgerRow>> accounts_;
};

} // namespace headgate
