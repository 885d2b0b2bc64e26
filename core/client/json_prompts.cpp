#include "core/client/json_prompts.h"

#include "core/relay/request_fields.h"

#include <algorithm>

namespace headgate {
namespace {

using simdjson::dom::object;

// Data sets carry labels and expected answers, which a relay would refuse or a model should not see.
constexpr std::array<std::string_view, 20> parameters{"model",
                                                      "max_tokens",
                                                      "max_completion_tokens",
                                                      "temperature",
                                                      "top_p",
                                                      "n",
                                                      "stop",
                                                      "seed",
                                                      "tools",
                                                      "tool_choice",
                                                      "parallel_tool_calls",
                                                      "response_format",
                                                      "reasoning_effort",
                                                      "presence_penalty",
                                                      "frequency_penalty",
                                                      "logit_bias",
                                                      "logprobs",
                                                      "top_logprobs",
                                                      "stream",
                                                      "stream_options"};

std::string nameIn(const RequestField& field) {
    return field.value.is_number() ? simdjson::minify(field.value) : std::string(field.text());
}

void readMessages(const RequestField& field, GivenRow& row) {
    const auto messages = field.as<simdjson::dom::array>("a list");
    if (messages.size() == 0) {
        throw BadInput("Its 'messages' are empty.");
    }
    row.messages = simdjson::minify(field.value);
    for (const simdjson::dom::element message : messages) {
        const std::string_view role = textIn(message["role"]);
        row.hasSystemMessage = row.hasSystemMessage || role == "system" || role == "developer";
    }
}

/// Without the fields that are null, which is how tables write empty cells.
std::vector<RequestField> fieldsOf(const object& whole) {
    std::vector<RequestField> fields;
    std::set<std::string_view> seen;
    for (const auto [name, value] : whole) {
        if (!seen.insert(name).second) {
            throw BadInput("It has the field '{}' twice.", name);
        }
        if (!value.is_null()) {
            fields.push_back({name, value});
        }
    }
    return fields;
}

void readBatchLine(const object& line, GivenRow& row) {
    if (const std::string_view url = textIn(line["url"]); !url.empty()) {
        row.dialect = Dialect::at(url);
        if (row.dialect == nullptr) {
            throw BadInput("A gateway does not serve its url, '{}'; use one such as /v1/chat/completions.",
                           url);
        }
    }
    const RequestField body{"body", line["body"].value()};
    for (const RequestField& field : fieldsOf(body.as<object>("an object"))) {
        if (field.name == "messages" && row.dialect == &chatDialect) {
            readMessages(field, row);
            continue;
        }
        if (field.name == "user") {
            row.user = field.text();
        }
        row.fields.emplace_back(field.name, simdjson::minify(field.value));
    }
}

void readPlainField(const RequestField& field, GivenRow& row, PromptCollector& collector) {
    if (field.name == "prompt") {
        row.prompt = field.text();
    } else if (field.name == "system") {
        row.system = field.text();
    } else if (field.name == "messages") {
        readMessages(field, row);
    } else if (std::ranges::contains(parameters, field.name)) {
        row.fields.emplace_back(field.name, simdjson::minify(field.value));
    } else {
        collector.ignore(std::string(field.name));
    }
}

} // namespace

GivenRow readJsonPrompt(std::string_view line, PromptCollector& collector) {
    object whole;
    if (parseJson(line).get(whole) != simdjson::SUCCESS) {
        throw BadInput("It is not a whole JSON object; JSONL has one on each line, with no comma after it.");
    }
    GivenRow row;
    const bool isBatchLine = whole["body"].is_object();
    for (const RequestField& field : fieldsOf(whole)) {
        if (field.name == "custom_id" || (field.name == "id" && !isGiven(whole["custom_id"]))) {
            row.id = nameIn(field);
        } else if (field.name == "user") {
            row.user = nameIn(field);
        } else if (!isBatchLine) {
            readPlainField(field, row, collector);
        } else if (field.name != "body" && field.name != "url" && field.name != "method") {
            collector.ignore(std::string(field.name));
        }
    }
    if (isBatchLine) {
        readBatchLine(whole, row);
    }
    if (row.dialect == &chatDialect && row.prompt.empty() == row.messages.empty()) {
        throw BadInput("It needs either a 'prompt' or 'messages', and has {}.",
                       row.prompt.empty() ? "neither" : "both");
    }
    return row;
}

} // namespace headgate
