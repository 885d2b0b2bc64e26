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

constexpr std::size_t pieceSize = std::size_t{256} << 10U;

bool isPlainAscii(std::string_view text) {
    return std::ranges::all_of(text, [](char character) { return character >= ' ' && character <= '~'; });
}

/// In a terminal's columns, which fmt tells only by how much it pads.
std::size_t widthOf(std::string_view text) {
    return isPlainAscii(text) ? text.size()
                              : 2 * text.size() - fmt::formatted_size("{:{}}", text, text.size());
}

bool isNumberOrEmpty(std::string_view text) {
    int points = 0;
    return std::ranges::all_of(text.substr(text.starts_with('-') ? 1 : 0), [&points](char character) {
        return (character >= '0' && character <= '9') || (character == '.' && ++points == 1);
    });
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

const ReportField::Value& Table::Column::valueOf(const ReportRow& row) {
    if (position >= row.size() || row[position].name != field) {
        position = static_cast<std::size_t>(std::ranges::find(row, field, &ReportField::name) - row.begin());
    }
    return position < row.size() ? row[position].value : valueIn(row, field);
}

Table::Table(const ReportOptions& options, const QStringList& columns) : options_(options), pieces_(1) {
    for (const QString& field : columns) {
        Column& column = columns_.emplace_back(Column{field.toStdString()});
        if (!options.json && !options.csv) {
            addCell(column, field.toUpper().replace('_', ' ').toStdString());
            column.isNumeric = true;
        }
    }
    if (options.csv && !options.json) {
        pieces_.back() = columns.join(',').toStdString() + "\r\n";
    }
}

void Table::addCell(Column& column, std::string_view text) {
    column.isHidden = column.isHidden && text.empty();
    column.isNumeric = column.isNumeric && isNumberOrEmpty(text);
    std::string& piece = pieces_.back();
    if (isPlainAscii(text)) {
        column.width = std::max({column.width, text.size(), std::size_t{1}});
        piece += text.empty() ? "-" : text;
    } else {
        const std::string shown = printableLine(std::string(text));
        column.width = std::max(column.width, widthOf(shown));
        column.isAscii = false;
        piece += shown;
    }
    piece += '\n';
}

void Table::hideIfEmpty(const QStringList& columns) {
    for (Column& column : columns_) {
        column.isHidden = columns.contains(QString::fromStdString(column.field));
    }
}

void Table::add(const ReportRow& row) {
    if (pieces_.back().size() >= pieceSize) {
        pieces_.emplace_back().reserve(pieceSize + pieceSize / 64);
    }
    if (options_.json) {
        pieces_.back()
            .append(rows_ == 0 ? "\n" : ",\n")
            .append(sortsFields_ ? sortedJson(row) : jsonObject(row));
    } else if (options_.csv) {
        QList<QJsonValue> fields;
        for (Column& column : columns_) {
            const ReportField::Value& value = column.valueOf(row);
            const bool isList = std::holds_alternative<std::vector<std::string>>(value);
            fields.append(isList ? QString::fromStdString(plainText(value)) : toJsonValue(value));
        }
        pieces_.back() += csvLine(fields).toStdString();
    } else {
        for (Column& column : columns_) {
            const ReportField::Value& value = column.valueOf(row);
            if (const auto* text = std::get_if<std::string>(&value)) {
                addCell(column, *text);
            } else {
                addCell(column, plainText(value));
            }
        }
    }
    ++rows_;
}

void Table::print(std::string_view ifEmpty) const {
    if (options_.json) {
        writeOut("[");
        for (const std::string& piece : pieces_) {
            writeOut(printable(piece));
        }
        writeOut("\n]\n");
    } else if (!options_.output.empty()) {
        SavedFile(QString::fromStdString(options_.output))
            .commit(csvFile(QByteArray::fromStdString(joined(pieces_, ""))));
    } else if (options_.csv) {
        // CSV has no escapes, so only a terminal gets other text than the exact one.
        for (const std::string& piece : pieces_) {
            writeOut(isatty(STDOUT_FILENO) != 0 ? printable(piece) : piece);
        }
    } else if (rows_ == 0) {
        printErr("{}\n", ifEmpty);
    } else {
        printText(true);
    }
}

void Table::appendLine(std::string& lines, std::string_view& cells) const {
    std::size_t spaces = 0; // Those at the end of a line are left out.
    for (const Column& column : columns_) {
        const std::string_view text = cells.substr(0, cells.find('\n'));
        cells.remove_prefix(text.size() + 1);
        if (!column.isHidden) {
            const std::size_t spare = column.width - (column.isAscii ? text.size() : widthOf(text));
            lines.append(spaces + (column.isNumeric ? spare : 0), ' ').append(text);
            spaces = column.isNumeric ? 2 : spare + 2;
        }
    }
    lines += '\n';
}

void Table::printText(bool withHeading) const {
    std::string lines;
    bool dropsLine = !withHeading;
    for (std::string_view cells : pieces_) {
        for (lines.clear(); !cells.empty();) {
            appendLine(lines, cells);
            if (std::exchange(dropsLine, false)) {
                lines.clear();
            }
        }
        writeOut(lines);
    }
}

} // namespace headgate::ctl
