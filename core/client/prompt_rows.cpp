#include "core/client/prompt_rows.h"

#include "core/base/decimal.h"
#include "core/relay/api_request.h"

#include <QCryptographicHash>

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t mostBytes = std::size_t{512} << 20U;

std::string fingerprintOf(const PromptRow& row) {
    const QByteArray whole =
        QByteArray::fromStdString(fmt::format("{}\n{}\n", row.user, row.dialect->path)) + row.body;
    return QCryptographicHash::hash(whole, QCryptographicHash::Sha256).first(8).toHex().toStdString();
}

} // namespace

std::string PromptRow::prompt() const {
    return ApiRequest(body.toStdString(), *dialect).prompt;
}

void Prompts::checkCount(std::int64_t count) {
    if (count > mostRows) {
        throw BadInput("A batch has at most {} rows; split the file.",
                       groupThousands(std::to_string(mostRows)));
    }
}

std::string PromptCollector::bodyOf(const GivenRow& given) const {
    const bool isChat = given.dialect == &chatDialect;
    std::map<std::string, std::string> fields(given.fields.begin(), given.fields.end());
    for (const auto& [name, value] : defaults_.parameters()) {
        const bool isCappedOtherwise = name == "max_tokens" && fields.contains("max_completion_tokens");
        if ((isChat || name == "model") && !isCappedOtherwise) {
            fields.emplace(name, *value);
        }
    }
    fields.erase("stream"); // Only a whole reply comes with its cost.
    fields.erase("stream_options");
    if (isChat) {
        std::string messages =
            given.messages.empty() ? '[' + messageJson("user", given.prompt) + ']' : given.messages;
        const std::string& system = given.system.empty() ? defaults_.system : given.system;
        if (!system.empty() && !given.hasSystemMessage) {
            messages.insert(1, messageJson("system", system) + ',');
        }
        fields["messages"] = std::move(messages);
    }
    std::vector<JsonField> inOrder;
    for (auto& [name, value] : fields) {
        inOrder.push_back({name, std::move(value)});
    }
    return withFields("{}", inOrder);
}

void PromptCollector::add(std::int64_t line, const GivenRow& given) {
    if (given.dialect == &chatDialect && given.messages.empty() &&
        QByteArray::fromStdString(given.prompt).trimmed().isEmpty()) {
        throw BadInput("It has no prompt; write one, or remove the row.");
    }
    Prompts::checkCount(std::ssize(prompts_.rows) + 1);
    const ApiRequest request(bodyOf(given), *given.dialect);
    if (bytes_ += request.body.size(); bytes_ > mostBytes) {
        throw BadInput("With the system prompt, the requests come to more than {} MiB; split the file.",
                       mostBytes >> 20U);
    }
    PromptRow row{.id = given.id.empty() ? std::to_string(prompts_.rows.size() + 1) : given.id,
                  .line = line,
                  .user = given.user.empty() ? defaults_.user : given.user,
                  .dialect = given.dialect,
                  .body = QByteArray::fromStdString(request.body)};
    checkName(row.user);
    if (const auto [earlier, isNew] = linesById_.try_emplace(row.id, line); !isNew) {
        throw BadInput("Its id, '{}', is also that of line {}; give each row its own.", row.id,
                       earlier->second);
    }
    prompts_.namesUsers = prompts_.namesUsers || row.user != defaults_.user;
    row.fingerprint = fingerprintOf(row);
    prompts_.rows.push_back(std::move(row));
}

Prompts PromptCollector::finish() && {
    if (prompts_.rows.empty()) {
        throw BadInput("It has no prompts.");
    }
    return std::move(prompts_);
}

} // namespace headgate
