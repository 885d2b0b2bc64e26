#include "core/billing/export_cells.h"

#include <QLocale>
#include <QRegularExpression>
#include <re2/re2.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace headgate {
namespace {

// A file's figures add up to less than these, so that no sum of them overflows.
constexpr double mostDollarsInFile = 1e9;
constexpr double mostTokensInFile = 1e15;

const RE2& numberedDate() {
    static const RE2 shape(R"((\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?:[ ,T].*)?)");
    return shape;
}

/// Without a currency or the spaces and apostrophes between thousands, and with a plain minus.
std::string bareNumber(const std::string& cell) {
    static const RE2 ornaments(R"((?i)US\$|USD|[$'’ \x{A0}\x{202F}]|^\+)");
    static const RE2 inBrackets(R"(^\((.*)\)$)");
    std::string number = cell;
    if (cell.find_first_not_of("0123456789.,") != std::string::npos) {
        RE2::GlobalReplace(&number, ornaments, "");
        RE2::Replace(&number, inBrackets, R"(-\1)");
        RE2::Replace(&number, "^−", "-");
    }
    return number;
}

/// Such as "1,234" and "1.234".
bool hasOneDoubtfulMark(const std::string& number) {
    static const RE2 shape(R"(-?[1-9]\d{0,2}[.,]\d{3})");
    return !number.starts_with('0') && RE2::FullMatch(number, shape);
}

/// The decimal mark, if the number itself shows it.
std::optional<char> evidentMark(const std::string& number) {
    const std::size_t last = number.find_last_of(".,");
    if (last == std::string::npos || hasOneDoubtfulMark(number)) {
        return std::nullopt;
    }
    const bool isRepeated = number.find(number[last]) != last;
    return (number[last] == '.') != isRepeated ? '.' : ',';
}

double valueOfNumber(std::string number, char decimalMark, const std::string& cell) {
    static const RE2 grouped(R"(-?[1-9]\d{0,2}(?:[.,]\d{2,3})*[.,]\d{3}(?:[.,]\d*)?)");
    const char separator = decimalMark == '.' ? ',' : '.';
    if (number.contains(separator) && RE2::FullMatch(number, grouped)) {
        std::erase(number, separator);
    }
    std::ranges::replace(number, decimalMark, '.');
    double value = 0;
    const auto [end, failure] = std::from_chars(number.data(), number.data() + number.size(), value);
    if (failure != std::errc() || end != number.data() + number.size() || !std::isfinite(value)) {
        throw BadInput("'{}' is not a number.", cell);
    }
    return value;
}

QDate dayOfNumber(const std::string& cell) {
    static const RE2 serial(R"((\d{5})(?:[.,]\d+)?)");
    static const RE2 unixTime(R"((\d{10})(?:\d{3})?(?:[.,]0*)?)");
    std::int64_t number = 0;
    if (RE2::FullMatch(cell, serial, &number)) {
        return QDate(1899, 12, 30).addDays(number);
    }
    std::string digits = bareNumber(cell);
    if (digits.size() == std::string_view("1,799,107,200").size() && evidentMark(digits)) {
        std::erase_if(digits, [](char letter) { return letter == ',' || letter == '.'; });
    }
    if (RE2::FullMatch(digits, unixTime, &number)) {
        return QDateTime::fromSecsSinceEpoch(number, Qt::UTC).date();
    }
    return QDate::fromString(QString::fromStdString(cell), "yyyyMMdd");
}

/// "5 Jan 2027", "January 5, 2027 14:00", "05-Jan-27".
QDate dayInWords(const std::string& cell) {
    static const QRegularExpression shape(
        R"(^(?:\p{L}+, )?(?|(?<day>\d\d?)\D*?(?<month>\p{L}{3})\D+|(?=\D+(?<day>\d\d?))(?<month>\p{L}{3})\D+\d+\D+))"
        R"((?<year>\d{4}|\d\d)\b)");
    const auto parts = shape.match(QString::fromStdString(cell));
    const QString year = parts.captured("year");
    return QLocale::c().toDate(parts.captured("day") + ' ' + parts.captured("month") +
                                   (year.size() == 2 ? " 20" : " ") + year,
                               "d MMM yyyy");
}

} // namespace

bool isBlankCell(std::string_view cell) {
    constexpr std::array<std::string_view, 6> blanks{"", "-", "--", "null", "NULL", "None"};
    return std::ranges::contains(blanks, cell);
}

