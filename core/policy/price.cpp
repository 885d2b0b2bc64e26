#include "core/policy/price.h"

#include "core/base/decimal.h"
#include "core/base/error.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace headgate {
namespace {

__extension__ using Wide = __int128;
constexpr Wide tokensPerRate = 1'000'000;
constexpr double mostMultiple = 100;
constexpr Money dearestUnderVariants = dearestRate + dearestRate;

Wide times(TokenCount tokens, Money rate) {
    return static_cast<Wide>(tokens) * rate.nanos();
}

/// In millionths of a nano-dollar.
Wide exactCost(const Tariff& tariff, const Usage& usage) {
    const Rates& due =
        tariff.above && usage.input > tariff.above->inputTokens ? tariff.above->rates : tariff.rates;
    const Money cacheWrite = due.cacheWrite.value_or(due.input);
    return times(usage.input - usage.cached - usage.cacheWrite - usage.audioInput, due.input) +
           times(usage.cached, due.cachedInput.value_or(due.input)) +
           times(usage.cacheWrite - usage.cacheWriteHour, cacheWrite) +
           times(usage.cacheWriteHour, due.cacheWriteHour.value_or(cacheWrite)) +
           times(usage.audioInput, due.audioInput.value_or(due.input)) +
           times(usage.output - usage.reasoning - usage.audioOutput, due.output) +
           times(usage.reasoning, due.reasoning.value_or(due.output)) +
           times(usage.audioOutput, due.audioOutput.value_or(due.output));
}

/// A discount that the policy does not know is left out, and a surcharge is overstated.
Wide unpricedFactor(const std::string& variant) {
    return variant == "flex" ? 1 : 2;
}

/// What `measure` makes of a price's standard rates, under variants. A second variant, such as a region on
/// top of a speed, raises the first by as much as it raises the standard, but never past `most`.
template <typename Measure>
Wide underVariants(const Price& price, const Variants& variants, Wide most, Measure measure) {
    const Wide standard = measure(price);
    Wide total = standard;
    for (const std::string& name : variants) {
        const auto found = price.variants.find(name);
        const Wide alone =
            found == price.variants.end() ? standard * unpricedFactor(name) : measure(found->second);
        if (total == standard || standard == 0) {
            total = alone;
        } else {
            const long double raised = static_cast<long double>(total) * static_cast<long double>(alone) /
                                       static_cast<long double>(standard);
            total = static_cast<Wide>(std::ceil(std::min(raised, static_cast<long double>(most))));
        }
    }
    return total;
}

Money dearestInput(const Rates& rates, const Surcharges& surcharges) {
    const std::optional<Money> none;
    return *std::max({std::optional(rates.input), rates.cachedInput, rates.cacheWrite,
                      surcharges.hourCache ? rates.cacheWriteHour : none,
                      surcharges.audioInput ? rates.audioInput : none});
}

Money dearestOutput(const Rates& rates, const Surcharges& surcharges) {
    return *std::max({std::optional(rates.output), rates.reasoning,
                      surcharges.audioOutput ? rates.audioOutput : std::nullopt});
}

Rates scaledRates(Rates rates, double factor) {
    const auto scale = [factor](Money& rate) {
        const double nanos = std::round(static_cast<double>(rate.nanos()) * factor);
        if (nanos < 0 || nanos > static_cast<double>(dearestRate.nanos())) {
            throw BadInput("{:g} times {} is not a price per million tokens.", factor, rate.text());
        }
        rate = Money::fromNanos(static_cast<std::int64_t>(nanos));
    };
    scale(rates.input);
    scale(rates.output);
    for (const auto& entry : optionalRates) {
        if (std::optional<Money>& rate = rates.*entry.second) {
            scale(*rate);
        }
    }
    return rates;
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

Tariff Tariff::scaledBy(double factor) const {
    Tariff tariff{.rates = scaledRates(rates, factor)};
    if (above) {
        tariff.above = {above->inputTokens, scaledRates(above->rates, factor)};
    }
    return tariff;
}

std::string Tariff::text() const {
    return ratesText(rates) +
           (above ? fmt::format("; above {} tokens {}", groupThousands(std::to_string(above->inputTokens)),
                                ratesText(above->rates))
                  : "");
}

void Price::setMultiple(const std::string& variant, double factor) {
    if (factor <= 0 || factor > mostMultiple) {
        throw BadInput("{:g} cannot multiply a price; write a number above 0 and up to {:g}, such as 1.5.",
                       factor, mostMultiple);
    }
    variants.insert_or_assign(variant, scaledBy(factor));
    multiples[variant] = factor;
}

void Price::applyMultiples() {
    for (const auto& [variant, factor] : multiples) {
        setMultiple(variant, factor);
    }
}

void Price::removeVariant(const std::string& variant) {
    variants.erase(variant);
    multiples.erase(variant);
}

std::vector<std::pair<std::string, std::string>> Price::extras() const {
    std::vector<std::pair<std::string, std::string>> parts;
    for (const auto& [name, tariff] : variants) {
        parts.emplace_back(name + " price", multiples.contains(name)
                                                ? factorText(multiples.at(name)) + " times the standard"
                                                : tariff.text());
    }
    for (const auto& [tool, fee] : fees) {
        std::ranges::replace(parts.emplace_back(tool + " fee", fee.text()).first, '_', ' ');
    }
    if (perCall != Money()) {
        parts.emplace_back("fee per call", perCall.text());
    }
    if (stated) {
        parts.emplace_back("books the relay's stated cost", "yes");
    }
    return parts;
}

std::string Price::text() const {
    std::string text = Tariff::text();
    for (const auto& [what, value] : extras()) {
        text += fmt::format("; {}: {}", what, value);
    }
    return text;
}

Money Price::cost(const Usage& usage, const Variants& served) const {
    const Wide total = underVariants(*this, served, times(usage.input + usage.output, dearestUnderVariants),
                                     [&](const Tariff& tariff) { return exactCost(tariff, usage); });
    return Money::fromNanos(static_cast<std::int64_t>((total + tokensPerRate - 1) / tokensPerRate));
}

Money Price::feesFor(const ToolUses& uses) const {
    Money total = perCall;
    for (const auto& [tool, count] : uses) {
        if (const auto fee = fees.find(tool); fee != fees.end()) {
            total += Money::fromNanos(fee->second.nanos() * std::min(count, mostToolUsesPerCall));
        }
    }
    return total;
}

bool Price::hasRatesFor(const Variants& served) const {
    return std::ranges::all_of(served, [&](const std::string& name) {
        return variants.contains(name) || unpricedFactor(name) == 1;
    });
}

Price Price::dearestFor(TokenCount input, const Surcharges& surcharges) const {
    const auto dearest = [&](Money (*rateOf)(const Rates&, const Surcharges&)) {
        const auto within = [&](const Tariff& tariff) {
            const bool isLong = tariff.above && input > tariff.above->inputTokens;
            return std::max(rateOf(tariff.rates, surcharges),
                            rateOf(isLong ? tariff.above->rates : tariff.rates, surcharges));
        };
        // A relay may serve the standard in place of any variant that was asked for.
        const Wide nanos = underVariants(
            *this, surcharges.variants, dearestUnderVariants.nanos(), [&](const Tariff& tariff) {
                return static_cast<Wide>(std::max(within(tariff), within(*this)).nanos());
            });
        return Money::fromNanos(static_cast<std::int64_t>(nanos));
    };
    return {{.rates = {.input = dearest(dearestInput), .output = dearest(dearestOutput)}}};
}

} // namespace headgate
