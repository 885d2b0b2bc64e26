#include "core/client/csv_prompts.h"

#include "core/base/csv_reader.h"

#include <algorithm>

namespace headgate {
namespace {

std::string promptColumnKey(const std::string& title) {
    const std::string key = columnKey(title);
    if (key == "customid") {
        return "id";
    }
    return key == "systemprompt" ? "system" : key;
}

bool namesPrompt(const CsvRecord& titles) {
    return std::ranges::contains(titles, "prompt", promptColumnKey);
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
            const Setter setter = setterFor(promptColumnKey(title));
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

void readTable(CsvReader records, PromptCollector& collector) {
    std::optional<Table> table;
    atLine(records.line(), [&] { table.emplace(records.next(), collector); });
    while (!records.atEnd()) {
        const std::int64_t line = records.line();
        atLine(line, [&] { table->add(line, records.next()); });
    }
}

} // namespace

void readCsvPrompts(std::string_view text, PromptCollector& collector) {
    const std::optional<CsvReader> records = CsvReader::atHeader(text, namesPrompt);
    if (!records) {
        throw BadInput(
            "None of its first {} lines is a header with a column named 'prompt'; add one, or save "
            "one prompt a line as .txt.",
            CsvReader::mostTitleLines);
    }
    readTable(*records, collector);
}

bool isTabbedTable(std::string_view text) {
    const CsvRecord titles = CsvReader::firstLine(text, '\t');
    return titles.size() > 1 && namesPrompt(titles);
}

} // namespace headgate
