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

    void add(ReportRow row);

    /// `ifEmpty` goes to standard error when there are no rows.
    void print(std::string_view ifEmpty = {}) const;
    void printText(bool withHeading) const;

private:
    struct Column {
        std::string field;
        std::vector<std::string> texts; ///< The heading first.
        std::size_t width = 0;
        bool isNumeric = true;
        bool isHidden = false;

        void add(std::string text);
    };

    const ReportOptions& options_;
    std::vector<Column> columns_;
    bool sortsFields_ = true;
    std::size_t rows_ = 0;
    std::string data_; ///< The rows as JSON or CSV. Nothing is printed until all have been read.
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
