#include "core/migration/old_ledger.h"

#include "core/migration/old_fields.h"

#include <ranges>

namespace headgate {
namespace {

/// Millions of dollars, and then nano-dollars.
Money oldSum(OldFields& row) {
    const auto millions = row.next<std::int32_t>();
    return Money::fromDollars(millions * std::int64_t{1'000'000}) + row.next<Money>();
}

} // namespace

std::optional<std::vector<LedgerRow>> oldLedgerRows(std::string_view record) {
    OldFields all(record);
    if (!all.atEnd() && !all.nextIsArray()) {
        return std::nullopt;
    }
    std::vector<LedgerRow> rows;
    while (!all.atEnd()) {
        OldFields fields = all.array();
        LedgerRow& row = rows.emplace_back();
        Totals& totals = row.totals;
        fields >> row.model >> row.plan >> row.team >> totals.requests >> totals.refused >> totals.failed >>
            totals.input >> totals.output >> totals.cached;
        totals.spent = oldSum(fields);
        totals.estimated = oldSum(fields);
        totals.unconfirmed = oldSum(fields);
    }
    return rows;
}

void GroupSums::add(const std::vector<LedgerRow>& rows) {
    for (const LedgerRow& row : rows) {
        if (row.plan) {
            auto& sums = accounts_[groupAccountName(row.team.value_or(""), "")];
            if (const auto [entry, isNew] = sums.try_emplace({*row.plan, row.model}, row); !isNew) {
                entry->second.totals.add(row.totals);
            }
        }
    }
}

std::vector<std::string> GroupSums::accountNames() const {
    return accounts_ | std::views::keys | std::ranges::to<std::vector>();
}

void GroupSums::addTo(const std::string& accountName, std::vector<LedgerRow>& rows) const {
    auto sums = accounts_.at(accountName);
    for (LedgerRow& row : rows) {
        if (const auto sum = sums.extract({row.plan.value_or(""), row.model})) {
            row.totals.add(sum.mapped().totals);
        }
    }
    rows.append_range(sums | std::views::values | std::views::as_rvalue);
}

} // namespace headgate
