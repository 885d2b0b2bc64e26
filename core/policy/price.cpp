#include "core/policy/price.h"

#include "core/policy/decimal.h"

#include <fmt/core.h>

#include <algorithm>

namespace headgate {
namespace {

__extension__ using Wide = __int128;
constexpr Wide tokensPerRate = 1'000'000;

Wide times(TokenCount tokens, Money rate) {
    return static_cast<Wide>(tokens) * rate.nanos();
}

Money dearestInput(const Rates& rates) {
    return std::max({rates.input, rates.cachedInput.value_or(Money()), rates.cacheWrite.value_or(Money()),
                     rates.cacheWriteHour.value_or(Money())});
}

Money dearestOutput(const Rates& rates) {
    return std::max(rates.output, rates.reasoning.value_or(Money()));
}

std::string ratesText(const Rates& rates) {
    std::string text = fmt::format("{} in, {} out", rates.input.text(), rates.output.text());
    for (const auto& [field, rate] : optionalRates) {
        if (rates.*rate) {
            text += fmt::format(", {} {}", (rates.*rate)->text(), field);
        }
    }
    std::ranges::replace(text, '_', ' ');
    return text;
}

} // namespace

std::string Price::text() const {
    return ratesText(rates) +
           (above ? fmt::format("; above {} tokens {}", groupThousands(std::to_string(above->inputTokens)),
                                ratesText(above->rates))
                  : "");
}

Money Price::cost(const Usage& usage) const {
    const Rates& due = above && usage.input > above->inputTokens ? above->rates : rates;
    const Money cacheWrite = due.cacheWrite.value_or(due.input);
    const Wide total = times(usage.input - usage.cached - usage.cacheWrite, due.input) +
                       times(usage.cached, due.cachedInput.value_or(due.input)) +
                       times(usage.cacheWrite - usage.cacheWriteHour, cacheWrite) +
                       times(usage.cacheWriteHour, due.cacheWriteHour.value_or(cacheWrite)) +
                       times(usage.output - usage.reasoning, due.output) +
                       times(usage.reasoning, due.reasoning.value_or(due.output));
    return Money::fromNanos(static_cast<std::int64_t>((total + tokensPerRate - 1) / tokensPerRate));
}

Price Price::dearestUpTo(TokenCount input) const {
    const Rates& longest = above && input > above->inputTokens ? above->rates : rates;
    return {.rates = {.input = std::max(dearestInput(rates), dearestInput(longest)),
                      .output = std::max(dearestOutput(rates), dearestOutput(longest))}};
}

} // namespace headgate
