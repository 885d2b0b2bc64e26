#include "core/relay/reply_meter.h"

#include "core/relay/json_parser.h"

#include <algorithm>

namespace headgate {
namespace {

using simdjson::dom::element;
using Found = simdjson::simdjson_result<element>;

/// Nothing if the field is absent or null, and -1 if it is no count of tokens.
std::optional<TokenCount> tokensIn(const Found& field) {
    double count = 0;
    if (field.error() != simdjson::SUCCESS || field.is_null()) {
        return std::nullopt;
    }
    const bool sensible = field.get(count) == simdjson::SUCCESS && count >= 0 && count <= mostTokensPerCall;
    return sensible ? static_cast<TokenCount>(count) : -1;
}

std::optional<Usage> usageIn(const Found& usage) {
    const std::optional<TokenCount> input = tokensIn(usage["prompt_tokens"]);
    const std::optional<TokenCount> completion = tokensIn(usage["completion_tokens"]);
    const std::optional<TokenCount> total = tokensIn(usage["total_tokens"]);
    if (!input || (!completion && !total) ||
        std::min({*input, completion.value_or(0), total.value_or(0)}) < 0) {
        return std::nullopt;
    }
    const Found details = usage["prompt_tokens_details"];
    const TokenCount cached = std::clamp<TokenCount>(
        std::max(tokensIn(details["cached_tokens"]), tokensIn(usage["prompt_cache_hit_tokens"])).value_or(0),
        0, *input);
    // Some relays count thinking only in the total.
    return Usage{.input = *input,
                 .output = std::max(completion.value_or(0), total.value_or(0) - *input),
                 .cached = cached,
                 .cacheWrite = std::clamp<TokenCount>(tokensIn(details["cache_write_tokens"]).value_or(0), 0,
                                                      *input - cached)};
}

void addText(const Found& field, TextSize& size) {
    if (std::string_view text; field.get(text) == simdjson::SUCCESS) {
        size.add(text);
    }
}

void addOutput(const Found& message, TextSize& size) {
    for (const char* field : {"content", "refusal", "reasoning_content", "reasoning"}) {
        addText(message[field], size);
    }
    if (simdjson::dom::array calls; message["tool_calls"].get(calls) == simdjson::SUCCESS) {
        for (const element call : calls) {
            addText(call["function"]["name"], size);
            addText(call["function"]["arguments"], size);
        }
    }
}

} // namespace

// Strict JSON has no room for half an emoji, which is what a reply cut at its cap can end in. Such a reply
// is billed all the same, so its usage is read on its own.
ReplyMeter::Event ReplyMeter::salvage(std::string_view json) {
    ++pieces_;
    complete_ = false;
    const std::size_t start = json.find('{', json.rfind(R"("usage")"));
    int depth = 0;
    for (std::size_t end = start; end < json.size(); ++end) {
        depth += (json[end] == '{' ? 1 : 0) - (json[end] == '}' ? 1 : 0);
        if (depth == 0) {
            if (const std::optional<Usage> usage = usageIn(parseJson(json.substr(start, end + 1 - start)))) {
                reported_ = usage;
                reportIsCurrent_ = true;
                return Event::Output;
            }
            break;
        }
    }
    sawUnreadable_ = true;
    reportIsCurrent_ = false;
    return Event::Output;
}

ReplyMeter::Event ReplyMeter::read(std::string_view json) {
    if (json.starts_with("[DONE]")) {
        complete_ = true;
        return Event::End;
    }
    element root;
    if (json.empty() || parseJson(json).get(root) != simdjson::SUCCESS) {
        return json.find('{') == std::string_view::npos ? Event::Other : salvage(json);
    }
    const Found error = root["error"];
    std::string_view kind;
    sawError_ = sawError_ || (error.error() == simdjson::SUCCESS && !error.is_null()) ||
                (root["object"].get(kind) == simdjson::SUCCESS && kind == "error");

    const TokenCount bytesBefore = output_.atMost();
    bool hasChoices = false;
    if (simdjson::dom::array choices; root["choices"].get(choices) == simdjson::SUCCESS) {
        for (const element choice : choices) {
            hasChoices = true;
            addOutput(choice["delta"], output_);
            addOutput(choice["message"], output_);
        }
    }
    bool hasUsage = false;
    for (const Found& place : {root["x_groq"]["usage"], root["choices"].at(0)["usage"], root["usage"]}) {
        if (place.is_object()) {
            hasUsage = true;
            reported_ = usageIn(place);
        }
    }
    const bool hasOutput = output_.atMost() > bytesBefore;
    reportIsCurrent_ = hasUsage || (reportIsCurrent_ && !hasOutput);
    if (hasOutput) {
        ++pieces_;
        complete_ = false;
        return Event::Output;
    }
    if (hasUsage && !hasChoices && !sawError_) {
        complete_ = true;
        return Event::UsageOnly;
    }
    return Event::Other;
}

} // namespace headgate
