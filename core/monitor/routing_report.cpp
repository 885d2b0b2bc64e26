#include "core/monitor/routing_report.h"

#include "core/ledger/ledger.h"

#include <ranges>

namespace headgate {

Task<RoutingReport> readRoutingReport(Workspace& workspace, RulesPtr rules) {
    const Policy& policy = *rules->policy;
    const std::string today = dayName(rules->calendar.dateAt(workspace.now()));
    RoutingReport report;
    std::vector<Account> accounts;
    for (const Route& route : policy.routes) {
        report.byRoute.try_emplace(route.text());
    }
    for (const std::string& text : report.byRoute | std::views::keys) {
        accounts.emplace_back(Book::Subjects, today, routeAccountName(text));
    }
    const LedgerView ledger = co_await LedgerView::open(workspace);
    const std::vector<LedgerRows> read = co_await ledger.read(std::move(accounts));
    for (const auto& [totals, rows] : std::views::zip(report.byRoute | std::views::values, read)) {
        report.all.add(totals = totalOf({}, rows));
    }
    const Usage all{report.all.input, report.all.output, report.all.cached};
    for (const Route& route : policy.routes) {
        for (const std::string& model : *policy.tiers.find(route.tier)) {
            // A day's tokens together are no long prompt, so they are priced at the usual rates.
            if (const Money cost = Price{{policy.models.find(model)->price.rates}}.cost(all);
                cost > report.atDearest) {
                report.atDearest = cost;
                report.dearestModel = model;
            }
        }
    }
    co_return report;
}

} // namespace headgate
