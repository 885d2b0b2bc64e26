#include "core/relay/api_request.h"

#include "core/http/json.h"
#include "core/relay/input_reader.h"
#include "core/relay/request_tools.h"
#include "core/relay/service_variant.h"

namespace headgate {
namespace {

using simdjson::dom::element;
using Kind = Dialect::Kind;

constexpr std::int64_t mostChoices = 128;

/// Every name under which some relay takes a cap.
constexpr std::array<std::string_view, 7> capNames{
    "max_tokens", "max_completion_tokens", "max_output_tokens", "max_new_tokens", "max_gen_len", "n_predict",
    "num_predict"};
constexpr std::array<std::string_view, 5> choiceNames{"n", "best_of", "n_cmpl", "num_return_sequences",
                                                      "candidate_count"};
/// The IDs of input that is kept at the relay, and that can change there.
constexpr std::array<std::string_view, 3> changingInputFields{"conversation", "prompt", "thread"};
/// The fields besides the messages that shape what the relay counts, in the order in which they are hashed.
constexpr std::array<std::string_view, 11> settingFields{
    "system",   "instructions",    "tools", "functions",     "tool_choice",       "mcp_servers",
    "thinking", "response_format", "text",  "output_config", "context_management"};
/// Relays differ on which of two they obey, so each of these must be given once.
constexpr auto meteredFields = [] {
    constexpr std::array<std::string_view, 21> others{
        "model",        "user",   "messages",   "input",         "stream",     "stream_options",
        "background",   "models", "fallbacks",  "plugins",       "reasoning",  "previous_response_id",
        "service_tier", "speed",  "modalities", "inference_geo", "min_tokens", "max_tool_calls",
        "truncation",   "store",  "extra_body"};
    std::array<std::string_view, others.size() + capNames.size() + choiceNames.size() +
                                     changingInputFields.size() + settingFields.size()>
        all;
    auto* end = std::ranges::copy(others, all.begin()).out;
    end = std::ranges::copy(capNames, end).out;
    end = std::ranges::copy(choiceNames, end).out;
    end = std::ranges::copy(changingInputFields, end).out;
    std::ranges::copy(settingFields, end);
    return all;
}();

std::string promptIn(const JsonFound& content) {
    if (content.is_string()) {
        return abridgedPrompt(textIn(content));
    }
    std::string text;
    eachItem(content, [&](element part) { text += textIn(part["text"]); });
    return abridgedPrompt(text);
}

/// Some relays lay the fields of 'extra_body' over the body's own.
void refuseOverrides(const RequestField& field) {
    const auto isInside = [&](std::string_view name) {
        return name != "thinking" && name != "reasoning" && isGiven(field.value[name]);
    };
    if (field.name != "extra_body") {
        return;
    }
    if (const auto* found = std::ranges::find_if(meteredFields, isInside); found != meteredFields.end()) {
        throw BadInput("'{}' cannot be metered inside 'extra_body'; move it out of there.", *found);
    }
}

bool namesGoogleCache(const RequestField& field) {
    return field.name == "cached_content" || isGiven(field.value["cached_content"]) ||
           isGiven(field.value["google"]["cached_content"]);
}

/// Reads the fields of one request. The input is measured last, because its parts must be hashed in one
/// order.
class RequestReader {
public:
    explicit RequestReader(ApiRequest& request) : request_(request), dialect_(*request.dialect) {}

    void read(const RequestField& field);
    void measureInput();

private:
    bool readCap(const RequestField& field);
    bool readOption(const RequestField& field);
    void readReasoning(const RequestField& field);
    void readOther(const RequestField& field);
    void readStreamOptions(const RequestField& field);
    void readConversation(InputReader& reader);
    void readThingsToEmbed();

