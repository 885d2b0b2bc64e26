#include "core/ledger/ledger.h"

namespace headgate {
namespace {

Money unpackSum(Unpacker& row) {
    const auto millions = row.next<std::int64_t>();
    return Money::fromDollars(millions * 1'000'000) + row.next<Money>();
}

} // namespace

std::vector<LedgerRow> unpackLedgerRows(Unpacker rows) {
    std::vector<LedgerRow> all;
    while (!rows.atEnd()) {
        Unpacker fields = rows.array();
        LedgerRow& row = all.emplace_back();
        Totals& totals = row.totals;
        fields >> row.model >> row.plan >> row.team >> totals.requests >> totals.refused >> totals.failed >>
            totals.input >> totals.output >> totals.cached;
        totals.spent = unpackSum(fields);
        totals.estimated = unpackSum(fields);
        totals.unconfirmed = unpackSum(fields);
    }
    return all;
}

Task<std::vector<LedgerRow>> readLedger(Workspace& workspace, std::string period, Subject subject) {
    Command command = subject == Subject()
                          ? Command("HGET", workspace.key("totals"), period)
                          : Command("HGET", workspace.key("ledger:" + period), subject.key());
    const Reply record = co_await workspace.redis().call(std::move(command));
    co_return record.isNil() ? std::vector<LedgerRow>() : unpackLedgerRows(Unpacker(record.text));
}

} // namespace headgate
