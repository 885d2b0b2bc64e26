#pragma once

#include "core/base/money.h"

#include <QDate>

// How reconciliations and statements write money and days.
namespace headgate {

constexpr std::int64_t nanosPerCent = Money::nanosPerDollar / 100;

/// To the nearest cent; a half goes away from zero.
Money toCents(Money amount);

/// "$1,200.50", "-$0.07".
std::string centsText(Money amount);

/// "5 January 2027", "1 to 31 January 2027", "28 December 2026 to 3 January 2027".
std::string daysText(QDate first, QDate last);

} // namespace headgate
