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
    const simdjson::padded_string padded(object);
    simdjson::ondemand::document document = parser.iterate(padded);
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

simdjson::dom::parser& threadsParser() {
    thread_local simdjson::dom::parser parser;
    return parser;
}

} // namespace

JsonFound parseJson(std::string_view text) {
    return threadsParser().parse(text.data(), text.size());
}

JsonFound parseJsonInPlace(const std::string& text) {
    return threadsParser().parse(text);
}

std::string jsonString(std::string_view text) {
    if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; })) {
        return std::string(1, '"').append(text) + '"';
    }
    return compactJson(QString::fromUtf8(text));
}

std::string jsonObject(const ReportRow& row) {
    std::string json = "{";
    for (const auto& [name, value] : row) {
        json.append(json.size() > 1 ? "," : "").append(jsonString(name)) += ':';
        if (const auto* text = std::get_if<std::string>(&value)) {
            json += text->empty() ? "null" : jsonString(*text);
        } else if (const auto* count = std::get_if<std::int64_t>(&value)) {
            json += std::to_string(*count);
        } else {
            json += compactJson(toJsonValue(value));
        }
    }
    json += '}';
    return json;
}

std::string withFields(const std::string& object, const std::vector<JsonField>& fields) {
    constexpr std::string_view space = " \t\r\n";
    const std::vector<Member> members = membersOf(object);
    std::string result = "{";
    result.reserve(object.size() + 128);
    for (std::size_t index = 0; index < members.size(); ++index) {
        if (std::ranges::find(fields, members[index].name, &JsonField::name) == fields.end()) {
            // A member runs up to the comma before the next one, or up to the closing brace.
            const std::size_t next = index + 1 < members.size() ? members[index + 1].start : object.size();
            const std::size_t end = object.find_last_not_of(space, next - 1);
            result.append(object, members[index].start, end - members[index].start).append(",");
        }
    }
    for (const auto& [name, value] : fields) {
        if (value) {
            result.append(jsonString(name)).append(":").append(*value).append(",");
        }
    }
    if (result.ends_with(',')) {
        result.pop_back();
    }
    return result + "}";
}

} // namespace headgate
