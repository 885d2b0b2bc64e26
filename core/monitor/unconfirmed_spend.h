#pragma once

#include "core/limiter/usage.h"

namespace headgate {

/// Everyone's unconfirmed spend that can still be released. The sum comes from the ledger, because the calls
/// themselves may be too many to read every second.
class UnconfirmedSpend {
public:
    Task<Money> read(Workspace& workspace, QDate today);

private:
    QDate today_;
    Money inWholeMonths_;
    Money tooOld_; ///< The part of that whose calls are no longer kept.
};

} // namespace headgate
