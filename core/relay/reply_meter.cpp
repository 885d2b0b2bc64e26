#include "core/relay/reply_meter.h"

#include "core/relay/usage_report.h"

#include <algorithm>

namespace headgate {
namespace {

using simdjson::dom::element;
using Kind = Dialect::Kind;

/// What a reply or an event says, apart from its output.
struct Reading {
    std::optional<JsonFound> usage;
    bool usageIsFinal = false;
    bool isOnlyUsage = false;
    bool isError = false;
    bool isEnd = false;
};

template <typename Holder>
void addTexts(const Holder& holder, std::initializer_list<const char*> fields, TextSize& output) {
    for (const char* field : fields) {
        output.add(textIn(holder[field]));
    }
}

std::optional<JsonFound> firstObjectOf(std::initializer_list<JsonFound> places) {
    const auto* found =
        std::ranges::find_if(places, [](const JsonFound& place) { return place.is_object(); });
    return found == places.end() ? std::nullopt : std::optional(*found);
}

Reading readChat(element root, TextSize& output) {
    bool hasChoices = false;
    eachItem(root["choices"], [&](element choice) {
        hasChoices = true;
        for (const JsonFound& message : {choice["delta"], choice["message"]}) {
            addTexts(message, {"content", "refusal", "reasoning_content", "reasoning"}, output);
            eachItem(message["tool_calls"], [&](element call) {
                addTexts(call["function"], {"name", "arguments"}, output);
            });
        }
    });
    Reading reading{
        .usage = firstObjectOf({root["usage"], root["choices"].at(0)["usage"], root["x_groq"]["usage"]})};
    reading.usageIsFinal = reading.isOnlyUsage = reading.usage && !hasChoices;
    return reading;
}

Reading readResponse(element root, TextSize& output) {
    const std::string_view type = textIn(root["type"]);
    if (type.ends_with(".delta") && type != "response.audio.delta") {
        output.add(textIn(root["delta"]));
    }
    eachItem(root["output"], [&](element item) {
        addTexts(item, {"name", "arguments"}, output);
        eachItem(item["content"], [&](element part) { addTexts(part, {"text", "refusal"}, output); });
    });
    const bool failed = type == "response.failed";
    const bool ends = failed || type == "response.completed" || type == "response.incomplete";
    return {.usage = firstObjectOf({root["usage"], ends ? root["response"]["usage"] : root["usage"]}),
            .isError = failed,
            .isEnd = ends};
}

Reading readMessage(element root, TextSize& output) {
    addTexts(root["delta"], {"text", "thinking", "partial_json"}, output);
    eachItem(root["content"], [&](element block) {
        addTexts(block, {"text", "thinking", "name"}, output);
        output.add(isGiven(block["input"]) ? simdjson::minify(block["input"].value_unsafe()) : "");
    });
    const std::string_view type = textIn(root["type"]);
    return {.usage = firstObjectOf({root["usage"], root["message"]["usage"]}),
            .usageIsFinal = type == "message_delta",
            .isEnd = type == "message_stop"};
}

Reading readAs(Kind kind, element root, TextSize& output) {
    switch (kind) {
    case Kind::Chat:
        return readChat(root, output);
    case Kind::Responses:
        return readResponse(root, output);
    case Kind::Messages:
        return readMessage(root, output);
    case Kind::Embeddings:
    case Kind::CountTokens:
        break;
    }
    return {.usage = firstObjectOf({root["usage"]})};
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
    const TokenCount bytesBefore = output_.atMost();
    const Reading reading = readAs(kind_, root, output_);
    const bool hasOutput = output_.atMost() > bytesBefore;
    const bool isError = reading.isError || isGiven(root["error"]) || textIn(root["object"]) == "error" ||
                         textIn(root["type"]) == "error";
    sawError_ = sawError_ || isError;
    if (reading.usage) {
        reported_ =
            kind_ == Kind::Embeddings ? embeddingUsageIn(*reading.usage) : usageIn(*reading.usage, reported_);
    }
    reportIsCurrent_ = reading.usage || (reportIsCurrent_ && !hasOutput);
    complete_ = reading.isEnd || reading.usageIsFinal || (complete_ && !hasOutput);
    pieces_ += hasOutput ? 1 : 0;
    if (reading.isEnd) {
        return Event::End;
    }
    if (hasOutput) {
        return Event::Output;
    }
    return reading.isOnlyUsage && !isError ? Event::UsageOnly : Event::Other;
}

bool ReplyMeter::isPlainlyPast(TokenCount cap) const {
    constexpr TokenCount slack = 16;
    // Some relays send a token in several pieces, and some text has few tokens, but not both by half.
    const TokenCount byBothMeasures = std::min(output_.likely(), pieces_) * 2 / 3;
    return std::max(byBothMeasures, output_.atLeast()) > cap + slack;
}

} // namespace headgate
