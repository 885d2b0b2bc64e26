#include "core/http/json.h"

#include "core/http/json_parser.h"

#include <QJsonArray>
#include <QJsonDocument>

#include <algorithm>

namespace headgate {
namespace {

struct Member {
    std::string name;
    std::size_t start = 0; ///< Of its name's opening quote.
};

std::vector<Member> membersOf(const std::string& object) {
    thread_local simdjson::ondemand::parser parser;
    const bool isPadded = object.capacity() - object.size() >= simdjson::SIMDJSON_PADDING;
    const simdjson::padded_string copy =
        isPadded ? simdjson::padded_string() : simdjson::padded_string(object);
    const auto padded = isPadded ? simdjson::padded_string_view(object) : simdjson::padded_string_view(copy);
    simdjson::ondemand::document document;
    const simdjson::error_code error = parser.iterate(padded).get(document);
    if (error == simdjson::MEMALLOC) {
        parser = simdjson::ondemand::parser();
        throw std::bad_alloc();
    }
    if (error != simdjson::SUCCESS) {
        throw simdjson::simdjson_error(error);
    }
    std::vector<Member> members;
    for (simdjson::ondemand::field field : document.get_object()) {
        const auto start = static_cast<std::size_t>(field.key().raw() - padded.data()) - 1;
        members.push_back({std::string(field.unescaped_key().value()), start});
    }
    return members;
}

std::string compactJson(const QJsonValue& value) {
    const QByteArray list = QJsonDocument(QJsonArray{value}).toJson(QJsonDocument::Compact);
    return list.sliced(1, list.size() - 2).toStdString();
}

// A parser that has failed to grow has lost its buffers and does not know it, so the next text would crash
// it.
template <typename... Text>
JsonFound parseWith(simdjson::dom::parser& parser, const Text&... text) {
    JsonFound found = parser.parse(text...);
    if (found.error() == simdjson::MEMALLOC) {
        parser = simdjson::dom::parser();
    }
    return found;
}

simdjson::dom::parser& threadsParser() {
    thread_local simdjson::dom::parser parser;
    return parser;
}

void appendJsonString(std::string& json, std::string_view text) {
    if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
        ((json += '"') += text) += '"';
    } else {
        json += compactJson(QString::fromUtf8(text));
    }
}

} // namespace

JsonFound parseJson(std::string_view text) {
    return parseWith(threadsParser(), text.data(), text.size());
}

JsonFound parseJsonInPlace(const std::string& text) {
    return parseWith(threadsParser(), text);
}

std::string jsonString(std::string_view text) {
    std::string json;
    appendJsonString(json, text);
    return json;
}

std::string jsonObject(const ReportRow& row) {
    std::string json = "{";
    json.reserve(32 * row.size());
    for (const auto& [name, value] : row) {
        if (json.size() > 1) {
            json += ',';
        }
        appendJsonString(json, name);
        json += ':';
        if (const auto* text = std::get_if<std::string>(&value); text != nullptr && text->empty()) {
            json += "null";
        } else if (text != nullptr) {
            appendJsonString(json, *text);
        } else if (const auto* count = std::get_if<std::int64_t>(&value)) {
            json += std::to_string(*count);
        } else {
            json += compactJson(toJsonValue(value));
        }
    }
    json += '}';
    return json;
}

EditedJson::EditedJson(const std::string& object, const std::vector<JsonField>& fields,
                       std::span<const std::string_view> only) {
    constexpr std::string_view space = " \t\r\n";
    constexpr std::size_t leastBorrowed = std::size_t{64} << 10U;
    const std::vector<Member> members = membersOf(object);
    own_.reserve(object.size() < leastBorrowed ? object.size() + 128 : 0);
    for (std::size_t index = 0; index < members.size(); ++index) {
        const auto& [name, start] = members[index];
        if (std::ranges::contains(fields, name, &JsonField::name) ||
            (!only.empty() && !isOneOf(name, only))) {
            continue;
        }
        // A member runs up to the comma before the next one, or up to the closing brace.
        const std::size_t next = index + 1 < members.size() ? members[index + 1].start : object.size();
        const auto member =
            std::string_view(object).substr(start, object.find_last_not_of(space, next - 1) - start);
        if (member.size() >= leastBorrowed) {
            borrowed_.push_back({own_.size(), member});
        } else {
            own_ += member;
        }
        own_ += ',';
    }
    for (const auto& [name, value] : fields) {
        if (value) {
            own_.append(jsonString(name)).append(":").append(*value).append(",");
        }
    }
    if (own_.ends_with(',')) {
        own_.pop_back();
    }
    own_ += '}';
}

std::vector<std::string_view> EditedJson::pieces() const {
    const std::string_view own = own_;
    std::vector<std::string_view> all;
    std::size_t start = 0;
    for (const auto& [position, text] : borrowed_) {
        all.push_back(own.substr(start, position - start));
        all.push_back(text);
        start = position;
    }
    all.push_back(own.substr(start));
    return all;
}

std::string EditedJson::text() const {
    std::string whole;
    for (const std::string_view piece : pieces()) {
        whole += piece;
    }
    return whole;
}

std::string withFields(const std::string& object, const std::vector<JsonField>& fields) {
    return EditedJson(object, fields).text();
}

} // namespace headgate
