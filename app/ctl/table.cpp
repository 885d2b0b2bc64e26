#include "app/ctl/table.h"

#include "core/base/csv.h"
#include "core/base/files.h"
#include "core/base/terminal.h"
#include "core/http/json.h"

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

std::string sortedJson(ReportRow row) {
    std::ranges::sort(row, {}, &ReportField::name);
    return jsonObject(row);
}

QJsonObject toJsonObject(const ReportRow& row) {
    QJsonObject object;
    for (const auto& [name, value] : row) {
        object[QString::fromUtf8(name)] = toJsonValue(value);
    }
    return object;
}

void printJson(const QJsonDocument& document) {
    printOut("{}", document.toJson().toStdString());
}

void Table::Column::add(std::string text) {
    isHidden = isHidden && text.empty();
    isNumeric = isNumeric && (texts.empty() || isNumberOrEmpty(text));
    width = std::max(width, widthOf(texts.emplace_back(text.empty() ? "-" : printableLine(std::move(text)))));
}

Table::Table(const ReportOptions& options, const QStringList& columns) : options_(options) {
    for (const QString& field : columns) {
        columns_.emplace_back(Column{field.toStdString()})
            .add(field.toUpper().replace('_', ' ').toStdString());
    }
    data_ = options.csv ? columns.join(',').toStdString() + "\r\n" : "";
}

void Table::hideIfEmpty(const QStringList& columns) {
    for (Column& column : columns_) {
        column.isHidden = columns.contains(QString::fromStdString(column.field));
    }
}

void Table::add(ReportRow row) {
    if (options_.json) {
        const std::string object = sortsFields_ ? sortedJson(std::move(row)) : jsonObject(row);
        data_.append(rows_ == 0 ? "\n" : ",\n").append(object);
    } else if (options_.csv) {
        QList<QJsonValue> fields;
        for (const Column& column : columns_) {
            fields.append(toJsonValue(valueIn(row, column.field)));
        }
        data_ += csvLine(fields).toStdString();
    } else {
        for (Column& column : columns_) {
            column.add(plainText(valueIn(row, column.field)));
        }
    }
    ++rows_;
}

void Table::print(std::string_view ifEmpty) const {
    if (options_.json) {
        printOut("[{}\n]\n", data_);
    } else if (!options_.output.empty()) {
        SavedFile(QString::fromStdString(options_.output)).commit(csvFile(QByteArray::fromStdString(data_)));
    } else if (options_.csv) {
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
            if (column.isHidden) {
                continue;
            }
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
