#include "core/billing/provider_export.h"

#include "core/base/files.h"
#include "core/billing/export_cells.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t largestExport = std::size_t{256} << 20U;

/// What a column holds. `Input` includes the cached tokens, and `PlainInput` does not.
enum class Role {
    Day,
    Model,
    LineItem,
    TokenType,
    Currency,
    Usd,
    Input,
    PlainInput,
    Cached,
    CachedOnTop,
    CacheWrite,
    CacheWriteHour,
    Output
};

struct ExportColumn {
    std::string_view title;
    Role role;
    bool isNeeded = true;
};

struct ExportLayout {
    std::string_view name;
    std::vector<ExportColumn> columns;
    bool listsCalls = false;
};

const std::vector<ExportLayout>& exportLayouts() {
    using enum Role;
    constexpr bool optional = false;
    static const std::vector<ExportLayout> all{
        {"Anthropic's usage export",
         {{"usage_date_utc", Day},
          {"model_version", Model},
          {"usage_input_tokens_no_cache", PlainInput},
          {"usage_input_tokens_cache_write_5m", CacheWrite, optional},
          {"usage_input_tokens_cache_write_1h", CacheWriteHour, optional},
          {"usage_input_tokens_cache_read", CachedOnTop, optional},
          {"usage_output_tokens", Output}}},
        {"Anthropic's cost export",
         {{"usage_date_utc", Day}, {"model", Model}, {"token_type", TokenType, optional}, {"cost_usd", Usd}}},
        {"OpenAI's usage export",
         {{"start_time", Day},
          {"start_time_iso", Day, optional},
          {"model", Model},
          {"input_tokens", Input},
          {"input_cached_tokens", Cached, optional},
          {"output_tokens", Output}}},
        {"OpenAI's cost export",
         {{"start_time", Day},
          {"start_time_iso", Day, optional},
          {"amount_value", Usd},
          {"amount_currency", Currency, optional},
          {"line_item", LineItem, optional}}},
        {"OpenRouter's activity export",
         {{"created_at", Day},
          {"model_permaslug", Model},
          {"cost_total", Usd},
          {"byok_usage_inference", Usd, optional}, // The gateway books what one's own key is billed, too.
          {"tokens_prompt", Input},
          {"tokens_cached", Cached, optional},
          {"tokens_completion", Output}},
         true}};
    return all;
}

using PlacedColumns = std::vector<std::pair<std::size_t, ExportColumn>>;

/// The layout's columns that the header has, each with its place there.
PlacedColumns placeColumns(const ExportLayout& layout, const CsvRecord& titles) {
    const auto keys = titles | std::views::transform(columnKey) | std::ranges::to<std::vector>();
    PlacedColumns placed;
    for (const ExportColumn& column : layout.columns) {
        if (const auto found = std::ranges::find(keys, columnKey(column.title)); found != keys.end()) {
            placed.emplace_back(found - keys.begin(), column);
        }
    }
    return placed;
}

std::vector<std::size_t> placesOf(const PlacedColumns& columns, Role role) {
    std::vector<std::size_t> places;
    for (const auto& [place, column] : columns) {
        if (column.role == role) {
            places.push_back(place);
        }
    }
    return places;
}

/// Empty if the header has all that the layout needs.
std::string_view missingColumn(const ExportLayout& layout, const PlacedColumns& placed) {
    for (const ExportColumn& column : layout.columns) {
        const bool hasIt =
            column.role == Role::Day
                ? !placesOf(placed, Role::Day).empty()
                : std::ranges::contains(placed | std::views::values, column.title, &ExportColumn::title);
        if (column.isNeeded && !hasIt) {
            return column.title;
        }
    }
    return {};
}

const ExportLayout& likeliestLayout(const CsvRecord& titles) {
    return *std::ranges::max_element(exportLayouts(), {}, [&](const ExportLayout& layout) {
        const PlacedColumns placed = placeColumns(layout, titles);
        return std::pair(missingColumn(layout, placed).empty(), placed.size());
    });
}

