#include "core/relay/usage_report.h"

#include "core/base/words.h"

#include <cmath>

namespace headgate {
namespace {

using Count = UsageCounts::Count;

constexpr double dearestStatedDollars = 100'000;

/// Where a count stands: in the object itself, or in one of its details.
enum class Group { Top, InputDetails, OutputDetails, CacheCreation, Other };

struct CountField {
    Group group;
    std::string_view name;
    Count count;
};

// The names of OpenAI and those who follow it, of Anthropic, and of LangChain and Pydantic AI.
constexpr std::array<CountField, 37> countFields{{
    {Group::Top, "prompt_tokens", Count::Prompt},
    {Group::Top, "completion_tokens", Count::Output},
    {Group::Top, "total_tokens", Count::Total},
    {Group::Top, "input_tokens", Count::Input},
    {Group::Top, "output_tokens", Count::Output},
    {Group::Top, "cache_read_input_tokens", Count::CachedApart},
    {Group::Top, "cache_creation_input_tokens", Count::CacheWriteApart},
    {Group::Top, "cached_tokens", Count::Cached},
    {Group::Top, "num_cached_tokens", Count::Cached},
    {Group::Top, "prompt_cache_hit_tokens", Count::Cached},
    {Group::Top, "prompt_cache_miss_tokens", Count::Ignored},
    {Group::Top, "cache_read_tokens", Count::Cached},
    {Group::Top, "cache_write_tokens", Count::CacheWrite},
    {Group::Top, "cache_audio_read_tokens", Count::Ignored},
    {Group::Top, "reasoning_tokens", Count::Reasoning},
    {Group::Top, "input_audio_tokens", Count::AudioInput},
    {Group::Top, "output_audio_tokens", Count::AudioOutput},
    {Group::InputDetails, "cached_tokens", Count::Cached},
    {Group::InputDetails, "cache_read", Count::Cached},
    {Group::InputDetails, "cache_write_tokens", Count::CacheWrite},
    {Group::InputDetails, "cache_creation_tokens", Count::CacheWrite},
    {Group::InputDetails, "cache_creation_input_tokens", Count::CacheWrite},
    {Group::InputDetails, "cache_creation", Count::CacheWrite},
    {Group::InputDetails, "ephemeral_5m_input_tokens", Count::CacheWriteMinutes},
    {Group::InputDetails, "ephemeral_1h_input_tokens", Count::CacheWriteHour},
    {Group::InputDetails, "audio_tokens", Count::AudioInput},
    {Group::InputDetails, "audio", Count::AudioInput},
    {Group::InputDetails, "video_tokens", Count::Ignored},
    {Group::OutputDetails, "reasoning_tokens", Count::Reasoning},
    {Group::OutputDetails, "thinking_tokens", Count::Reasoning},
    {Group::OutputDetails, "reasoning", Count::Reasoning},
    {Group::OutputDetails, "audio_tokens", Count::AudioOutput},
    {Group::OutputDetails, "audio", Count::AudioOutput},
    {Group::OutputDetails, "video_tokens", Count::Ignored},
    {Group::CacheCreation, "ephemeral_5m_input_tokens", Count::CacheWriteMinutes},
    {Group::CacheCreation, "ephemeral_1h_input_tokens", Count::CacheWriteHour},
    {Group::Other, "reasoning_tokens", Count::Reasoning},
}};

Group groupNamed(std::string_view name) {
    constexpr std::array<std::string_view, 4> input{"prompt_tokens_details", "input_tokens_details",
                                                    "prompt_token_details", "input_token_details"};
    constexpr std::array<std::string_view, 3> output{"completion_tokens_details", "output_tokens_details",
                                                     "output_token_details"};
    if (isOneOf(name, input)) {
        return Group::InputDetails;
    }
    if (isOneOf(name, output)) {
        return Group::OutputDetails;
    }
    return name == "cache_creation" ? Group::CacheCreation : Group::Other;
}

const CountField* countField(Group group, std::string_view name) {
    const auto* found = std::ranges::find_if(
        countFields, [&](const CountField& field) { return field.group == group && field.name == name; });
    return found == countFields.end() ? nullptr : found;
}

/// Visits the fields of a usage object and of its details that are not null, each with the name of its group.
template <typename Visitor>
void eachUsageField(const JsonFound& usage, Visitor visit) {
    simdjson::dom::object fields;
    if (usage.get(fields) != simdjson::SUCCESS) {
        return;
    }
    for (const auto [name, value] : fields) {
        if (simdjson::dom::object details; value.get(details) == simdjson::SUCCESS) {
            for (const auto [detail, count] : details) {
                if (!count.is_null()) {
                    visit(groupNamed(name), name, detail, count);
                }
            }
        } else if (!value.is_null()) {
            visit(Group::Top, std::string_view(), name, value);
        }
    }
}

std::optional<double> amountIn(const JsonFound& field, double most) {
    double amount = 0;
    return field.get(amount) == simdjson::SUCCESS && amount >= 0 && amount <= most ? std::optional(amount)
                                                                                   : std::nullopt;
}

/// Whether a name is a slip of the pen for one of those known in its group.
bool isNearKnownName(Group group, std::string_view name) {
    constexpr std::size_t slip = 2;
    return std::ranges::any_of(countFields, [&](const CountField& field) {
        return field.group == group && editDistance(name.substr(0, 100), field.name) <= slip;
    });
}

} // namespace

bool UsageCounts::merge(const JsonFound& usage) {
    UsageCounts given;
    eachUsageField(usage, [&](Group group, std::string_view, std::string_view name,
                              simdjson::dom::element value) {
        if (const CountField* field = countField(group, name)) {
            const std::optional<double> count = amountIn(simdjson::dom::element(value), mostTokensPerCall);
            std::optional<TokenCount>& slot = given.counts_.at(static_cast<std::size_t>(field->count));
            slot = std::max(slot.value_or(0), static_cast<TokenCount>(count.value_or(0)));
            given.isNonsense_ = given.isNonsense_ || (!count && group == Group::Top);
        }
    });
    isNonsense_ = given.isNonsense_;
    for (std::size_t index = 0; index < counts_.size(); ++index) {
        if (given.counts_.at(index) > 0 || !counts_.at(index)) {
            counts_.at(index) = given.counts_.at(index);
        }
    }
    return given[Count::Output] > 0 ||
           given[Count::Total] > std::max(given[Count::Prompt], given[Count::Input]);
}

std::optional<Usage> UsageCounts::usage() const {
    const UsageCounts& given = *this;
    if (isNonsense_ || (!hasInput() && !hasOutput() && !has(Count::Total))) {
        return std::nullopt;
    }
    const TokenCount apart = given[Count::CachedApart] + given[Count::CacheWriteApart];
    Usage counted{.input = given[Count::Prompt] > 0 ? given[Count::Prompt] : given[Count::Input] + apart,
                  .output = given[Count::Output]};
    TokenCount hidden = 0; // Some relays count thinking only in the total.
    if (hasInput()) {
        hidden = std::max<TokenCount>(given[Count::Total] - counted.input - counted.output, 0);
        counted.output += hidden;
    } else {
        counted.input = std::max(counted.input, given[Count::Total] - counted.output);
    }
    const auto partOf = [](TokenCount whole, std::initializer_list<TokenCount> parts) {
        return std::min(whole, std::max(parts));
    };
    counted.reasoning = partOf(counted.output, {given[Count::Reasoning], hasOutput() ? hidden : 0});
    counted.audioOutput = partOf(counted.output - counted.reasoning, {given[Count::AudioOutput]});
    counted.cached = partOf(counted.input, {given[Count::Cached], given[Count::CachedApart]});
    // A stream's last count of cache writes comes without their split, so the split counts only without one.
    const TokenCount written = std::max(given[Count::CacheWrite], given[Count::CacheWriteApart]);
    counted.cacheWrite =
        partOf(counted.input - counted.cached,
               {written > 0 ? written : given[Count::CacheWriteMinutes] + given[Count::CacheWriteHour]});
    counted.cacheWriteHour = partOf(counted.cacheWrite, {given[Count::CacheWriteHour]});
    counted.audioInput =
        partOf(counted.input - counted.cached - counted.cacheWrite, {given[Count::AudioInput]});
    return counted;
}

// Providers add fields of their own all the time, so only those are refused that would plainly change the
// price.
void UsageCounts::refuseUnknown(const JsonFound& usage) {
    eachUsageField(usage, [](Group group, std::string_view groupName, std::string_view name,
                             simdjson::dom::element value) {
        // Pydantic AI repeats the provider's own counts under "details".
        if (countField(group, name) != nullptr || groupName == "details" ||
            !(amountIn(simdjson::dom::element(value), mostTokensPerCall) > 0)) {
            return;
        }
        if (name.contains("cach") || isNearKnownName(group, name)) {
            throw BadInput(
                "'{}{}{}' in 'usage' is not a count that is known here, and the price may depend on it; "
                "give the usage as the provider reported it.",
                groupName.substr(0, 100), groupName.empty() ? "" : ".", name.substr(0, 100));
        }
    });
}

std::optional<Money> statedCostIn(const JsonFound& usage) {
    constexpr double ticksPerDollar = 1e10;
    std::optional<double> dollars = std::max(amountIn(usage["cost"], dearestStatedDollars),
                                             amountIn(usage["cost"]["total_cost"], dearestStatedDollars));
    if (const auto ticks = amountIn(usage["cost_in_usd_ticks"], dearestStatedDollars * ticksPerDollar)) {
        dollars = *ticks / ticksPerDollar;
    }
    if (!dollars) {
        return std::nullopt;
    }
    if (bool isOwnKey = false; usage["is_byok"].get(isOwnKey) == simdjson::SUCCESS && isOwnKey) {
        *dollars +=
            amountIn(usage["cost_details"]["upstream_inference_cost"], dearestStatedDollars).value_or(0);
    }
    // Rounding to a thousandth of a nano-dollar first keeps a double's noise from being rounded up.
    constexpr std::int64_t parts = 1000;
    return Money::fromNanos((std::llround(*dollars * Money::nanosPerDollar * parts) + parts - 1) / parts);
}

void addToolUses(const JsonFound& usage, ToolUses& uses) {
    eachUsageField(usage,
                   [&](Group, std::string_view group, std::string_view name, simdjson::dom::element value) {
                       std::string_view tool;
                       if (name == "num_requests") {
                           tool = group;
                       } else if (group.starts_with("server_") &&
                                  (name.ends_with("_requests") || name.ends_with("_calls"))) {
                           tool = name.substr(0, name.rfind('_'));
                       }
                       if (const auto count = amountIn(simdjson::dom::element(value), mostToolUsesPerCall);
                           !tool.empty() && count > 0) {
                           std::int64_t& known = uses[std::string(tool)];
                           known = std::max(known, static_cast<std::int64_t>(*count));
                       }
                   });
}

} // namespace headgate
