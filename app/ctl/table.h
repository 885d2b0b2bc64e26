#pragma once

#include "app/ctl/command.h"
#include "core/base/report_row.h"

#include <QJsonDocument>
#include <QJsonObject>

#include <optional>

namespace headgate::ctl {

/// Rows of data, printed as aligned text, as CSV or as a JSON list. CSV may go to a file instead.
class Table {
public:
    /// `columns` are the fields that text shows, or all that CSV has. JSON has every field of a row.
    Table(const ReportOptions& options, const QStringList& columns);

    /// JSON has a row's fields in the order of their names, unless this is called.
    void preserveFieldOrder() { sortsFields_ = false; }

    /// Text leaves out each of these columns unless a row has a value in it.
    void hideIfEmpty(const QStringList& columns);

    void add(const ReportRow& row);

    /// `ifEmpty` goes to standard error when there are no rows.
    void print(std::string_view ifEmpty = {}) const;
    void printText(bool withHeading) const;

private:
    struct Column {
        std::string field;
        std::size_t width = 0;
        bool isNumeric = true;
        bool isHidden = false;
        bool isAscii = true;
        std::size_t position = 0; ///< Of its field in the last row.

        const ReportField::Value& valueOf(const ReportRow& row);
    };

    void addCell(Column& column, std::string_view text);
    /// Takes a row off the front of `cells`.
    void appendLine(std::string& lines, std::string_view& cells) const;

    const ReportOptions& options_;
    std::vector<Column> columns_;
    bool sortsFields_ = true;
    std::size_t rows_ = 0;
    /// The rows as JSON or CSV or, for text, each cell and a line break, the headings first. Nothing is
    /// printed until all have been read, and a long table is kept in pieces so that it is not copied as it
    /// grows.
    std::vector<std::string> pieces_;
};

/// A row as one line of JSON, with its fields in the order of their names.
std::string sortedJson(ReportRow row);

/// For a document that has more than rows.
QJsonObject toJsonObject(const ReportRow& row);
/// No value, if there is none.
template <typename Value, typename Converter = std::identity>
ReportField::Value ifAny(const std::optional<Value>& value, Converter convert = {}) {
    return value ? ReportField::Value(std::invoke(convert, *value)) : ReportField::Value();
}

void printJson(const QJsonDocument& document);

} // namespace headgate::ctl