/// From Anthropic's "input_cache_read" or OpenAI's "cached input".
Billed::Part partNamed(const std::string& words) {
    if (words.contains("audio") || words.contains("image")) {
        return Billed::Other;
    }
    if (words.contains("write") || words.contains("creation")) {
        return words.contains("1h") ? Billed::CacheWriteHour : Billed::CacheWrite;
    }
    if (words.contains("cache_read") || (words.contains("cached") && !words.contains("uncached"))) {
        return Billed::CachedInput;
    }
    if (words.contains("input")) {
        return Billed::Input;
    }
    return words.contains("output") ? Billed::Output : Billed::Other;
}

std::string lowered(const std::string& text) {
    return QString::fromStdString(text).toLower().toStdString();
}

class ExportTable {
public:
    ExportTable(const ExportLayout& layout, CsvRecord titles, const CsvReader& rows)
        : titles_(std::move(titles)), columns_(placeColumns(layout, titles_)),
          cells_(rows, placesOf(columns_, Role::Day), placesOf(columns_, Role::Usd)),
          result_{.layout = std::string(layout.name),
                  .hasTokens = !placesOf(columns_, Role::Output).empty(),
                  .hasMoney = !placesOf(columns_, Role::Usd).empty(),
                  .listsCalls = layout.listsCalls} {
        if (const std::string_view missing = missingColumn(layout, columns_); !missing.empty()) {
            throw BadInput("It looks like {}, but has no column '{}'.", layout.name, missing);
        }
        for (const ExportColumn& column : columns_ | std::views::values) {
            if (std::ranges::count(titles_, columnKey(column.title), columnKey) > 1) {
                throw BadInput("The header has the column '{}' twice.", column.title);
            }
        }
    }

    void add(CsvRecord record) {
        if (!std::ranges::all_of(record | std::views::drop(titles_.size()), &std::string::empty)) {
            throw BadInput("It has {} fields, and the header {}; put a field that contains the separator in "
                           "quotation marks.",
                           record.size(), titles_.size());
        }
        const std::size_t fields = record.size();
        record.resize(titles_.size());
        if (record == titles_) { // Files were joined.
            return;
        }
        Row row;
        for (const auto& [place, column] : columns_) {
            try {
                read(row, column.role, trimmed(record[place]));
            } catch (const BadInput& error) {
                throw BadInput("In the column {}: {}", column.title, error.what());
            }
        }
        if (row.day.isValid()) {
            requireWhole(row, fields);
            book(row);
        } else if (!row.isEmpty() && !isTotal(row, record)) {
            throw BadInput("In the column {}: '{}' is not a date; use the file as it was downloaded.",
                           columns_.front().second.title, record[columns_.front().first]);
        }
    }

    ProviderExport finish() && {
        if (!result_.firstDay.isValid()) {
            throw BadInput("It has the header of {}, and no rows.", result_.layout);
        }
        result_.rounding = cells_.rounding();
        return std::move(result_);
    }

private:
    struct Row {
        QDate day;
        std::string model;
        Billed::Part part = Billed::Other;
        Billed billed{.rows = 1};

        bool isEmpty() const { return billed.usd == Money() && billed.tokens == Usage(); }
    };

    /// A sum that somebody added in a spreadsheet.
    bool isTotal(const Row& row, const CsvRecord& record) const {
        return (row.model.empty() && record[columns_.front().first].empty()) ||
               std::ranges::any_of(record, [](const std::string& cell) {
                   const std::string key = columnKey(cell);
                   return key.starts_with("total") || key.ends_with("total") || key == "sum";
               });
    }

    /// A day without calls has only its times; any other row that lacks a column was cut short.
    void requireWhole(const Row& row, std::size_t fields) const {
        for (const auto& [place, column] : columns_) {
            if (place >= fields && column.isNeeded && (!row.model.empty() || !row.isEmpty())) {
                throw BadInput("It ends before the column {}; download the file again.", column.title);
            }
        }
    }