const CellReader::Habits& CellReader::habits() {
    if (habits_) {
        return *habits_;
    }
    Habits& found = habits_.emplace();
    for (CsvReader rows = rows_; !rows.atEnd();) {
        CsvRecord record;
        atLine(rows.line(), [&] { record = rows.next(); });
        const auto cellAt = [&](std::size_t column) { return column < record.size() ? record[column] : ""; };
        for (const std::size_t column : moneyColumns_) {
            if (!found.decimalMark) {
                found.decimalMark = evidentMark(bareNumber(cellAt(column)));
            }
        }
        for (const std::size_t column : dayColumns_) {
            int first = 0;
            int second = 0;
            if (!found.putsDayFirst &&
                RE2::FullMatch(cellAt(column), numberedDate(), &first, nullptr, &second) &&
                std::max(first, second) > 12) {
                found.putsDayFirst = first > 12;
            }
        }
    }
    return found;
}

QDate CellReader::numberedDay(int first, int second, int year, bool isDotted, const std::string& cell) {
    const std::optional<bool> putsDayFirst = isDotted || first == second ? true : habits().putsDayFirst;
    if (!putsDayFirst) {
        throw BadInput(
            "'{}' may have the day or the month first; use the file as it was downloaded, or write "
            "its dates like 2027-01-31.",
            cell);
    }
    return {year < 100 ? 2000 + year : year, *putsDayFirst ? second : first, *putsDayFirst ? first : second};
}

QDate CellReader::day(const std::string& cell) {
    static const RE2 yearFirst(
        R"((\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T](\d\d?):(\d\d)[\d:.]* ?(?:([-+])(\d\d):?(\d\d)?)?.*|[ T].*)?)");
    int year = 0;
    int first = 0;
    int second = 0;
    std::array<std::string, 5> time;
    if (auto& [hour, minute, sign, hoursOff, minutesOff] = time; RE2::FullMatch(
            cell, yearFirst, &year, &first, &second, &hour, &minute, &sign, &hoursOff, &minutesOff)) {
        const QDate written(year, first, second);
        if (sign.empty()) {
            return written;
        }
        const int offset =
            (sign == "-" ? -60 : 60) * (std::stoi(hoursOff) * 60 + std::stoi("0" + minutesOff));
        return QDateTime(written, {std::stoi(hour), std::stoi(minute)}, Qt::UTC).addSecs(-offset).date();
    }
    if (std::string mark; RE2::FullMatch(cell, numberedDate(), &first, &mark, &second, &year)) {
        return numberedDay(first, second, year, mark == ".", cell);
    }
    const QDate numbered = dayOfNumber(cell);
    return numbered.isValid() ? numbered : dayInWords(cell);
}

std::int64_t CellReader::count(const std::string& cell) {
    if (isBlankCell(cell)) {
        return 0;
    }
    const std::string number = bareNumber(cell);
    // A count has no decimals, so a doubtful mark parts thousands.
    const double value =
        valueOfNumber(number, evidentMark(number).value_or(number.contains('.') ? ',' : '.'), cell);
    sumOfCounts_ += value;
    if (value < 0 || value != std::floor(value) || sumOfCounts_ > mostTokensInFile) {
        throw BadInput("'{}' is not a count of tokens.", cell);
    }
    return static_cast<std::int64_t>(value);
}

Money CellReader::money(const std::string& cell) {
    if (isBlankCell(cell)) {
        return {};
    }
    const std::string number = bareNumber(cell);
    std::optional<char> mark = evidentMark(number);
    if (!mark && hasOneDoubtfulMark(number)) {
        mark = habits().decimalMark;
        if (!mark && (number.contains(',') || rows_.delimiter() != ',')) {
            throw BadInput("'{}' can be read in two ways; use the file as it was downloaded.", cell);
        }
    }
    const double dollars = valueOfNumber(number, mark.value_or('.'), cell);
    sumOfDollars_ += std::abs(dollars);
    if (sumOfDollars_ > mostDollarsInFile) {
        throw BadInput("With '{}' the file adds up to over a billion dollars.", cell);
    }
    if (const std::size_t point = number.rfind(mark.value_or('.')); point != std::string::npos) {
        mostDecimals_ = std::max(mostDecimals_, static_cast<int>(number.size() - point - 1));
    }
    return Money::fromNanos(std::llround(dollars * Money::nanosPerDollar));
}

Money CellReader::rounding() const {
    return Money::fromNanos(std::llround(std::pow(10, Money::places - mostDecimals_) / 2));
}

} // namespace headgate
