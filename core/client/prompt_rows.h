#pragma once

#include "core/client/chat_request.h"
#include "core/relay/dialect.h"

#include <set>
#include <unordered_map>

namespace headgate {

/// One call of a batch, ready to be sent.
struct PromptRow {
    std::string id;
    std::int64_t line = 0; ///< Where it begins in its file; 0 without one.
    std::string user;
    const Dialect* dialect = &chatDialect;
    QByteArray body;
    /// Of all that decides its answer, so that a result is never taken for that of another request.
    std::string fingerprint;

    /// The text of the last message.
    std::string prompt() const;
};

struct Prompts {
    static constexpr std::int64_t mostRows = 1'000'000;

    /// Throws BadInput for more than those.
    static void checkCount(std::int64_t count);

    std::vector<PromptRow> rows;
    bool namesUsers = false;
    std::set<std::string> ignored; ///< The columns or fields that are not sent.
};

/// A row as its file has it.
struct GivenRow {
    std::string id;
    std::string user;
    std::string system;
    std::string prompt;
    std::string messages; ///< A JSON list, in place of the prompt.
    bool hasSystemMessage = false;
    const Dialect* dialect = &chatDialect;
    std::vector<std::pair<std::string, std::string>> fields; ///< The rest of its body, with values as JSON.
};

/// Collects a batch's rows, and fills in what they leave out.
class PromptCollector {
public:
    explicit PromptCollector(const ChatPrompt& defaults) : defaults_(defaults) {}

    /// Throws BadInput if a gateway could not read the row, or if it is one too many.
    void add(std::int64_t line, const GivenRow& given);
    void ignore(const std::string& name) { prompts_.ignored.insert(name); }

    /// Throws BadInput if there is no row.
    Prompts finish() &&;

private:
    std::string bodyOf(const GivenRow& given) const;

    const ChatPrompt& defaults_;
    Prompts prompts_;
    std::unordered_map<std::string, std::int64_t> linesById_;
    std::size_t bytes_ = 0;
};

} // namespace headgate
