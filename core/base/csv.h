#pragma once

#include <QJsonValue>

namespace headgate {

/// One row, with its line ending. Text that a spreadsheet would run as a formula starts with an apostrophe.
QString csvLine(const QList<QJsonValue>& fields);

/// The bytes of a file with these rows, for spreadsheets.
QByteArray csvFile(const QByteArray& lines);

} // namespace headgate
