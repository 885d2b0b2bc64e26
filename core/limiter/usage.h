#pragma once

#include "core/limiter/ledger.h"

#include <QJsonObject>

// Reports on the ledger.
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

    QJsonObject toJson(const UsageQuery& query) const;
};

/// The dearest first, or by day if that is the first dimension. Throws BadInput if the ledger no longer
/// has the range in the detail that the query needs.
Task<std::vector<UsageRow>> queryUsage(Workspace& workspace, UsageQuery query);

/// What the calls to "auto" that took one route used in a day or a month.
Task<std::vector<LedgerRow>> routeUsage(Workspace& workspace, std::string period, const Route& route);

} // namespace headgate
