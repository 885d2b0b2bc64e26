#include "ui/tables/table_export.h"

#include "core/base/csv.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

namespace headgate::ui {
namespace {

QByteArray asCsv(const QList<Column>& columns, const Rows& rows) {
    QByteArray lines;
    for (int row = -1; row < rows.count; ++row) {
        QList<QJsonValue> fields;
        for (int column = 0; column < columns.size(); ++column) {
            fields.append(row < 0 ? columns[column].field : rows.cellAt(row, column).exact);
        }
        lines += csvLine(fields).toUtf8();
    }
    return csvFile(lines);
}

QByteArray asJson(const QList<Column>& columns, const Rows& rows) {
    QJsonArray list;
    for (int row = 0; row < rows.count; ++row) {
        QJsonObject object;
        for (int column = 0; column < columns.size(); ++column) {
            object[columns[column].field] = rows.cellAt(row, column).exact;
        }
        list.append(object);
    }
    return QJsonDocument(list).toJson();
}

} // namespace

void pickExportFile(QWidget* parent, const QString& title, const OnPicked& onPicked) {
    pickFile(parent, title, QFileDialog::AcceptSave,
             {QObject::tr("CSV (*.csv)"), QObject::tr("JSON (*.json)")}, onPicked);
}

QString exportTable(const QString& path, const QList<Column>& columns, const Rows& rows) {
    return saveFile(path, path.endsWith(".json", Qt::CaseInsensitive) ? asJson(columns, rows)
                                                                      : asCsv(columns, rows));
}

} // namespace headgate::ui
