#include "ui/users/spend_report.h"

#include "core/session/jobs.h"
#include "ui/tables/table_export.h"

namespace headgate::ui {
namespace {

/// Returns why that failed, or nothing.
QString saveSpend(const job::SpendReport& report, const QString& path) {
    QList<Column> columns;
    for (const QString& field : report.fields) {
        columns.append({.field = field});
    }
    const auto cellAt = [&](int row, int column) {
        const ReportRow& fields = report.rows.at(static_cast<std::size_t>(row));
        return Cell{{}, toJsonValue(valueIn(fields, report.fields.at(column).toStdString()))};
    };
    return exportTable(path, columns, {.count = static_cast<int>(report.rows.size()), .cellAt = cellAt});
}

} // namespace

void exportSpend(QWidget* parent, Session& session, UserQuery::Period period,
                 const Session::OnFailure& onDone) {
    pickExportFile(parent, QObject::tr("Export spend by team, user and model"),
                   [=, &session](const QString& path) {
                       // The file may be large, so the job writes it too.
                       const Job<QString> save = [period, path](Backend& backend) {
                           return saveSpend(job::readSpend(period)(backend), path);
                       };
                       session.start(save, parent, onDone, onDone);
                   });
}

} // namespace headgate::ui
