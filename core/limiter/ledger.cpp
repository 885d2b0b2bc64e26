#include "core/limiter/ledger.h"

namespace headgate {
namespace {

Money unpackSum(Unpacker& row) {
    const auto millions = row.next<std::int64_t>();
    return Money::fromDollars(millions * 1'000'000) + row.next<Money>();
}

} // namespace

Totals& Totals::add(const Totals& other, std::int64_t sign) {
    for (const auto count : {&Totals::requests, &Totals::refused, &Totals::failed, &Totals::input,
                             &Totals::output, &Totals::cached}) {
        this->*count += sign * other.*count;
    }
    for (const auto sum : {&Totals::spent, &Totals::estimated, &Totals::unconfirmed}) {
        this->*sum += Money::fromNanos(sign * (other.*sum).nanos());
    }
    return *this;
}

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

Totals totalOf(const Subject& subject, const std::vector<LedgerRow>& rows) {
    Totals sum;
    for (const LedgerRow& row : rows) {
        if (row.plan || subject.kind != Subject::Kind::User) {
            sum.add(row.totals);
        }
    }
    return sum;
}

Task<std::vector<LedgerRow>> readLedger(Workspace& workspace, std::string period, Subject subject) {
    Command command = subject == Subject()
                          ? Command("HGET", workspace.key("totals"), period)
                          : Command("HGET", workspace.key("ledger:" + period), subject.key());
    const Reply record = co_await workspace.redis().call(std::move(command));
    co_return record.isNil() ? std::vector<LedgerRow>() : unpackLedgerRows(Unpacker(record.text));
}

} // namespace headgate