    // "gpt-5-mini, output", "batch api | gpt-5-mini, input", "web search tool calls".
    static void readLineItem(Row& row, const std::string& item) {
        const std::size_t comma = item.rfind(',');
        const std::string subject = item.substr(0, comma);
        const std::string model = trimmed(subject.substr(subject.rfind('|') + 1));
        row.model = comma == std::string::npos && item.contains(' ') ? "" : model;
        row.part = comma == std::string::npos ? Billed::Other : partNamed(lowered(item.substr(comma)));
    }

    void read(Row& row, Role role, const std::string& cell) {
        if (isBlankCell(cell)) {
            return;
        }
        Usage& tokens = row.billed.tokens;
        const auto addTo = [&](auto&... counts) {
            const TokenCount count = cells_.count(cell);
            ((counts += count), ...);
        };
        switch (role) {
        case Role::Day:
            row.day = row.day.isValid() ? row.day : cells_.day(cell);
            break;
        case Role::Model:
            row.model = cell;
            break;
        case Role::LineItem:
            return readLineItem(row, cell);
        case Role::TokenType:
            row.part = partNamed(lowered(cell));
            break;
        case Role::Currency:
            if (lowered(cell) != "usd") {
                throw BadInput("'{}' is not USD, the only currency that the ledger has.", cell);
            }
            break;
        case Role::Usd:
            row.billed.usd += cells_.money(cell);
            break;
        case Role::Input:
        case Role::PlainInput:
            return addTo(tokens.input);
        case Role::Cached:
            return addTo(tokens.cached);
        case Role::CachedOnTop:
            return addTo(tokens.input, tokens.cached);
        case Role::CacheWrite:
            return addTo(tokens.input, tokens.cacheWrite);
        case Role::CacheWriteHour:
            return addTo(tokens.input, tokens.cacheWrite, tokens.cacheWriteHour);
        case Role::Output:
            return addTo(tokens.output);
        }
    }

    void book(Row& row) {
        result_.firstDay = result_.firstDay.isValid() ? std::min(result_.firstDay, row.day) : row.day;
        result_.lastDay = std::max(result_.lastDay, row.day);
        if (!row.isEmpty() || !row.model.empty()) {
            row.billed.usdByPart.at(row.part) = row.billed.usd;
            result_.billed[{row.day, row.model}] += row.billed;
        }
    }

    CsvRecord titles_;
    PlacedColumns columns_;
    CellReader cells_;
    ProviderExport result_;
};

} // namespace

Billed& Billed::operator+=(const Billed& other) {
    for (const auto count :
         {&Usage::input, &Usage::output, &Usage::cached, &Usage::cacheWrite, &Usage::cacheWriteHour}) {
        tokens.*count += other.tokens.*count;
    }
    for (auto [own, added] : std::views::zip(usdByPart, other.usdByPart)) {
        own += added;
    }
    usd += other.usd;
    rows += other.rows;
    return *this;
}

ProviderExport readProviderExport(std::string_view text) {
    std::optional<CsvReader> rows = CsvReader::atHeader(text, [](const CsvRecord& titles) {
        return placeColumns(likeliestLayout(titles), titles).size() >= 2;
    });
    if (!rows) {
        throw BadInput("None of its first {} lines is the header of a provider's export, with the column "
                       "'usage_date_utc' (Anthropic), 'start_time' (OpenAI) or 'created_at' (OpenRouter). "
                       "Download usage, cost or activity as CSV.",
                       CsvReader::mostTitleLines);
    }
    const CsvRecord titles = rows->next();
    ExportTable table(likeliestLayout(titles), titles, *rows);
    while (!rows->atEnd()) {
        atLine(rows->line(), [&] { table.add(rows->next()); });
    }
    return std::move(table).finish();
}

ProviderExport readProviderExportFile(const std::string& path) {
    try {
        return readProviderExport(userFileText(path, largestExport));
    } catch (const BadInput& error) {
        throw BadInput("{}: {}", path == "-" ? "standard input" : path, error.what());
    }
}

} // namespace headgate
