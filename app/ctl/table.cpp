#include "app/ctl/table.h"

#include "core/monitor/csv.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QRegularExpression>
#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace headgate::ctl {
namespace {

QString textOf(const QJsonValue& value) {
    return value.toVariant().toString();
}

bool isNumber(const QJsonValue& value) {
    static const QRegularExpression number(R"(^\d+(\.\d+)?$)");
    return value.isDouble() || number.match(value.toString()).hasMatch();
}

} // namespace

QString printable(QString text) {
    static const QRegularExpression control(R"(\p{Cc})");
    return text.isEmpty() ? "-" : text.replace(control, "?");
}

void printJson(const QJsonDocument& document) {
    fmt::print("{}", document.toJson().toStdString());
}

void Table::print(const Arguments& arguments, std::string_view ifEmpty) const {
    if (arguments.json) {
        QJsonArray list;
        std::ranges::copy(rows_, std::back_inserter(list));
        printJson(QJsonDocument(list));
    } else if (arguments.csv) {
        printCsv();
    } else if (rows_.empty()) {
        fmt::print(stderr, "{}\n", ifEmpty);
    } else {
        printText();
    }
}

void Table::printText(bool withHeading) const {
    std::vector<QString> lines(rows_.size() + 1);
    for (const QString& column : columns_) {
        QStringList cells{column.toUpper().replace('_', ' ')};
        bool numeric = true;
        for (const QJsonObject& row : rows_) {
            cells.append(printable(textOf(row[column])));
            numeric = numeric && (row[column].isNull() || isNumber(row[column]));
        }
        const qsizetype width = std::ranges::max(cells, {}, &QString::size).size();
        for (auto line = lines.begin(); const QString& text : cells) {
            *line++ += (numeric ? text.rightJustified(width) : text.leftJustified(width)) + "  ";
        }
    }
    for (const QString& line : std::span(lines).subspan(withHeading ? 0 : 1)) {
        const std::string text = line.toStdString();
        fmt::print("{}\n", text.substr(0, text.find_last_not_of(' ') + 1));
    }
}

void Table::printCsv() const {
    fmt::print("{}\r\n", columns_.join(',').toStdString());
    for (const QJsonObject& row : rows_) {
        QList<QJsonValue> fields;
        for (const QString& column : columns_) {
            fields.append(row[column]);
        }
        fmt::print("{}", csvLine(fields).toStdString());
    }
}

} // namespace headgate::ctl
