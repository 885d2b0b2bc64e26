#include "core/ledger/totals.h"

namespace headgate {

Totals& Totals::add(const Totals& other, std::int64_t sign) {
    for (const auto count : {&Totals::requests, &Totals::refused, &Totals::failed, &Totals::input,
                             &Totals::output, &Totals::cached, &Totals::cacheWrite, &Totals::reasoning}) {
        this->*count += sign * other.*count;
    }
    for (const auto sum : {&Totals::spent, &Totals::estimated, &Totals::unconfirmed, &Totals::fees}) {
        this->*sum += Money::fromNanos(sign * (other.*sum).nanos());
    }
    return *this;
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

Totals totalOfModel(const std::vector<LedgerRow>& everyone, const std::string& model) {
    Totals sum;
    for (const LedgerRow& row : everyone) {
        if (row.model == model) {
            sum.add(row.totals);
        }
    }
    return sum;
}

} // namespace headgate
