#pragma once

#include "core/doctor/doctor.h"
#include "core/ledger/journal.h"

#include <QDate>

namespace headgate {

/// Whether the policy's prices are the catalogue's, and whether the catalogue is still to be trusted.
std::vector<Finding> comparePrices(const Policy& policy, QDate today);

/// Names the models whose relay said that these calls cost something else than was booked.
std::vector<Finding> compareStatedCosts(const Policy& policy, const std::vector<CallRecord>& calls);

} // namespace headgate
