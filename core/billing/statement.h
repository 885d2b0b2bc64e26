#pragma once

#include "core/base/report_row.h"
#include "core/ledger/totals.h"

#include <QDate>
#include <QStringList>

namespace headgate {

/// Whom a statement charges. A customer is a user: a service's own, or one of the workspace's.
enum class ChargedTo { Team, Customer };
constexpr Words<ChargedTo, 2> chargedToWords{"something to charge to", {"team", "customer"}};

struct StatementQuery {
    QDate from; ///< Both are included, and are days of the policy's time zone.
    QDate to;
    ChargedTo by = ChargedTo::Team;
    /// If given, only the party of this name. Its amounts are those that the whole statement has for it.
    std::string only;

    bool operator==(const StatementQuery&) const = default;
};

struct StatementLine {
    Subject subject; ///< A team or a user, or under one of those a model. Calls without a team have no name.
    Totals totals;
    Money amount;                     ///< In whole cents, and the sum of its parts' amounts.
    std::vector<StatementLine> parts; ///< The dearest first.
};

struct Statement {
    StatementQuery query;
    std::string workspace;
    std::string timezone;
    QDateTime madeAt;
    bool isProvisional = false; ///< The period has not ended.
    StatementLine charges;
    StatementLine tests; ///< The test client's calls, which nobody is charged for.

    /// A row for each party and model, and none for a total, so that a spreadsheet's sums are right.
    QStringList fields() const;
    void forEachRow(const std::function<void(const ReportRow&)>& visit) const;
};

/// Rounds the line's exact total to cents, and shares those among its parts and theirs by the largest
/// remainders. So each amount is less than a cent from the exact one, and every column adds up.
void apportionCents(StatementLine& whole);

} // namespace headgate
