#include "app/ctl/table.h"

#include "core/monitor/csv.h"

#include <QJsonDocument>
#include <QRegularExpression>
#include <fmt/core.h>

#include <algorithm>

namespace headgate::ctl {
namespace {

bool isNumber(const QJsonValue& value) {
    static const QRegularExpression number(R"(^\d+(\.\d+)?$)");
    return value.isNull() || value.isDouble() || number.match(value.toString()).hasMatch();
}

} // namespace

QString printable(QString text) {
    for (QChar& character : text) {
        character = character.category() == QChar::Other_Control ? '?' : character;
    }
    return text.isEmpty() ? "-" : text;
}

std::string printable(const std::string& text) {
    return printable(QString::fromStdString(text)).toStdString();
}

void printJson(const QJsonDocument& document) {
    fmt::print("{}", document.toJson().toStdString());
}

void Table::Column::add(const QString& text) {
    texts.push_back(text.toStdString());
    width = std::max(width, text.size());
}

Table::Table(const Arguments& arguments, const QStringList& columns) : arguments_(arguments) {
    for (const QString& field : columns) {
        columns_.emplace_back(Column{field}).add(field.toUpper().replace('_', ' '));
    }
    data_ = arguments.csv ? columns.join(',').toStdString() + "\r\n" : "";
}

void Table::add(const QJsonObject& row) {
    if (arguments_.json) {
        data_.append(rows_ == 0 ? "\n" : ",\n")
            .append(QJsonDocument(row).toJson(QJsonDocument::Compact).constData());
    } else if (arguments_.csv) {
        QList<QJsonValue> fields;
        for (const Column& column : columns_) {
            fields.append(row[column.field]);
        }
        data_ += csvLine(fields).toStdString();
    } else {
        for (Column& column : columns_) {
            const QJsonValue value = row[column.field];
            column.add(printable(value.toVariant().toString()));
            column.isNumeric = column.isNumeric && isNumber(value);
        }
    }
    ++rows_;
}

void Table::print(std::string_view ifEmpty) const {
    if (arguments_.json || arguments_.csv) {
        fmt::print("{}", arguments_.json ? "[" : "");
        std::fwrite(data_.data(), 1, data_.size(), stdout);
        fmt::print("{}", arguments_.json ? "\n]\n" : "");
    } else if (rows_ == 0) {
        fmt::print(stderr, "{}\n", ifEmpty);
    } else {
        printText(true);
    }
}

void Table::printText(bool withHeading) const {
    for (std::size_t row = withHeading ? 0 : 1; row <= rows_; ++row) {
        std::string line;
        for (const Column& column : columns_) {
            line += column.isNumeric ? fmt::format("{:>{}}  ", column.texts[row], column.width)
                                     : fmt::format("{:<{}}  ", column.texts[row], column.width);
        }
        fmt::print("{}\n", std::string_view(line).substr(0, line.find_last_not_of(' ') + 1));
    }
}

} // namespace headgate::ctl
