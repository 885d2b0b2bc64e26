#pragma once

#include "core/base/report_row.h"
#include "core/ledger/totals.h"

#include <QDate>
#include <QStringList>

namespace headgate {

enum class Dimension { User, Model, Team, Plan, Day, Key, Tag, Relay, Service };
constexpr Words<Dimension, 9> dimensionWords{
    "something to group by", {"user", "model", "team", "plan", "day", "key", "tag", "relay", "service"}};

struct UsageRow;

struct UsageQuery {
    std::vector<Dimension> by;
    /// Both are included. Without `to` it ends today, and without `from` it is one day.
    QDate from;
    QDate to;

    /// The fields of its rows for a table: the dimensions, the main figures and, if wanted, the rest. If a
    /// row is that of a service's own user, the service comes last.
    QStringList fields(bool inFull, const std::vector<UsageRow>& rows) const;
};

struct UsageRow {
    std::vector<std::string> names; ///< One for each of the query's dimensions.
    Totals totals;
    std::string service; ///< Set if the row is that of a user who belongs to one.

    ReportRow toReportRow(const UsageQuery& query) const;
};

} // namespace headgate
