#include "core/relay/reply_meter.h"

#include "core/relay/service_variant.h"
#include "core/relay/usage_tally.h"

namespace headgate {
namespace {

using simdjson::dom::element;
using Kind = Dialect::Kind;

constexpr std::size_t mostItemsNoted = 64;
constexpr std::size_t longestId = 200;

/// What a reply or an event says, apart from its output.
struct Signals {
    std::optional<JsonFound> usage;
    bool usageIsFinal = false;
    bool isOnlyUsage = false;
    bool endsAnswer = false;
    bool isError = false;
    bool isEnd = false;
};

std::optional<JsonFound> firstObjectOf(std::initializer_list<JsonFound> places) {
    const auto* found =
        std::ranges::find_if(places, [](const JsonFound& place) { return place.is_object(); });
    return found == places.end() ? std::nullopt : std::optional(*found);
}

} // namespace

class ReplyMeter::Reader {
public:
    explicit Reader(Kind kind) : kind_(kind) {}

    Event read(std::string_view json);

    ReplyReport report;
    TextSize output;
    std::int64_t pieces = 0;
    bool isAtEndOfAnswer = false;
    bool hasStopReason = false;

private:
    Event salvage(std::string_view json);
    Signals readAnyDialect(element root);
    Signals readChat(element root);
    Signals readResponse(element root);
    Signals readMessage(element root);
    void readResponseEnd(const JsonFound& response);
    void readItem(element item, bool isUnmeasured);
    void noteStop(std::string_view reason);
    void noteServed(const JsonFound& holder);
    void noteOutput();

    template <typename Holder>
    void addText(const Holder& holder, std::initializer_list<const char*> fields) {
        const TokenCount before = output.atMost();
        addToolCall(holder, fields);
        report.hasText = report.hasText || output.atMost() > before;
    }
    template <typename Holder>
    void addToolCall(const Holder& holder, std::initializer_list<const char*> fields) {
        for (const char* field : fields) {
            output.add(textIn(holder[field]));
        }
    }

