#include "core/monitor/routing_report.h"

#include "core/limiter/usage.h"

namespace headgate {

Task<RoutingReport> readRoutingReport(Workspace& workspace, RulesPtr rules) {
    const Policy& policy = *rules->policy;
    const std::string today = dayName(rules->calendar.dateAt(workspace.now()));
    RoutingReport report;
    for (const Route& route : policy.routes) {
        if (const auto [entry, isNew] = report.byRoute.try_emplace(route.text()); isNew) {
            const std::vector<LedgerRow> rows = co_await routeUsage(workspace, today, route);
            report.all.add(entry->second = totalOf({}, rows));
        }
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