    ApiRequest& request_;
    const Dialect& dialect_;
    std::optional<RequestField> input_;
    std::array<std::optional<element>, settingFields.size()> settings_;
    std::vector<element> rest_;
    std::string_view previousResponse_;
    std::optional<TokenCount> rivalCap_;
    std::optional<std::int64_t> toolCalls_;
};

bool RequestReader::readCap(const RequestField& field) {
    if (!dialect_.hasOutput() || !isOneOf(field.name, capNames)) {
        return false;
    }
    if (isOneOf(field.name, dialect_.capFields)) {
        const TokenCount least = dialect_.kind == Kind::Messages ? 0 : 1; // Zero only warms the cache.
        request_.caps.at(field.name == dialect_.capFields.front() ? 0 : 1) =
            field.count(least, mostTokensPerCall);
        return true;
    }
    request_.rivalCaps.push_back(field.name);
    if (field.as<double>("a number") > 0) { // Otherwise it means that there is no cap.
        rivalCap_ = std::max<std::optional<TokenCount>>(rivalCap_, field.count(1, mostTokensPerCall));
    }
    return true;
}

void RequestReader::readStreamOptions(const RequestField& field) {
    for (const auto [name, value] : field.as<simdjson::dom::object>("an object")) {
        if (name == "include_usage" && !value.is_null()) {
            request_.wantsUsage = RequestField{name, value}.flag();
        }
    }
    request_.streamOptions = simdjson::minify(field.value);
}

// Returns whether the field is one that adds no input.
bool RequestReader::readOption(const RequestField& field) {
    const std::string_view name = field.name;
    if (name == "model") {
        request_.model = field.text();
    } else if (name == "user") {
        request_.named.user = field.text();
    } else if (isOneOf(name, choiceNames)) {
        request_.choices = std::max(request_.choices, field.count(1, mostChoices));
    } else if (name == "stream") {
        request_.streams = field.flag() && dialect_.hasOutput();
    } else if (name == "stream_options") {
        readStreamOptions(field);
    } else if (name == "store" && dialect_.kind == Kind::Responses) {
        request_.isStored = field.flag();
    } else if (name == "min_tokens") {
        request_.capMustExceed = std::max(request_.capMustExceed, field.count(0, mostTokensPerCall) - 1);
    } else if (name == "max_tool_calls") {
        toolCalls_ = field.count(0, mostTokensPerCall);
    } else if (isOneOf(name, variantFields)) {
        addVariant(request_.surcharges.variants, name, field.text());
    } else if (name == "previous_response_id") {
        previousResponse_ = field.text();
    } else {
        return readCap(field);
    }
    return true;
}

void RequestReader::readReasoning(const RequestField& field) {
    const std::string_view effort = field.value.is_string() ? field.text() : textIn(field.value["effort"]);
    request_.asksForReasoning = effort != "none" && textIn(field.value["type"]) != "disabled";
    for (const char* name : {"budget_tokens", "max_tokens"}) {
        if (const JsonFound budget = field.value[name]; isGiven(budget)) {
            request_.capMustExceed =
                std::max(request_.capMustExceed,
                         RequestField{name, budget.value_unsafe()}.count(0, mostTokensPerCall));
        }
    }
}

// Any other field may be input too: instructions, tools, a response schema, or something that only this
// relay knows.
void RequestReader::readOther(const RequestField& field) {
    const std::string_view name = field.name;
    if (name == "thinking" || name == "reasoning" || name == "reasoning_effort") {
        readReasoning(field);
    } else if (name == "tools" || name == "functions") {
        request_.hasTools = request_.hasTools || isGiven(field.value.at(0));
    } else if (name == "metadata" && dialect_.vendor == Vendor::Anthropic) {
        request_.named.metadataUserId = textIn(field.value["user_id"]);
    } else if (name == "safety_identifier") {
        request_.named.safetyIdentifier = textIn(element(field.value));
    } else if (name == "modalities") {
        request_.surcharges.audioOutput = simdjson::minify(field.value).contains("audio");
    } else if (name == "cache_control") {
        request_.surcharges.hourCache = textIn(field.value["ttl"]) == "1h";
    } else if (name == "transforms" || (name == "truncation" && textIn(element(field.value)) != "disabled")) {
        request_.isCountLasting = false;
    } else if ((isOneOf(name, changingInputFields) && dialect_.kind != Kind::Chat) ||
               namesGoogleCache(field)) {
        ++request_.input.unsized;
        request_.isCountLasting = false;
    }
    readToolsAndModels(field, request_);
    if (const auto* setting = std::ranges::find(settingFields, name); setting != settingFields.end()) {
        settings_.at(static_cast<std::size_t>(setting - settingFields.begin())) = field.value;
    } else {
        rest_.push_back(field.value);
    }
}

void RequestReader::read(const RequestField& field) {
    if (field.name == dialect_.inputField) {
        input_ = field;
    } else if (field.name == "background" && field.flag()) {
        throw BadInput(
            "A call in the background would end where it cannot be metered; leave out 'background'.");
    } else if (!readOption(field)) {
        refuseOverrides(field);
        readOther(field);
    }
}

void RequestReader::readConversation(InputReader& reader) {
    if (dialect_.kind == Kind::Responses && input_->value.is_string()) {
        reader.readMessage(input_->value);
        request_.prompt = abridgedPrompt(input_->text());
        return;
    }
    std::optional<element> lastPrompt;
    for (const element message : input_->as<simdjson::dom::array>("a list")) {
        RequestField{input_->name, message}.as<simdjson::dom::object>("a list of objects");
        reader.readMessage(message);
        if (textIn(message["role"]) == "user") {
            lastPrompt = message;
        } else if (const JsonFound tools = message["tools"]; tools.is_array()) {
            readToolsAndModels({"tools", tools.value_unsafe()}, request_);
        }
    }
    request_.prompt = lastPrompt ? promptIn((*lastPrompt)["content"]) : "";
}

void RequestReader::readThingsToEmbed() {
    InputSize& size = request_.input;
    if (input_->value.is_string()) {
        size.text.add(input_->text());
        return;
    }
    std::int64_t inputs = 0;
    for (const element item : input_->as<simdjson::dom::array>("text or a list")) {
        inputs += item.is_number() ? 0 : 1;
        if (item.is_number() || item.is_array()) {
            size.tokens += item.is_array() ? static_cast<TokenCount>(simdjson::dom::array(item).size()) : 1;
        } else {
            InputReader(request_).readRest(item);
        }
    }
    request_.inputs = std::max<std::int64_t>(inputs, 1);
}

void RequestReader::measureInput() {
    const bool hasInput = input_ || !previousResponse_.empty() || request_.input.unsized > 0;
    if (request_.model.empty() || !hasInput) {
        throw BadInput("A call to /v1{} needs 'model' and '{}'.", dialect_.path, dialect_.inputField);
    }
    const bool continuesStoredInput = !previousResponse_.empty() || request_.input.unsized > 0;
    InputReader reader(request_, request_.body);
    for (std::size_t index = 0; index < settings_.size(); ++index) {
        const std::optional<element>& setting = settings_.at(index);
        if (setting && settingFields.at(index) == "system" && setting->is_array()) {
            eachItem(element(*setting), [&](element block) {
                isShortBlock(block) ? rest_.push_back(block) : reader.readSetting("system", block);
            });
        } else if (setting) {
            reader.readSetting(settingFields.at(index), *setting);
        }
    }
    if (input_) {
        dialect_.kind == Kind::Embeddings ? readThingsToEmbed() : readConversation(reader);
    }
    for (const element value : rest_) {
        reader.readRest(value);
    }
    if (continuesStoredInput) { // The messages are then not the beginning of the input.
        request_.prefixes.clear();
    }
    if (!previousResponse_.empty()) {
        request_.storedIds.emplace_back(previousResponse_);
        ++request_.input.storedIds;
    }
    settleToolUses(toolCalls_, request_);
    const std::optional<TokenCount> own = std::ranges::max(request_.caps);
    request_.cap = own ? own : rivalCap_;
}

} // namespace

ApiRequest::ApiRequest(std::string json, const Dialect& spoken)
    : dialect(&spoken), body(std::move(json)), isStored(spoken.kind == Kind::Responses) {
    isFree = spoken.isFree();
    hasOutput = spoken.hasOutput();
    RequestReader reader(*this);
    readRequestFields(body, meteredFields, [&reader](const RequestField& field) { reader.read(field); });
    reader.measureInput();
    checkName(model);
}

std::optional<EditedJson> ApiRequest::changedFor(const RequestChanges& changes) const {
    const bool isChat = dialect->kind == Kind::Chat;
    std::vector<JsonField> fields;
    if (changes.model != model) {
        fields.push_back({"model", jsonString(changes.model)});
    }
    if (changes.cap && hasOutput) {
        const std::string number = std::to_string(*changes.cap);
        const std::size_t obeyed = isChat ? static_cast<std::size_t>(changes.capField) : 0;
        for (std::size_t index = 0; index < caps.size(); ++index) {
            if (caps.at(index) != (index == obeyed ? changes.cap : std::nullopt)) {
                fields.push_back(
                    {dialect->capFields.at(index), index == obeyed ? std::optional(number) : std::nullopt});
            }
        }
        for (const std::string_view rival : rivalCaps) {
            fields.push_back({rival, number});
        }
    }
    if (isChat && streams && !wantsUsage && changes.asksForUsage) {
        fields.push_back({"stream_options", withFields(streamOptions, {{"include_usage", "true"}})});
    }
    return fields.empty() ? std::nullopt : std::optional(EditedJson(body, fields));
}

} // namespace headgate
