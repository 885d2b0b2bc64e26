#include "core/billing/billed_rates.h"

#include <cmath>
#include <ranges>

namespace headgate {
namespace {

constexpr double agreedShare = 0.01;
constexpr double millionTokens = 1e6;

/// In the order of Billed::Part.
std::array<double, 4> millionsByPart(const Usage& tokens) {
    const auto millions = [](TokenCount count) { return static_cast<double>(count) / millionTokens; };
    return {millions(tokens.input - tokens.cached - tokens.cacheWrite), millions(tokens.cached),
            millions(tokens.cacheWrite), millions(tokens.output)};
}

std::array<Money, 4> ratesByPart(const Rates& rates) {
    return {rates.input, rates.cachedInput.value_or(rates.input), rates.cacheWrite.value_or(rates.input),
            rates.output};
}

/// With the fewest digits that keep it within `slack`.
Money roundestRate(double rate, double slack) {
    for (std::int64_t step = 100 * Money::nanosPerDollar; step > 1; step /= 10) {
        const Money rounded =
            Money::fromNanos(std::llround(rate * Money::nanosPerDollar / static_cast<double>(step)) * step);
        if (std::abs(rounded.dollars() - rate) <= slack) {
            return rounded;
        }
    }
    return Money::fromNanos(std::llround(rate * Money::nanosPerDollar));
}

} // namespace

bool agree(double one, double other, double slack) {
    return std::abs(one - other) <= std::max(agreedShare * std::min(std::abs(one), std::abs(other)), slack);
}

Usage usageOf(const Totals& totals) {
    return {.input = totals.input,
            .output = totals.output,
            .cached = totals.cached,
            .cacheWrite = totals.cacheWrite};
}

double dollarsFor(const Usage& tokens, const Rates& rates) {
    double dollars = 0;
    for (const auto [millions, rate] : std::views::zip(millionsByPart(tokens), ratesByPart(rates))) {
        dollars += millions * rate.dollars();
    }
    return dollars;
}

// The ledger does not keep how long a cache write lasts, so where some last an hour, the file's word is
// taken.
double dollarsAt(const ReconciledRow& row, const Rates& rates) {
    Usage tokens = usageOf(row.booked);
    Money rest = row.booked.fees;
    if (row.billed && row.billed->usdByPart[Billed::CacheWriteHour] > Money()) {
        tokens.input -= std::exchange(tokens.cacheWrite, 0);
        rest += row.billed->usdByPart[Billed::CacheWrite] + row.billed->usdByPart[Billed::CacheWriteHour];
    }
    return dollarsFor(tokens, rates) + rest.dollars();
}

bool explains(const Rates& rates, const ReconciledRow& row, Money rounding) {
    return row.billed && agree(row.billed->usd.dollars(), dollarsAt(row, rates),
                               rounding.dollars() * static_cast<double>(row.billed->rows));
}

std::optional<Rates> impliedRates(std::span<const ReconciledRow* const> rows, const Rates& former,
                                  Money rounding) {
    Billed billed;
    Totals booked;
    for (const ReconciledRow* row : rows) {
        billed += *row->billed;
        booked.add(row->booked);
    }
    if (billed.usdByPart[Billed::Other] == billed.usd) {
        return std::nullopt;
    }
    const std::array<double, 4> millions = millionsByPart(usageOf(booked));
    const double rounded = rounding.dollars() * std::sqrt(static_cast<double>(billed.rows));
    Rates rates = former;
    for (const Billed::Part part : {Billed::Input, Billed::CachedInput, Billed::CacheWrite, Billed::Output}) {
        const double dollars = billed.usdByPart.at(part).dollars();
        const bool isMixed = part == Billed::CacheWrite && billed.usdByPart[Billed::CacheWriteHour] > Money();
        if (millions.at(part) <= 0 || isMixed ||
            agree(dollars, millions.at(part) * ratesByPart(rates).at(part).dollars(), rounded)) {
            continue;
        }
        const double rate = dollars / millions.at(part);
        if (rate < 0 || rate > dearestRate.dollars()) {
            return std::nullopt;
        }
        const Money roundest = roundestRate(rate, rate * agreedShare / 5 + rounded / millions.at(part));
        if (part == Billed::Input || part == Billed::Output) {
            (part == Billed::Input ? rates.input : rates.output) = roundest;
        } else {
            (part == Billed::CachedInput ? rates.cachedInput : rates.cacheWrite) = roundest;
        }
    }
    return rates;
}

} // namespace headgate
