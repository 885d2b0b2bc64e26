#pragma once

#include "app/ctl/commands.h"
#include "core/base/report_row.h"

#include <QJsonObject>

namespace headgate::ctl {

/// Rows of data, printed as aligned text, as CSV or as a JSON list. CSV may go to a file instead.
class Table {
public:
    /// `columns` are the fields that text shows, or all that CSV has. JSON has every field of a row.
    Table(const Arguments& arguments, const QStringList& columns);

    void add(const QJsonObject& row);

    /// For text and JSON only.
    void add(const ReportRow& row);

    /// `ifEmpty` goes to standard error when there are no rows.
    void print(std::string_view ifEmpty = {}) const;
    void printText(bool withHeading) const;

private:
    struct Column {
        std::string field;
        std::vector<std::string> texts; ///< The heading first.
        std::size_t width = 0;
        bool isNumeric = true;

        void add(const std::string& text);
    };

    void addJson(std::string_view row);

    const Arguments& arguments_;
    std::vector<Column> columns_;
    std::size_t rows_ = 0;
    std::string data_; ///< The rows as JSON or CSV. Nothing is printed until all have been read.
};

inline QJsonValue cell(const std::string& text) {
    return QString::fromStdString(text);
}

inline QJsonValue cell(std::int64_t number) {
    return static_cast<qint64>(number);
}

/// Null if there is none.
inline QJsonValue nameCell(const std::string& name) {
    return name.empty() ? QJsonValue() : cell(name);
}

void printJson(const QJsonDocument& document);

} // namespace headgate::ctl
