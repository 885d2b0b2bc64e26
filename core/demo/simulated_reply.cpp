#include "core/demo/simulated_reply.h"

#include "core/http/json.h"

namespace headgate {
namespace {

using Kind = Dialect::Kind;

constexpr std::array<std::string_view, 48> replyWords{
    "This",    "reply",   "is",      "simulated:", "no",     "model",   "read",     "your",
    "prompt,", "and",     "nothing", "was",        "really", "billed.", "The",      "call",
    "did",     "take",    "the",     "real",       "path,",  "though.", "It",       "was",
    "routed,", "checked", "against", "every",      "limit",  "in",      "one",      "step,",
    "held",    "at",      "its",     "worst-case", "cost,",  "and",     "then",     "settled",
    "at",      "the",     "usage",   "that",       "the",    "relay",   "reported", "back."};

std::string wordAt(TokenCount index) {
    return (index == 0 ? "" : " ") +
           std::string(replyWords.at(static_cast<std::size_t>(index) % replyWords.size()));
}

std::string chunk(const std::string& json) {
    return "data: " + json + "\n\n";
}

std::string event(std::string_view type, std::string_view fields) {
    return fmt::format("event: {0}\ndata: {{\"type\":\"{0}\"{1}{2}}}\n\n", type, fields.empty() ? "" : ",",
                       fields);
}

std::string outputItem(std::string_view content) {
    return fmt::format(R"({{"type":"message","id":"item","role":"assistant","content":[{}]}})", content);
}

std::string outputText(std::string_view text) {
    return fmt::format(R"({{"type":"output_text","text":"{}","annotations":[]}})", text);
}

} // namespace

std::string SimulatedReply::text() const {
    std::string words;
    for (TokenCount index = 0; index < usage_.output; ++index) {
        words += wordAt(index);
    }
    return words;
}

std::string SimulatedReply::usageField() const {
    const auto& [input, output, cached, cacheWrite, cacheWriteHour, reasoning, audioInput, audioOutput] =
        usage_;
    if (!reportsUsage_) {
        return "";
    }
    if (request_.dialect->vendor == Vendor::Anthropic) {
        return fmt::format(
            R"(,"usage":{{"input_tokens":{},"output_tokens":{},"cache_read_input_tokens":{},)"
            R"("cache_creation_input_tokens":{},"cache_creation":{{"ephemeral_1h_input_tokens":{}}}}})",
            input - cached - cacheWrite, output, cached, cacheWrite, cacheWriteHour);
    }
    if (request_.dialect->kind == Kind::Embeddings) {
        return fmt::format(R"(,"usage":{{"prompt_tokens":{0},"total_tokens":{0}}})", input);
    }
    const bool isChat = request_.dialect->kind == Kind::Chat;
    return fmt::format(R"(,"usage":{{"{0}_tokens":{2},"{1}_tokens":{3},"total_tokens":{4},)"
                       R"("{0}_tokens_details":{{"cached_tokens":{5},"cache_write_tokens":{6}}},)"
                       R"("{1}_tokens_details":{{"reasoning_tokens":{7}}}}})",
                       isChat ? "prompt" : "input", isChat ? "completion" : "output", input, output,
                       input + output, cached, cacheWrite, reasoning);
}

std::string SimulatedReply::chat(std::string_view choices, std::string_view more) const {
    return fmt::format(
        R"({{"id":"{}","object":"chat.completion{}","created":{},"model":{},"choices":[{}]{}}})", id,
        request_.streams ? ".chunk" : "", systemNow().time_since_epoch() / 1s, jsonString(request_.model),
        choices, more);
}

std::string SimulatedReply::response(bool isDone) const {
    return fmt::format(
        R"({{"id":"{}","object":"response","model":{},"status":"{}","error":null,"output":[{}]{}}})", id,
        jsonString(request_.model), isDone ? "completed" : "in_progress",
        isDone ? outputItem(outputText(text())) : "", isDone ? usageField() : R"(,"usage":null)");
}

std::string SimulatedReply::message(bool isDone) const {
    Usage soFar = usage_;
    soFar.output = isDone ? usage_.output : std::min<TokenCount>(usage_.output, 1);
    const std::string stopReason = jsonString(hitCap() ? "max_tokens" : "end_turn");
    return fmt::format(
        R"({{"id":"{}","type":"message","role":"assistant","model":{},"content":[{}],"stop_reason":{}{}}})",
        id, jsonString(request_.model), isDone ? fmt::format(R"({{"type":"text","text":"{}"}})", text()) : "",
        isDone ? stopReason : "null", SimulatedReply(request_, soFar, reportsUsage_).usageField());
}

std::string SimulatedReply::whole() const {
    std::vector<std::string> vectors;
    switch (request_.dialect->kind) {
    case Kind::Chat:
        return chat(
            fmt::format(
                R"({{"index":0,"message":{{"role":"assistant","content":"{}"}},"finish_reason":"{}"}})",
                text(), hitCap() ? "length" : "stop"),
            usageField());
    case Kind::Responses:
        return response(true);
    case Kind::Messages:
        return message(true);
    case Kind::CountTokens:
        return fmt::format(R"({{"input_tokens":{}}})", usage_.input);
    case Kind::Embeddings:
        break;
    }
    const bool inBase64 = request_.body.contains("\"base64\"");
    for (std::int64_t index = 0; index < request_.inputs; ++index) {
        vectors.push_back(fmt::format(R"({{"object":"embedding","index":{},"embedding":{}}})", index,
                                      inBase64 ? jsonString("AACAPwAAAAA=") : "[1,0]"));
    }
    return fmt::format(R"({{"object":"list","model":{},"data":[{}]{}}})", jsonString(request_.model),
                       joined(vectors, ","), usageField());
}

std::string SimulatedReply::opening() const {
    if (request_.dialect->kind == Kind::Responses) {
        return event("response.created", R"("response":)" + response(false)) +
               event("response.output_item.added", R"("output_index":0,"item":)" + outputItem("")) +
               event("response.content_part.added",
                     R"("item_id":"item","output_index":0,"content_index":0,"part":)" + outputText(""));
    }
    if (request_.dialect->kind == Kind::Messages) {
        return event("message_start", R"("message":)" + message(false)) + event("ping", "") +
               event("content_block_start", R"("index":0,"content_block":{"type":"text","text":""})");
    }
    return "";
}

std::string SimulatedReply::word(TokenCount index) const {
    if (request_.dialect->kind == Kind::Responses) {
        return event("response.output_text.delta",
                     fmt::format(R"("item_id":"item","output_index":0,"content_index":0,"delta":"{}")",
                                 wordAt(index)));
    }
    if (request_.dialect->kind == Kind::Messages) {
        return event("content_block_delta",
                     fmt::format(R"("index":0,"delta":{{"type":"text_delta","text":"{}"}})", wordAt(index)));
    }
    return chunk(chat(fmt::format(R"({{"index":0,"delta":{{{}"content":"{}"}},"finish_reason":null}})",
                                  index == 0 ? R"("role":"assistant",)" : "", wordAt(index))));
}

std::string SimulatedReply::closing() const {
    if (request_.dialect->kind == Kind::Responses) {
        return event("response.completed", R"("response":)" + response(true));
    }
    if (request_.dialect->kind == Kind::Messages) {
        const std::string usage =
            reportsUsage_ ? fmt::format(R"(,"usage":{{"output_tokens":{}}})", usage_.output) : "";
        return event("content_block_stop", R"("index":0)") +
               event("message_delta", fmt::format(R"("delta":{{"stop_reason":"{}"}}{})",
                                                  hitCap() ? "max_tokens" : "end_turn", usage)) +
               event("message_stop", "");
    }
    return chunk(chat(fmt::format(R"({{"index":0,"delta":{{}},"finish_reason":"{}"}})",
                                  hitCap() ? "length" : "stop"))) +
           (request_.wantsUsage && reportsUsage_ ? chunk(chat("", usageField())) : "") + chunk("[DONE]");
}

} // namespace headgate
