#include "core/policy/price.h"

#include <algorithm>

namespace headgate {
namespace {

__extension__ using Wide = __int128;
constexpr Wide tokensPerRate = 1'000'000;

Wide times(TokenCount tokens, Money rate) {
    return static_cast<Wide>(tokens) * rate.nanos();
}

Money dearestInput(const Rates& rates) {
    return std::max({rates.input, rates.cachedInput.value_or(Money()), rates.cacheWrite.value_or(Money())});
}

} // namespace

Money Price::cost(const Usage& usage) const {
    const Rates& due = above && usage.input > above->inputTokens ? above->rates : rates;
    const Wide total = times(usage.input - usage.cached - usage.cacheWrite, due.input) +
                       times(usage.cached, due.cachedInput.value_or(due.input)) +
                       times(usage.cacheWrite, due.cacheWrite.value_or(due.input)) +
                       times(usage.output, due.output);
    return Money::fromNanos(static_cast<std::int64_t>((total + tokensPerRate - 1) / tokensPerRate));
}

Price Price::dearestUpTo(TokenCount input) const {
    const Rates& longest = above && input > above->inputTokens ? above->rates : rates;
    return {.rates = {.input = std::max(dearestInput(rates), dearestInput(longest)),
                      .output = std::max(rates.output, longest.output)}};
}

} // namespace headgate
