#include "app/ctl/table.h"

#include "core/base/files.h"
#include "core/base/terminal.h"
#include "core/http/json.h"
#include "core/monitor/csv.h"

#include <QJsonDocument>
#include <fmt/core.h>

#include <algorithm>
#include <unistd.h>

namespace headgate::ctl {
namespace {

bool isPlainAscii(std::string_view text) {
    return std::ranges::all_of(text, [](char character) { return character >= ' ' && character <= '~'; });
}

/// In a terminal's columns, which fmt tells only by how much it pads.
std::size_t widthOf(const std::string& text) {
    return isPlainAscii(text) ? text.size()
                              : 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

bool isNumberOrEmpty(std::string_view text) {
    return text.find_first_not_of("0123456789.") == std::string_view::npos &&
           text.find('.') == text.rfind('.');
}

} // namespace

void printJson(const QJsonDocument& document) {
    printOut("{}", document.toJson().toStdString());
}

void Table::Column::add(const std::string& text) {
    isNumeric = isNumeric && (texts.empty() || isNumberOrEmpty(text));
    width = std::max(width, widthOf(texts.emplace_back(text.empty() ? "-" : printableLine(text))));
}

Table::Table(const Arguments& arguments, const QStringList& columns) : arguments_(arguments) {
    for (const QString& field : columns) {
        columns_.emplace_back(Column{field.toStdString()})
            .add(field.toUpper().replace('_', ' ').toStdString());
    }
    data_ = arguments.csv ? columns.join(',').toStdString() + "\r\n" : "";
}

void Table::addJson(std::string_view row) {
    data_.append(rows_ == 0 ? "\n" : ",\n").append(row);
}

void Table::add(const QJsonObject& row) {
    if (arguments_.json) {
        addJson(QJsonDocument(row).toJson(QJsonDocument::Compact).constData());
    } else if (arguments_.csv) {
        QList<QJsonValue> fields;
        for (const Column& column : columns_) {
            fields.append(row[QLatin1String(column.field.c_str())]);
        }
        data_ += csvLine(fields).toStdString();
    } else {
        for (Column& column : columns_) {
            column.add(row[QLatin1String(column.field.c_str())].toVariant().toString().toStdString());
        }
    }
    ++rows_;
}

void Table::add(const ReportRow& row) {
    if (arguments_.json) {
        addJson(jsonObject(row));
    } else {
        for (Column& column : columns_) {
            const ReportField::Value& value = std::ranges::find(row, column.field, &ReportField::name)->value;
            const auto* number = std::get_if<std::int64_t>(&value);
            column.add(number != nullptr ? std::to_string(*number) : std::get<std::string>(value));
        }
    }
    ++rows_;
}

void Table::print(std::string_view ifEmpty) const {
    if (arguments_.json) {
        printOut("[{}\n]\n", data_);
    } else if (!arguments_.output.empty()) {
        SavedFile(QString::fromStdString(arguments_.output))
            .commit(csvFile(QByteArray::fromStdString(data_)));
    } else if (arguments_.csv) {
        // CSV has no escapes, so only a terminal gets other text than the exact one.
        writeOut(isatty(STDOUT_FILENO) != 0 ? printable(data_) : data_);
    } else if (rows_ == 0) {
        printErr("{}\n", ifEmpty);
    } else {
        printText(true);
    }
}

void Table::printText(bool withHeading) const {
    std::string lines;
    for (std::size_t row = withHeading ? 0 : 1; row <= rows_; ++row) {
        std::string line;
        for (const Column& column : columns_) {
            const std::string& text = column.texts[row];
            const std::size_t spare = column.width - widthOf(text);
            line.append(column.isNumeric ? spare : 0, ' ')
                .append(text)
                .append(column.isNumeric ? 2 : spare + 2, ' ');
        }
        lines.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
    }
    writeOut(lines);
}

} // namespace headgate::ctl
