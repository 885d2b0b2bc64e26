#pragma once

#include "core/policy/money.h"

#include <array>
#include <optional>

namespace headgate {

using TokenCount = std::int64_t;

/// More than this in one field of one call is nonsense, and could overflow a price.
constexpr TokenCount mostTokensPerCall = 100'000'000;
constexpr Money dearestRate = Money::fromDollars(10'000);

/// What a call used. `input` includes the cached and cache-write tokens, and `output` the reasoning.
struct Usage {
    TokenCount input = 0;
    TokenCount output = 0;
    TokenCount cached = 0;
    TokenCount cacheWrite = 0;
    TokenCount cacheWriteHour = 0; ///< Those of the cache writes that are kept for an hour.
    TokenCount reasoning = 0;

    bool operator==(const Usage&) const = default;
};

/// USD per million tokens. A rate that is not given is that of the tokens that include its own.
struct Rates {
    Money input;
    Money output;
    std::optional<Money> cachedInput;
    std::optional<Money> cacheWrite;
    std::optional<Money> cacheWriteHour;
    std::optional<Money> reasoning;

    bool operator==(const Rates&) const = default;
};

/// The rates that may be left out, by their names in the policy.
constexpr std::array<std::pair<std::string_view, std::optional<Money> Rates::*>, 4> optionalRates{
    {{"cached_input", &Rates::cachedInput},
     {"cache_write", &Rates::cacheWrite},
     {"cache_write_1h", &Rates::cacheWriteHour},
     {"reasoning", &Rates::reasoning}}};

struct Price {
    /// Rates for the whole of a call whose input is longer than `inputTokens`.
    struct Above {
        TokenCount inputTokens = 0;
        Rates rates;

        bool operator==(const Above&) const = default;
    };

    Rates rates;
    std::optional<Above> above;

    /// Exact, then rounded up to a nano-dollar once.
    Money cost(const Usage& usage) const;

    /// A flat price that is at least this one for any call with up to `input` tokens of input.
    Price dearestUpTo(TokenCount input) const;

    /// "$3 in, $15 out, $0.30 cached input".
    std::string text() const;

    bool operator==(const Price&) const = default;
};

} // namespace headgate
