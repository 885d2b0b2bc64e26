#include "core/ledger/usage_query.h"
#include <algorithm>

namespace headgate {

QStringList UsageQuery::fields(bool inFull, const std::vector<UsageRow>& rows) const {
    QStringList all;
    for (const Dimension dimension : by) {
        all.append(QString::fromStdString(dimensionWords[dimension]));
    }
    all += {"requests", "refused", "input_tokens", "output_tokens", "usd"};
    if (inFull) {
        all += {"failed", "cached_tokens", "estimated_usd", "unconfirmed_usd"};
    }
    if (!all.contains("service") &&
        std::ranges::any_of(rows, [](const UsageRow& row) { return !row.service.empty(); })) {
        all += "service";
    }
    return all;
}

ReportRow UsageRow::toReportRow(const UsageQuery& query) const {
    ReportRow row{{"name", ReportField::NeverNull{joined(names, " / ")}},
                  {"requests", totals.requests},
                  {"refused", totals.refused},
                  {"failed", totals.failed},
                  {"input_tokens", totals.input},
                  {"output_tokens", totals.output},
                  {"cached_tokens", totals.cached},
                  {"usd", totals.spent.decimal()},
                  {"estimated_usd", totals.estimated.decimal()},
                  {"unconfirmed_usd", totals.unconfirmed.decimal()}};
    for (std::size_t index = 0; index < names.size(); ++index) {
        row.push_back({dimensionWords.all.at(static_cast<std::size_t>(query.by.at(index))), names[index]});
    }
    if (std::ranges::contains(query.by, Dimension::User) &&
        !std::ranges::contains(query.by, Dimension::Service)) {
        row.push_back({"service", service});
    }
    return row;
}

} // namespace headgate
