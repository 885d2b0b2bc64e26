#include "core/relay/chat_request.h"

#include "core/relay/json.h"
#include "core/relay/json_parser.h"

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <bitset>
#include <cmath>

namespace headgate {
namespace {

using simdjson::dom::element;
using Type = simdjson::dom::element_type;

constexpr std::int64_t mostChoices = 128;
constexpr TokenCount framing = 64;
constexpr TokenCount framingWithTools = 1024;
constexpr TokenCount likelyAttachment = 800;

enum class Field { Model, Messages, Stream, StreamOptions, MaxTokens, MaxCompletionTokens, Choices, User };
constexpr Words<Field, 8> fieldWords{
    "a field",
    {"model", "messages", "stream", "stream_options", "max_tokens", "max_completion_tokens", "n", "user"}};

template <typename Value>
Value valueOf(element value, std::string_view field, std::string_view expected) {
    Value result{};
    if (value.get(result) != simdjson::SUCCESS) {
        throw BadInput("'{}' must be {}.", field, expected);
    }
    return result;
}

std::int64_t countOf(element value, std::string_view field, std::int64_t largest) {
    const auto number = valueOf<double>(value, field, "a whole number");
    if (number < 1 || number > static_cast<double>(largest) || number != std::floor(number)) {
        throw BadInput("'{}' must be a whole number from 1 to {}.", field, largest);
    }
    return static_cast<std::int64_t>(number);
}

std::string_view textAt(element object, std::string_view field) {
    std::string_view text;
    return object[field].get(text) == simdjson::SUCCESS ? text : std::string_view();
}

void addStrings(element value, TextSize& size) {
    if (value.type() == Type::STRING) {
        size.add(value.get_string().value_unsafe());
    } else if (value.type() == Type::ARRAY) {
        for (const element item : simdjson::dom::array(value)) {
            addStrings(item, size);
        }
    } else if (value.type() == Type::OBJECT) {
        for (const auto field : simdjson::dom::object(value)) {
            addStrings(field.value, size);
        }
    }
}

// An attachment's data is base64, which says nothing about its tokens.
void readPart(element part, ChatRequest& request) {
    if (!part.is_object()) {
        addStrings(part, request.text);
        return;
    }
    for (const auto [name, value] : simdjson::dom::object(part)) {
        if (name == "image_url" || name == "input_audio" || name == "file" || name == "video_url") {
            ++request.attachments;
            request.hasImages = request.hasImages || name == "image_url";
        } else {
            addStrings(value, request.text);
        }
    }
}

std::string textOf(element content) {
    if (content.is_string()) {
        return std::string(content.get_string().value_unsafe());
    }
    std::string text;
    if (content.is_array()) {
        for (const element part : simdjson::dom::array(content)) {
            text += textAt(part, "text");
        }
    }
    return text;
}

void readMessages(element messages, ChatRequest& request) {
    std::optional<element> lastPrompt;
    for (const element message : valueOf<simdjson::dom::array>(messages, "messages", "a list")) {
        for (const auto [name, value] :
             valueOf<simdjson::dom::object>(message, "messages", "a list of objects")) {
            if (name == "content" && value.is_array()) {
                for (const element part : simdjson::dom::array(value)) {
                    readPart(part, request);
                }
            } else {
                addStrings(value, request.text);
            }
            if (name == "content" && textAt(message, "role") == "user") {
                lastPrompt = value;
            }
        }
    }
    request.prompt = lastPrompt ? textOf(*lastPrompt) : "";
}

void readStreamOptions(element options, ChatRequest& request) {
    for (const auto [name, value] : valueOf<simdjson::dom::object>(options, "stream_options", "an object")) {
        if (name == "include_usage" && !value.is_null()) {
            request.wantsUsage = valueOf<bool>(value, name, "true or false");
        }
    }
    request.streamOptions = simdjson::minify(options);
}

void readField(Field field, element value, ChatRequest& request) {
    const std::string_view name = fieldWords.all.at(static_cast<std::size_t>(field));
    switch (field) {
    case Field::Model:
        request.model = valueOf<std::string_view>(value, name, "text");
        break;
    case Field::Messages:
        readMessages(value, request);
        break;
    case Field::Stream:
        request.streams = valueOf<bool>(value, name, "true or false");
        break;
    case Field::StreamOptions:
        readStreamOptions(value, request);
        break;
    case Field::MaxTokens:
        request.maxTokens = countOf(value, name, mostTokensPerCall);
        break;
    case Field::MaxCompletionTokens:
        request.maxCompletionTokens = countOf(value, name, mostTokensPerCall);
        break;
    case Field::Choices:
        request.choices = countOf(value, name, mostChoices);
        break;
    case Field::User:
        request.user = valueOf<std::string_view>(value, name, "text");
        break;
    }
}

// Any other field may be input too: tools, a response schema, or something that only this relay knows.
void readOtherField(std::string_view name, element value, ChatRequest& request) {
    if (value.is_object() || value.is_array()) {
        const std::string json = simdjson::minify(value);
        request.text.add(json);
        request.hasTools = request.hasTools || ((name == "tools" || name == "functions") && json != "[]");
    } else {
        addStrings(value, request.text);
    }
}

} // namespace

ChatRequest::ChatRequest(std::string json) : body(std::move(json)) {
    simdjson::dom::object root;
    if (const auto error = parseJson(body).get(root); error != simdjson::SUCCESS) {
        throw BadInput("The body is not a valid JSON object ({}).", simdjson::error_message(error));
    }
    std::bitset<fieldWords.all.size()> seen;
    for (const auto member : root) {
        const auto* known = std::ranges::find_if(fieldWords.all, [&](std::string_view word) {
            return word.size() == member.key.size() && boost::iequals(word, member.key);
        });
        if (known == fieldWords.all.end()) {
            readOtherField(member.key, member.value, *this);
            continue;
        }
        // Relays differ on which of two they obey, and some ignore case.
        const auto index = static_cast<std::size_t>(known - fieldWords.all.begin());
        if (seen.test(index) || *known != member.key) {
            throw BadInput("'{}' must be given once, in lower case.", *known);
        }
        seen.set(index);
        if (!member.value.is_null()) {
            readField(static_cast<Field>(index), member.value, *this);
        }
    }
    if (model.empty() || !seen.test(static_cast<std::size_t>(Field::Messages))) {
        throw BadInput("A chat completion needs 'model' and 'messages'.");
    }
    checkName(model);
}

TokenCount ChatRequest::inputAtMost(const Model& target) const {
    const TokenCount most =
        text.atMost() + attachments * target.attachmentTokens + (hasTools ? framingWithTools : framing);
    return std::min(most, target.maxInput.value_or(mostTokensPerCall));
}

TokenCount ChatRequest::inputLikely(const Model& target) const {
    return std::min(text.likely() + attachments * std::min(target.attachmentTokens, likelyAttachment),
                    mostTokensPerCall);
}

std::string ChatRequest::bodyFor(const Model& target, const std::string& upstreamName,
                                 std::optional<TokenCount> bindingCap) const {
    std::vector<JsonField> fields;
    if (upstreamName != model) {
        fields.push_back({"model", jsonString(upstreamName)});
    }
    if (bindingCap) {
        for (const auto& [field, given] : {std::pair(CapField::MaxTokens, maxTokens),
                                           std::pair(CapField::MaxCompletionTokens, maxCompletionTokens)}) {
            const std::optional<TokenCount> due = field == target.capField ? bindingCap : std::nullopt;
            if (given != due) {
                fields.push_back({capFieldWords.all.at(static_cast<std::size_t>(field)),
                                  due ? std::optional(std::to_string(*due)) : std::nullopt});
            }
        }
    }
    if (streams && !wantsUsage && target.askForUsage) {
        fields.push_back({"stream_options", withFields(streamOptions, {{"include_usage", "true"}})});
    }
    return fields.empty() ? body : withFields(body, fields);
}

} // namespace headgate
