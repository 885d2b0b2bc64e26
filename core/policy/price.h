#pragma once

#include "core/base/money.h"

#include <array>
#include <map>
#include <optional>
#include <vector>

namespace headgate {

using TokenCount = std::int64_t;

/// More than this in one field of one call is nonsense, and could overflow a price.
constexpr TokenCount mostTokensPerCall = 100'000'000;
constexpr Money dearestRate = Money::fromDollars(10'000);
constexpr std::int64_t mostToolUsesPerCall = 100'000;
constexpr Money dearestFee = Money::fromDollars(10);

/// The relay's own tools whose uses the gateway counts.
constexpr std::array<std::string_view, 6> feeNames{"web_search",       "web_fetch",      "file_search",
                                                   "code_interpreter", "code_execution", "image_generation"};

/// What a call used. `input` includes the cached, cache-write and audio tokens, and `output` the reasoning
/// and audio.
struct Usage {
    TokenCount input = 0;
    TokenCount output = 0;
    TokenCount cached = 0;
    TokenCount cacheWrite = 0;
    TokenCount cacheWriteHour = 0; ///< Those of the cache writes that are kept for an hour.
    TokenCount reasoning = 0;
    TokenCount audioInput = 0;
    TokenCount audioOutput = 0;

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
    std::optional<Money> audioInput;
    std::optional<Money> audioOutput;

    bool operator==(const Rates&) const = default;
};

/// The rates that may be left out, by their names in the policy.
constexpr std::array<std::pair<std::string_view, std::optional<Money> Rates::*>, 6> optionalRates{
    {{"cached_input", &Rates::cachedInput},
     {"cache_write", &Rates::cacheWrite},
     {"cache_write_1h", &Rates::cacheWriteHour},
     {"reasoning", &Rates::reasoning},
     {"audio_input", &Rates::audioInput},
     {"audio_output", &Rates::audioOutput}}};

/// The rates of one service variant, or the standard ones.
struct Tariff {
    /// Rates for the whole of a call whose input is longer than `inputTokens`.
    struct Above {
        TokenCount inputTokens = 0;
        Rates rates;

        bool operator==(const Above&) const = default;
    };

    Rates rates;
    std::optional<Above> above;

    /// Every rate times `factor`. Throws BadInput if one would pass `dearestRate`.
    Tariff scaledBy(double factor) const;
    /// "$3 in, $15 out, $0.30 cached input".
    std::string text() const;

    bool operator==(const Tariff&) const = default;
};

/// Service variants by name, such as "priority", "flex", "fast" or a region. None is the standard service.
using Variants = std::vector<std::string>;

/// Uses of the tools that a relay runs, by the name of their fee, such as "web_search".
using ToolUses = std::map<std::string, std::int64_t>;

/// USD for each use of a tool.
using Fees = std::map<std::string, Money>;

/// What, besides its length, lets a request meet dearer rates.
struct Surcharges {
    Variants variants;
    bool hourCache = false;
    bool audioInput = false;
    bool audioOutput = false;
};

struct Price : Tariff {
    std::map<std::string, Tariff> variants;
    Fees fees;
    Money perCall;
    bool stated = false; ///< The cost that the relay states takes the place of all this.
    /// The variants that are written as a multiple of the standard rates. `variants` has their rates too.
    std::map<std::string, double> multiples;

    /// Both throw BadInput if a rate would pass `dearestRate`.
    void setMultiple(const std::string& variant, double factor);
    void applyMultiples();
    void removeVariant(const std::string& variant);

    /// Of the tokens alone: exact, then rounded up to a nano-dollar once.
    Money cost(const Usage& usage, const Variants& served = {}) const;
    /// The fee for the call, and those for its tools.
    Money feesFor(const ToolUses& uses) const;
    /// False if a dearer variant has no rates here, and so is taken to cost twice the standard ones.
    bool hasRatesFor(const Variants& served) const;

    /// Rates for input and output that no call with up to `input` tokens and these surcharges can exceed.
    Price dearestFor(TokenCount input, const Surcharges& surcharges) const;

    /// What it has beside the standard rates, as pairs such as "web search fee" and "$0.01".
    std::vector<std::pair<std::string, std::string>> extras() const;
    /// The standard rates, and then the extras.
    std::string text() const;

    bool operator==(const Price&) const = default;
};

} // namespace headgate
