#include "core/base/csv_reader.h"

#include <QRegularExpression>

#include <algorithm>

namespace headgate {

std::string trimmed(std::string_view text) {
    const auto isVisibleAscii = [](char character) { return character > ' ' && character <= '~'; };
    return text.empty() || (isVisibleAscii(text.front()) && isVisibleAscii(text.back()))
               ? std::string(text)
               : QString::fromUtf8(text).trimmed().toStdString();
}

std::string columnKey(std::string_view title) {
    static const QRegularExpression separators(R"([\s_.-])", QRegularExpression::UseUnicodePropertiesOption);
    return QString::fromUtf8(title).toLower().remove(separators).toStdString();
}

CsvRecord CsvReader::firstLine(std::string_view text, char delimiter) {
    try {
        return CsvReader(text.substr(0, text.find('\n')), delimiter).next();
    } catch (const BadInput&) { // A title, or the wrong delimiter.
        return {};
    }
}

std::optional<CsvReader> CsvReader::atHeader(std::string_view text,
                                             const std::function<bool(const CsvRecord&)>& isHeader) {
    for (int line = 1; line <= mostTitleLines && !text.empty(); ++line) {
        for (const char delimiter : {',', ';', '\t', '|'}) {
            if (const CsvRecord titles = firstLine(text, delimiter); isHeader(titles)) {
                // In a table of one column, a comma is part of the field.
                return CsvReader(text, titles.size() > 1 ? delimiter : '\n', line);
            }
        }
        text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    }
    return std::nullopt;
}

CsvRecord CsvReader::next() {
    CsvRecord record;
    for (bool more = true; more;) {
        take(rest_.find_first_not_of(' '));
        record.push_back(rest_.starts_with('"') ? quotedField() : trimmed(takeUpToEnd()));
        more = !rest_.empty() && rest_.front() != '\n';
        take(1);
    }
    ++line_;
    return record;
}

std::string_view CsvReader::take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
}

std::string_view CsvReader::takeUpToEnd() {
    return take(static_cast<std::size_t>(std::ranges::find_first_of(rest_, ends_) - rest_.begin()));
}

std::string CsvReader::quotedField() {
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

} // namespace headgate