    Kind kind_;
    UsageCounts counts_;
    ToolUses toolItems_;
    bool sawItems_ = false;
};

void ReplyMeter::Reader::noteStop(std::string_view reason) {
    hasStopReason = hasStopReason || !reason.empty();
    report.reachedCap =
        report.reachedCap || reason == "length" || reason == "max_tokens" || reason == "max_output_tokens";
}

// The last word counts, because a Responses stream first repeats what was asked for.
void ReplyMeter::Reader::noteServed(const JsonFound& holder) {
    if (report.id.empty()) {
        report.id = textIn(holder["id"]).substr(0, longestId);
    }
    if (const std::string_view model = textIn(holder["model"]); !model.empty() && model != report.model) {
        report.model = model.substr(0, longestId);
    }
    if (const std::string_view tier = textIn(holder["service_tier"]); !tier.empty()) {
        report.variants.clear();
        addVariant(report.variants, "service_tier", tier);
    }
}

Signals ReplyMeter::Reader::readChat(element root) {
    Signals signals{
        .usage = firstObjectOf({root["usage"], root["choices"].at(0)["usage"], root["x_groq"]["usage"]})};
    bool hasChoices = false;
    eachItem(root["choices"], [&](element choice) {
        hasChoices = true;
        for (const JsonFound& message : {choice["delta"], choice["message"]}) {
            addText(message, {"content", "refusal", "reasoning_content", "reasoning"});
            addText(message["audio"], {"transcript"});
            eachItem(message["content"], [&](element part) { addText(part, {"text"}); });
            eachItem(message["tool_calls"],
                     [&](element call) { addToolCall(call["function"], {"name", "arguments"}); });
        }
        const std::string_view reason = textIn(choice["finish_reason"]);
        noteStop(reason);
        signals.endsAnswer = signals.endsAnswer || !reason.empty();
    });
    noteServed(element(root));
    report.isRecognised = report.isRecognised || hasChoices;
    signals.usageIsFinal = signals.isOnlyUsage = signals.usage && !hasChoices;
    return signals;
}

void ReplyMeter::Reader::readItem(element item, bool isUnmeasured) {
    constexpr std::string_view call = "_call";
    sawItems_ = true;
    const std::string_view type = textIn(item["type"]);
    if (isUnmeasured) {
        addToolCall(item, {"name", "arguments"});
        eachItem(item["content"], [&](element part) { addText(part, {"text", "refusal"}); });
    }
    report.wasShortened = report.wasShortened || type == "compaction";

    // Opening a page is free, and a container is paid for once however often it runs.
    const std::string_view action = textIn(item["action"]["type"]);
    if (type == "file_search_call" || type == "image_generation_call" ||
        (type == "web_search_call" && (action.empty() || action == "search"))) {
        ++toolItems_[std::string(type.substr(0, type.size() - call.size()))];
    } else if (type == "code_interpreter_call") {
        toolItems_["code_interpreter"] = 1;
    }

    const std::string_view id = textIn(item["id"]);
    if (!id.empty() && id.size() <= longestId && report.items.size() < mostItemsNoted) {
        const bool isText = type == "message" || type == "function_call" || type == "custom_tool_call";
        const auto kind = type == "reasoning" ? ReplyItem::Kind::Reasoning : ReplyItem::Kind::Other;
        report.items.push_back({std::string(id), isText ? ReplyItem::Kind::Text : kind,
                                isText ? std::ssize(simdjson::minify(item)) : 0});
    }
}

void ReplyMeter::Reader::readResponseEnd(const JsonFound& response) {
    if (!sawItems_) {
        const bool isUnmeasured = output.atMost() == 0;
        eachItem(response["output"], [&](element item) { readItem(item, isUnmeasured); });
    }
    report.id = textIn(response["id"]).substr(0, longestId);
    noteStop(textIn(response["incomplete_details"]["reason"]));
    addToolUses(response["tool_usage"], report.toolUses);
}

Signals ReplyMeter::Reader::readResponse(element root) {
    const std::string_view type = textIn(root["type"]);
    const bool isEvent = type.starts_with("response.");
    if (type.ends_with(".delta") && type != "response.audio.delta") {
        const bool isToolCall = type.contains("_call");
        isToolCall ? addToolCall(root, {"delta"}) : addText(root, {"delta"});
    } else if (const JsonFound item = root["item"]; type == "response.output_item.done" && item.is_object()) {
        readItem(item.value_unsafe(), output.atMost() == 0);
    }
    const JsonFound response = isEvent ? root["response"] : JsonFound(element(root));
    const bool failed = type == "response.failed";
    const bool ends = failed || type == "response.completed" || type == "response.incomplete";
    if (ends || !isEvent) {
        readResponseEnd(response);
    }
    noteServed(response);
    report.isRecognised = report.isRecognised || isEvent || sawItems_;
    return {.usage = firstObjectOf({root["usage"], ends ? response["usage"] : root["usage"]}),
            .endsAnswer = type.ends_with(".done"),
            .isError = failed,
            .isEnd = ends};
}

Signals ReplyMeter::Reader::readMessage(element root) {
    addText(root["delta"], {"text", "thinking"});
    addToolCall(root["delta"], {"partial_json"});
    eachItem(root["content"], [&](element block) {
        addText(block, {"text", "thinking"});
        addToolCall(block, {"name"});
        output.add(isGiven(block["input"]) ? simdjson::minify(block["input"].value_unsafe()) : "");
    });
    const std::string_view type = textIn(root["type"]);
    noteStop(textIn(type == "message_delta" ? root["delta"]["stop_reason"] : root["stop_reason"]));
    noteServed(type == "message_start" ? root["message"] : JsonFound(element(root)));
    report.wasShortened = report.wasShortened || isGiven(root["context_management"]["applied_edits"].at(0));
    report.isRecognised =
        report.isRecognised || type.starts_with("message") || type.starts_with("content_block");
    isAtEndOfAnswer = isAtEndOfAnswer && type != "content_block_start";
    return {.usage = firstObjectOf({root["usage"], root["message"]["usage"]}),
            .usageIsFinal = type == "message_delta",
            .endsAnswer = type == "content_block_stop" || type == "message_delta",
            .isEnd = type == "message_stop"};
}

Signals ReplyMeter::Reader::readAnyDialect(element root) {
    switch (kind_) {
    case Kind::Chat:
        return readChat(root);
    case Kind::Responses:
        return readResponse(root);
    case Kind::Messages:
        return readMessage(root);
    case Kind::Embeddings:
    case Kind::CountTokens:
        break;
    }
    report.isRecognised = report.hasText = isGiven(root["data"].at(0));
    return {.usage = firstObjectOf({root["usage"]})};
}

void ReplyMeter::Reader::noteOutput() {
    ++pieces;
    report.visibleOutput = std::max(output.likely(), pieces);
    report.countCoversOutput = report.isComplete = isAtEndOfAnswer = false;
}

// Strict JSON has no room for half an emoji, which is what a reply cut at its cap can end in. Such a reply
// is billed all the same, so its usage is read on its own.
ReplyMeter::Event ReplyMeter::Reader::salvage(std::string_view json) {
    noteOutput();
    const std::size_t start = json.find('{', json.rfind(R"("usage")"));
    int depth = 0;
    for (std::size_t end = start; end < json.size(); ++end) {
        depth += (json[end] == '{' ? 1 : 0) - (json[end] == '}' ? 1 : 0);
        if (depth == 0) {
            tallyUsage(parseJson(json.substr(start, end + 1 - start)), counts_, report);
            break;
        }
    }
    report.hasUnreadable = report.hasUnreadable || !report.countCoversOutput;
    return Event::Output;
}

ReplyMeter::Event ReplyMeter::Reader::read(std::string_view json) {
    if (json.starts_with("[DONE]")) {
        report.isComplete = true;
        return Event::End;
    }
    element root;
    if (json.empty() || parseJson(json).get(root) != simdjson::SUCCESS) {
        return !json.contains('{') ? Event::Other : salvage(json);
    }
    const TokenCount bytesBefore = output.atMost();
    const Signals signals = readAnyDialect(root);
    const bool hasOutput = output.atMost() > bytesBefore;
    if (hasOutput) {
        noteOutput();
    }
    if (signals.usage) {
        tallyUsage(*signals.usage, counts_, report);
    }
    for (const auto& [tool, count] : toolItems_) {
        report.toolUses[tool] = std::max(report.toolUses[tool], count);
    }
    const bool isError = signals.isError || isGiven(root["error"]) || textIn(root["object"]) == "error" ||
                         textIn(root["type"]) == "error";
    report.hasError = report.hasError || isError;
    report.isComplete = report.isComplete || signals.isEnd || signals.usageIsFinal;
    isAtEndOfAnswer = isAtEndOfAnswer || signals.endsAnswer;

    if (signals.isEnd || hasOutput) {
        return signals.isEnd ? Event::End : Event::Output;
    }
    if (isError) {
        return Event::Error;
    }
    return signals.isOnlyUsage ? Event::UsageOnly : Event::Other;
}

ReplyMeter::ReplyMeter(const Dialect& dialect) : reader_(std::make_unique<Reader>(dialect.kind)) {}
ReplyMeter::~ReplyMeter() = default;
ReplyMeter::ReplyMeter(ReplyMeter&& other) noexcept = default;
ReplyMeter& ReplyMeter::operator=(ReplyMeter&& other) noexcept = default;

ReplyMeter::Event ReplyMeter::read(std::string_view json) {
    return reader_->read(json);
}

const ReplyReport& ReplyMeter::report() const {
    return reader_->report;
}

bool ReplyMeter::isAtEndOfAnswer() const {
    return reader_->isAtEndOfAnswer;
}

bool ReplyMeter::hasStopReason() const {
    return reader_->hasStopReason;
}

bool ReplyMeter::isPlainlyPast(TokenCount cap) const {
    constexpr TokenCount slack = 16;
    // Some relays send a token in several pieces, and some text has few tokens, but not both by half.
    const TokenCount byBothMeasures = std::min(reader_->output.likely(), reader_->pieces) * 2 / 3;
    return std::max(byBothMeasures, reader_->output.atLeast()) > cap + slack;
}

} // namespace headgate
