#include "core/client/csv_prompts.h"

#include <QRegularExpression>

#include <algorithm>

namespace headgate {
namespace {

using CsvRecord = std::vector<std::string>;

constexpr int mostTitleLines = 20;
constexpr std::array delimiters{',', ';', '\t', '|'};
// In a table of one column, a comma is part of the prompt.
constexpr char noDelimiter = '\n';

std::string trimmed(std::string_view text) {
    return QString::fromUtf8(text).trimmed().toStdString();
}

/// Cuts text into records, as in RFC 4180.
class RecordReader {
public:
    RecordReader(std::string_view text, char delimiter, std::int64_t line = 1)
        : rest_(text), ends_{delimiter, '\n'}, line_(line) {}

    bool atEnd() const { return rest_.empty(); }
    std::int64_t line() const { return line_; }

    CsvRecord next() {
        CsvRecord record;
        for (bool more = true; more;) {
            skipSpaces();
            record.push_back(rest_.starts_with('"') ? quotedField() : trimmed(takeUpToEnd()));
            more = !rest_.empty() && rest_.front() != '\n';
            rest_.remove_prefix(rest_.empty() ? 0 : 1);
        }
        ++line_;
        return record;
    }

private:
    std::string_view take(std::size_t length) {
        const std::string_view taken = rest_.substr(0, length);
        rest_.remove_prefix(taken.size());
        return taken;
    }

    void skipSpaces() { take(rest_.find_first_not_of(' ')); }
    std::string_view takeUpToEnd() { return take(rest_.find_first_of(ends_)); }

    std::string quotedField() {
        std::string field;
        for (take(1);; field += take(1)) {
            field += take(rest_.find('"'));
            if (take(1).empty()) {
                throw BadInput("A quotation mark opens a field, and none closes it.");
            }
            if (!rest_.starts_with('"')) {
                break;
            }
        }
        if (!trimmed(takeUpToEnd()).empty()) {
            throw BadInput("A field goes on after its closing quotation mark; put all of it in quotation "
                           "marks, and double those inside it.");
        }
        line_ += std::ranges::count(field, '\n');
        return field;
    }

    std::string_view rest_;
    std::string ends_;
    std::int64_t line_;
};

/// "Max Tokens" and "max_tokens" are both "maxtokens".
std::string columnKey(const std::string& title) {
    static const QRegularExpression separators(R"([\s_.-])", QRegularExpression::UseUnicodePropertiesOption);
    const QString key = QString::fromStdString(title).toLower().remove(separators);
    if (key == "customid") {
        return "id";
    }
    return key == "systemprompt" ? "system" : key.toStdString();
}

/// Empty unless the line names a column "prompt".
CsvRecord headerIn(std::string_view line, char delimiter) {
    try {
        CsvRecord titles = RecordReader(line, delimiter).next();
        return std::ranges::contains(titles, "prompt", columnKey) ? titles : CsvRecord();
    } catch (const BadInput&) { // A title, or the wrong delimiter.
        return {};
    }
}

using Setter = void (*)(GivenRow&, const std::string&);

template <auto Parser>
std::string numberJson(const std::string& cell) {
    return fmt::format("{}", Parser(trimmed(cell)));
}

Setter setterFor(const std::string& key) {
    using Cell = const std::string&;
    static const std::map<std::string, Setter> setters{
        {"id", [](GivenRow& row, Cell cell) { row.id = trimmed(cell); }},
        {"user", [](GivenRow& row, Cell cell) { row.user = trimmed(cell); }},
        {"prompt", [](GivenRow& row, Cell cell) { row.prompt = cell; }},
        {"system", [](GivenRow& row, Cell cell) { row.system = cell; }},
        {"model",
         [](GivenRow& row, Cell cell) { row.fields.emplace_back("model", jsonString(trimmed(cell))); }},
        {"maxtokens",
         [](GivenRow& row, Cell cell) {
             row.fields.emplace_back("max_tokens", numberJson<parseMaxTokens>(cell));
         }},
        {"temperature",
         [](GivenRow& row, Cell cell) {
             row.fields.emplace_back("temperature", numberJson<parseTemperature>(cell));
         }},
        {"topp",
         [](GivenRow& row, Cell cell) { row.fields.emplace_back("top_p", numberJson<parseTopP>(cell)); }}};
    const auto found = setters.find(key);
    return found == setters.end() ? nullptr : found->second;
}

class Table {
public:
    Table(CsvRecord titles, PromptCollector& collector) : titles_(std::move(titles)), collector_(collector) {
        for (const std::string& title : titles_) {
            const Setter setter = setterFor(columnKey(title));
            if (setter != nullptr && std::ranges::contains(setters_, setter)) {
                throw BadInput("The header has the column '{}' twice.", title);
            }
            if (setter == nullptr && !title.empty()) {
                collector.ignore(title);
            }
            setters_.push_back(setter);
        }
    }

    void add(std::int64_t line, const CsvRecord& record) {
        if (record == titles_) { // Files were joined.
            return;
        }
        GivenRow row;
        bool isBlank = true;
        for (std::size_t column = 0; column < record.size(); ++column) {
            if (!trimmed(record[column]).empty()) {
                isBlank = false;
                set(row, column, record[column]);
            }
        }
        if (!isBlank) {
            collector_.add(line, row);
        }
    }

private:
    void set(GivenRow& row, std::size_t column, const std::string& cell) const {
        // Only an index comes without a title; after the prompt, this is the rest of a prompt that was cut.
        if (column >= titles_.size() || (titles_[column].empty() && !row.prompt.empty())) {
            throw BadInput("Field {} has no column in the header; put a prompt that contains the separator "
                           "in quotation marks.",
                           column + 1);
        }
        try {
            if (setters_[column] != nullptr) {
                setters_[column](row, cell);
            }
        } catch (const BadInput& error) {
            throw BadInput("In the column {}: {}", titles_[column], error.what());
        }
    }

    CsvRecord titles_;
    std::vector<Setter> setters_;
    PromptCollector& collector_;
};

void readTable(RecordReader records, PromptCollector& collector) {
    std::optional<Table> table;
    atLine(records.line(), [&] { table.emplace(records.next(), collector); });
    while (!records.atEnd()) {
        const std::int64_t line = records.line();
        atLine(line, [&] { table->add(line, records.next()); });
    }
}

} // namespace

void readCsvPrompts(std::string_view text, PromptCollector& collector) {
    for (int line = 1; line <= mostTitleLines && !text.empty(); ++line) {
        const std::string_view first = text.substr(0, text.find('\n'));
        for (const char delimiter : delimiters) {
            if (const CsvRecord titles = headerIn(first, delimiter); !titles.empty()) {
                readTable({text, titles.size() > 1 ? delimiter : noDelimiter, line}, collector);
                return;
            }
        }
        text.remove_prefix(std::min(first.size() + 1, text.size()));
    }
    throw BadInput("None of its first {} lines is a header with a column named 'prompt'; add one, or save "
                   "one prompt a line as .txt.",
                   mostTitleLines);
}

bool isTabbedTable(std::string_view text) {
    return headerIn(text.substr(0, text.find('\n')), '\t').size() > 1;
}

} // namespace headgate
