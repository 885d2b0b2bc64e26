#include "core/base/money.h"

#include "core/base/decimal.h"

namespace headgate {

Money Money::parse(std::string_view text) {
    return Money(parseDecimal(text.starts_with('$') ? text.substr(1) : text, places));
}

std::string Money::decimal() const {
    return decimalText(nanos_, places);
}

std::string Money::text() const {
    return "$" + groupThousands(decimalText(nanos_, places, nanos_ % nanosPerDollar == 0 ? 0 : 2));
}

} // namespace headgate
