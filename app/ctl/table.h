#pragma once

#include "app/ctl/commands.h"

#include <QJsonObject>

namespace headgate::ctl {

/// Rows of data, printed as aligned text, as CSV or as a JSON list.
class Table {
public:
    /// `columns` are the fields that text shows, or all that CSV has. JSON has every field of a row.
    explicit Table(QStringList columns) : columns_(std::move(columns)) {}

    void add(QJsonObject row) { rows_.push_back(std::move(row)); }

    /// `ifEmpty` goes to standard error when there are no rows.
    void print(const Arguments& arguments, std::string_view ifEmpty) const;
    void printText(bool withHeading = true) const;

private:
    void printCsv() const;

    QStringList columns_;
    std::vector<QJsonObject> rows_;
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

/// A name can hold anything, and must not be able to drive the terminal.
QString printable(QString text);

void printJson(const QJsonDocument& document);

} // namespace headgate::ctl
