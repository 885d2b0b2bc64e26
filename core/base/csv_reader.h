#pragma once

#include "core/base/error.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace headgate {

using CsvRecord = std::vector<std::string>;

/// Cuts text whose lines end in LF into records, as in RFC 4180.
class CsvReader {
public:
    /// So many lines are searched for a header, since people put titles above it.
    static constexpr int mostTitleLines = 20;

    CsvReader(std::string_view text, char delimiter, std::int64_t line = 1)
        : rest_(text), ends_{delimiter, '\n'}, line_(line) {}

    /// A reader that stands before the first line which `isHeader` accepts under any usual delimiter.
    static std::optional<CsvReader> atHeader(std::string_view text,
                                             const std::function<bool(const CsvRecord&)>& isHeader);

    /// The first line's fields; none if it cannot be read with this delimiter.
    static CsvRecord firstLine(std::string_view text, char delimiter);

    bool atEnd() const { return rest_.empty(); }
    std::int64_t line() const { return line_; }
    char delimiter() const { return ends_.front(); }

    /// Throws BadInput.
    CsvRecord next();

private:
    std::string_view take(std::size_t length);
    std::string_view takeUpToEnd();
    std::string quotedField();

    std::string_view rest_;
    std::string ends_;
    std::int64_t line_;
};

/// Without the space around it, of any kind.
std::string trimmed(std::string_view text);

/// "Max Tokens" and "max_tokens" are both "maxtokens".
std::string columnKey(std::string_view title);

/// Puts the line's number before whatever `action` objects to.
template <typename Action>
void atLine(std::int64_t line, Action action) {
    try {
        action();
    } catch (const BadInput& error) {
        throw BadInput("Line {}: {}", line, error.what());
    }
}

} // namespace headgate
