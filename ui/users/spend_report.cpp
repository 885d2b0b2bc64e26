#include "ui/users/spend_report.h"

#include "core/limiter/usage.h"
#include "ui/tables/table_export.h"

namespace headgate::ui {
namespace {

UsageQuery queryFor(UserQuery::Period period, QDate today) {
    UsageQuery query{.by = {Dimension::Team, Dimension::User, Dimension::Model}};
    const QDate first = today.addDays(1 - today.day());
    if (period != UserQuery::Period::Today) {
        query.from = period == UserQuery::Period::ThisMonth ? first : first.addMonths(-1);
        query.to = query.from.addMonths(1).addDays(-1);
    }
    return query;
}

Task<QString> saveSpend(Workspace& workspace, UserQuery::Period period, QString path) {
    const RulesPtr rules = co_await workspace.loadRules();
    const Instant now = co_await workspace.askTime();
    const UsageQuery query = queryFor(period, rules->calendar.dateAt(now));
    const std::vector<UsageRow> usage = co_await queryUsage(workspace, query);

    QList<Column> columns;
    for (const QString& field : query.fields(true)) {
        columns.append({.field = field});
    }
    QList<ReportRow> rows;
    for (const UsageRow& row : usage) {
        rows.append(row.toReportRow(query));
    }
    const auto cellAt = [&](int row, int column) {
        return Cell{{}, toJsonValue(valueIn(rows.at(row), columns.at(column).field.toStdString()))};
    };
    co_return exportTable(path, columns, {.count = static_cast<int>(rows.size()), .cellAt = cellAt});
}

} // namespace

void exportSpend(QWidget* parent, Session& session, UserQuery::Period period,
                 const Session::OnFailure& onDone) {
    pickExportFile(
        parent, QObject::tr("Export spend by team, user and model"), [=, &session](const QString& path) {
            session.work(
                Session::Access::Reads, parent,
                [=](Workspace& workspace) { return saveSpend(workspace, period, path); }, onDone, onDone);
        });
}

} // namespace headgate::ui
