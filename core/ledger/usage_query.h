#pragma once

#include "core/base/report_row.h"
#include "core/ledger/totals.h"

#include <QDate>
#include <QStringList>

namespace headgate {

// As resources/lua/sweep.lua retires them.
constexpr int userDaysKept = 35;
constexpr int totalDaysKept = 397;

enum class Dimension { User, Model, Team, Plan, Day };
constexpr Words<Dimension, 5> dimensionWords{"something to group by",
                                             {"user", "model", "team", "plan", "day"}};

struct UsageQuery {
    std::vector<Dimension> by;
    /// Both are included. Without `to` it ends today, and without `from` it is one day.
    QDate from;
    QDate to;

    /// The fields of its rows for a table: the dimensions, the main figures and, if wanted, the rest.
    QStringList fields(bool inFull) const;
};

struct UsageRow {
    std::vector<std::string> names; ///< One for each of the query's dimensions.
    Totals totals;

    ReportRow toReportRow(const UsageQuery& query) const;
};

} // namespace headgate
