#include "core/relay/usage_report.h"

#include <algorithm>

namespace headgate {
namespace {

using Count = std::optional<TokenCount>;

/// Nothing if the field is absent or null, and -1 if it is no count of tokens.
Count tokensIn(const JsonFound& field) {
    double count = 0;
    if (!isGiven(field)) {
        return std::nullopt;
    }
    const bool sensible = field.get(count) == simdjson::SUCCESS && count >= 0 && count <= mostTokensPerCall;
    return sensible ? static_cast<TokenCount>(count) : -1;
}

TokenCount partOf(TokenCount whole, Count part) {
    return std::clamp<TokenCount>(part.value_or(0), 0, whole);
}

/// OpenAI's counts include their details.
std::optional<Usage> inclusiveUsage(const JsonFound& usage, Count input, const JsonFound& inputDetails,
                                    Count output, const JsonFound& outputDetails) {
    const Count total = tokensIn(usage["total_tokens"]);
    if (!input || (!output && !total) || std::min({*input, output.value_or(0), total.value_or(0)}) < 0) {
        return std::nullopt;
    }
    // Some relays count thinking only in the total.
    Usage counted{.input = *input, .output = std::max(output.value_or(0), total.value_or(0) - *input)};
    counted.reasoning =
        partOf(counted.output, std::max<Count>(tokensIn(outputDetails["reasoning_tokens"]),
                                               counted.output - output.value_or(counted.output)));
    counted.cached =
        partOf(*input, std::max({tokensIn(inputDetails["cached_tokens"]), tokensIn(usage["cached_tokens"]),
                                 tokensIn(usage["prompt_cache_hit_tokens"]),
                                 tokensIn(usage["cache_read_input_tokens"])}));
    counted.cacheWrite =
        partOf(*input - counted.cached, std::max(tokensIn(inputDetails["cache_write_tokens"]),
                                                 tokensIn(usage["cache_creation_input_tokens"])));
    return counted;
}

/// Anthropic's input leaves out what was read from the cache or written to it.
std::optional<Usage> exclusiveUsage(const JsonFound& usage, const std::optional<Usage>& earlier) {
    const Count givenInput = tokensIn(usage["input_tokens"]);
    const Count output = tokensIn(usage["output_tokens"]);
    if (!output || (!givenInput && !earlier)) {
        return std::nullopt;
    }
    const Usage last = earlier.value_or(Usage());
    const TokenCount fresh = givenInput.value_or(last.input - last.cached - last.cacheWrite);
    const TokenCount cached = tokensIn(usage["cache_read_input_tokens"]).value_or(last.cached);
    const TokenCount written = tokensIn(usage["cache_creation_input_tokens"]).value_or(last.cacheWrite);
    if (std::min({fresh, cached, written, *output}) < 0) {
        return std::nullopt;
    }
    const Count forAnHour = tokensIn(usage["cache_creation"]["ephemeral_1h_input_tokens"]);
    return Usage{fresh + cached + written, *output, cached, written,
                 partOf(written, forAnHour.value_or(last.cacheWriteHour))};
}

} // namespace

std::optional<Usage> usageIn(const JsonFound& usage, const std::optional<Usage>& earlier) {
    if (const Count prompt = tokensIn(usage["prompt_tokens"])) {
        return inclusiveUsage(usage, prompt, usage["prompt_tokens_details"],
                              tokensIn(usage["completion_tokens"]), usage["completion_tokens_details"]);
    }
    const bool countsCacheApart =
        isGiven(usage["cache_read_input_tokens"]) || isGiven(usage["cache_creation_input_tokens"]);
    if (!countsCacheApart && (isGiven(usage["total_tokens"]) || isGiven(usage["input_tokens_details"]) ||
                              isGiven(usage["output_tokens_details"]["reasoning_tokens"]))) {
        return inclusiveUsage(usage, tokensIn(usage["input_tokens"]), usage["input_tokens_details"],
                              tokensIn(usage["output_tokens"]), usage["output_tokens_details"]);
    }
    return exclusiveUsage(usage, earlier);
}

std::optional<Usage> embeddingUsageIn(const JsonFound& usage) {
    const Count input = std::max(tokensIn(usage["prompt_tokens"]), tokensIn(usage["total_tokens"]));
    return input >= 0 ? std::optional(Usage{.input = *input}) : std::nullopt;
}

} // namespace headgate
