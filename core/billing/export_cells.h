#pragma once

#include "core/base/csv_reader.h"
#include "core/base/money.h"

#include <QDate>

namespace headgate {

/// Reads the dates and figures of one table, as a provider wrote them or a spreadsheet saved them again. A
/// cell that can be read in two ways is read as the table's other cells show; if none does, it is refused.
/// Each method throws BadInput.
class CellReader {
public:
    /// `rows` stands after the header. It is read again only if a cell is ambiguous.
    CellReader(CsvReader rows, std::vector<std::size_t> dayColumns, std::vector<std::size_t> moneyColumns)
        : rows_(std::move(rows)), dayColumns_(std::move(dayColumns)), moneyColumns_(std::move(moneyColumns)) {
    }

    /// The UTC day of a date, a time, a Unix time or a spreadsheet's serial number. Invalid if it is none.
    QDate day(const std::string& cell);

    /// An empty cell is zero in both.
    std::int64_t count(const std::string& cell);
    Money money(const std::string& cell);

    /// The most that any amount read so far may have been rounded by.
    Money rounding() const;

private:
    struct Habits {
        std::optional<char> decimalMark;
        std::optional<bool> putsDayFirst;
    };

    const Habits& habits();
    QDate numberedDay(int first, int second, int year, bool isDotted, const std::string& cell);

    CsvReader rows_;
    std::vector<std::size_t> dayColumns_;
    std::vector<std::size_t> moneyColumns_;
    std::optional<Habits> habits_;
    int mostDecimals_ = 2;
    double sumOfCounts_ = 0;
    double sumOfDollars_ = 0;
};

/// Whether a cell says nothing: it is empty, or has dashes or a word such as "null".
bool isBlankCell(std::string_view cell);

} // namespace headgate
