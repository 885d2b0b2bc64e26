#include "app/ctl/period_options.h"
#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/base/decimal.h"
#include "core/limiter/usage.h"

namespace headgate::ctl {
namespace {

struct UsageOptions : ReportOptions {
    PeriodOptions period;
    std::vector<std::string> by;

    void declare(CLI::App& command) {
        command
            .add_option("--by", by,
                        "user, key, service, team, plan, model, relay, tag or day, or several with commas")
            ->delimiter(',');
        declareCsv(command, "Print CSV");
        period.declare(command);
    }
};

void printTotal(const Totals& all) {
    printErr("In all: {} for {} request{}", all.spent.text(), groupThousands(std::to_string(all.requests)),
             all.requests == 1 ? "" : "s");
    if (all.estimated > Money() || all.unconfirmed > Money()) {
        printErr(", of which {} is estimated and {} unconfirmed", all.estimated.text(),
                 all.unconfirmed.text());
    }
    printErr(".\n");
}

UsageQuery queryOf(const UsageOptions& options) {
    UsageQuery query;
    std::tie(query.from, query.to) = options.period.days();
    for (const std::string& word : options.by) {
        query.by.push_back(dimensionWords.parse(word));
    }
    if (query.by.empty()) {
        query.by.push_back(Dimension::User);
    }
    return query;
}

void usage(const UsageOptions& options) {
    const UsageQuery query = queryOf(options);
    Store store(options, Store::Access::Reads);
    const std::vector<UsageRow> rows = store.wait(queryUsage(store.workspace(), query));
    Table table(options, query.fields(options.csv, rows));
    Totals all;
    for (const UsageRow& row : rows) {
        table.add(row.toReportRow(query));
        all.add(row.totals);
    }
    table.print("No calls were made in that time.");
    if (!options.json && !options.csv && all != Totals()) {
        printTotal(all);
    }
}

} // namespace

void addUsageCommand(const CommandGroup& program) {
    program.add("usage", "Show the ledger, by default today's", usage);
}

} // namespace headgate::ctl
