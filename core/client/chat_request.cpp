#include "core/client/chat_request.h"

#include "core/base/decimal.h"
#include "core/relay/upstream.h"

#include <QRegularExpression>

#include <algorithm>

namespace headgate {
namespace {

std::string shellWord(const std::string& text) {
    return '\'' + QByteArray::fromStdString(text).replace('\'', R"('\'')").toStdString() + '\'';
}

// Numbers this small have no thousands, so a comma can only be a decimal mark.
double parseSmallNumber(std::string text, double most) {
    std::ranges::replace(text, ',', '.');
    const double number = parseFactor(text);
    if (number > most) {
        throw BadInput("'{}' is not from 0 to {}.", text, most);
    }
    return number;
}

} // namespace

std::string messageJson(std::string_view role, std::string_view text) {
    return fmt::format(R"({{"role":"{}","content":{}}})", role, jsonString(text));
}

std::vector<JsonField> ChatPrompt::parameters() const {
    std::vector<JsonField> fields{{"model", jsonString(model)}};
    const auto addIfSet = [&](std::string_view name, const auto& value) {
        if (value) {
            fields.push_back({name, fmt::format("{}", *value)});
        }
    };
    addIfSet("max_tokens", maxTokens);
    addIfSet("temperature", temperature);
    addIfSet("top_p", topP);
    return fields;
}

std::string ChatPrompt::body() const {
    std::vector<std::string> all;
    if (!system.empty()) {
        all.push_back(messageJson("system", system));
    }
    for (const ChatMessage& message : messages) {
        all.push_back(messageJson(message.fromUser ? "user" : "assistant", message.text.toStdString()));
    }
    std::vector<JsonField> fields = parameters();
    fields.push_back({"messages", '[' + joined(all, ",") + ']'});
    fields.push_back({"stream", "true"});
    return withFields("{}", fields);
}

Headers ChatPrompt::headers() const {
    Headers own;
    if (!tag.empty()) {
        own.add("x-headgate-test", tag);
    }
    own.add("x-headgate-user", QByteArray::fromStdString(user).toPercentEncoding().toStdString());
    if (!service.empty()) {
        own.add("x-headgate-service", QByteArray::fromStdString(service).toPercentEncoding().toStdString());
    }
    own.add("x-priority", priorityWords[priority]);
    if (maxCost) {
        own.add("x-headgate-max-cost", maxCost->decimal());
    }
    if (maxWait) {
        own.add("x-headgate-max-wait", decimalText(maxWait->count(), 6));
    }
    return own;
}

std::string ChatPrompt::asCurl(const std::string& gatewayUrl) const {
    std::vector<std::string> lines{"curl -N " + shellWord(gatewayUrl + std::string(chatDialect.path)),
                                   R"(-H "authorization: Bearer $HEADGATE_KEY")",
                                   "-H 'content-type: application/json'"};
    ChatPrompt untagged = *this;
    untagged.tag.clear();
    untagged.headers().forEach([&](std::string_view name, std::string_view value) {
        lines.push_back("-H " + shellWord(fmt::format("{}: {}", name, value)));
    });
    lines.push_back("-d " + shellWord(body()));
    return joined(lines, " \\\n  ");
}

std::int64_t parseCount(const std::string& text, std::int64_t most) {
    static const QRegularExpression dotBeforeThousand(R"(^\d{1,3}\.\d{3}$)");
    if (QString::fromStdString(text).contains(dotBeforeThousand)) {
        throw BadInput("'{}' could be read in two ways; write it without the dot.", text);
    }
    const std::int64_t count = parseDecimal(text, 0);
    if (count < 1 || count > most) {
        throw BadInput("'{}' is not from 1 to {}.", text, groupThousands(std::to_string(most)));
    }
    return count;
}

TokenCount parseMaxTokens(const std::string& text) {
    return parseCount(text, mostTokensPerCall);
}

double parseTemperature(const std::string& text) {
    return parseSmallNumber(text, 2);
}

double parseTopP(const std::string& text) {
    return parseSmallNumber(text, 1);
}

} // namespace headgate
