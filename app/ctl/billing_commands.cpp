#include "app/ctl/period_options.h"
#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/billing/chargeback.h"
#include "core/billing/reconcile.h"
#include "core/billing/statement_sheet.h"
#include "core/billing/wording.h"

#include <QCoreApplication>
#include <QProcess>

namespace headgate::ctl {
namespace {

struct ReconcileOptions : ReportOptions {
    std::string file;
    std::string relay;

    void declare(CLI::App& command) {
        command
            .add_option("FILE", file,
                        "Anthropic's or OpenAI's usage or cost, or OpenRouter's activity, as CSV")
            ->required();
        command.add_option("--relay", relay, "Compare with all of this relay's calls, and no others")
            ->type_name("NAME");
        declareCsv(command, "Print CSV");
    }
};

void printDiscrepancy(const Discrepancy& found, bool isBilledMoney) {
    const std::string amount = toCents(found.amount) == Money()
                                   ? "under a cent"
                                   : (found.amount > Money() ? "+" : "") + centsText(found.amount);
    printErr("\n{}: {} ({}{}).\n  {}\n", found.subjectText(), causeText(found.cause),
             isBilledMoney ? "" : "about ", amount, found.advice);
    for (const std::string& id : found.callsToRelease) {
        printErr("  headgatectl holds release {}\n", id);
    }
}

void reconcileFile(const ReconcileOptions& options) {
    ProviderExport file = readProviderExportFile(options.file);
    Store store(options, Store::Access::Reads);
    const Reconciliation result = store.wait(reconcile(store.workspace(), std::move(file), options.relay));
    const QStringList billedFields{"billed_input_tokens", "billed_output_tokens", "billed_usd"};
    Table table(options, {"day", "model", billedFields[0], "input_tokens", billedFields[1], "output_tokens",
                          billedFields[2], "usd", "cause"});
    table.hideIfEmpty(billedFields + QStringList{"cause"});
    table.preserveFieldOrder();
    for (const ReconciledRow& row : result.rows) {
        ReportRow fields = result.reportRow(row);
        if (!options.json) {
            fields.push_back({"cause", row.causesText()});
        }
        table.add(fields);
    }
    table.print("Nothing was billed or booked on those days.");
    for (const Discrepancy& found : result.discrepancies) {
        printDiscrepancy(found, result.hasMoney);
    }
    printErr("\n");
    for (const std::string& note : result.notes) {
        printErr("{}\n", note);
    }
    if (result.differs()) {
        throw Error("{}", result.summary());
    }
    printErr("{}\n", result.summary());
}

struct StatementOptions : ReportOptions {
    PeriodOptions period;
    std::string by = "team";
    std::string only;
    std::string pdf;

    void declare(CLI::App& command) {
        period.declare(command);
        command.add_option("--by", by, "team or customer")->capture_default_str();
        command.add_option("--only", only, "One team or customer")->type_name("NAME");
        declareCsv(command, "Print CSV");
        command.add_option("--pdf", pdf, "Write a PDF, through the console's program")
            ->type_name("FILE")
            ->excludes("--csv", "--json");
    }
};

// Setting any user's name in type needs fonts and Qt GUI, which a gateway's host should not have to install.
void printThroughConsole(const StatementSheet& sheet, const std::string& path) {
    QProcess console;
    console.start(QCoreApplication::applicationDirPath() + "/headgate",
                  {"--print-statement", QString::fromStdString(path)});
    if (!console.waitForStarted()) {
        throw Error("A PDF needs the console, which is not installed here; install the package 'headgate', "
                    "which needs no display for this, or use --csv.");
    }
    console.write(sheet.toBytes());
    console.closeWriteChannel();
    if (!console.waitForFinished(-1) || console.exitStatus() != QProcess::NormalExit ||
        console.exitCode() != 0) {
        throw Error("The PDF was not written. {}", console.readAllStandardError().trimmed().toStdString());
    }
}

void statement(const StatementOptions& options) {
    const auto [from, to] = options.period.days();
    const StatementQuery query{from, to, chargedToWords.parse(options.by), options.only};
    Store store(options, Store::Access::Reads);
    const Statement drawn = store.wait(drawUpStatement(store.workspace(), query));
    const StatementSheet sheet = StatementSheet::of(drawn);
    if (options.pdf.empty()) {
        const QStringList forPeople{options.by.c_str(), "service", "model", "requests", "usd", "test_usd"};
        Table table(options, options.csv ? drawn.fields() : forPeople);
        table.hideIfEmpty({"service"});
        drawn.forEachRow([&](const ReportRow& row) { table.add(row); });
        table.print("No calls were made in that period.");
    } else {
        printThroughConsole(sheet, options.pdf);
    }
    printErr("{}, {}: {}.\n{}\n", sheet.title.toStdString(), sheet.period.toStdString(),
             sheet.total.toStdString(), sheet.notes.join('\n').toStdString());
}

} // namespace

void addBillingCommands(const CommandGroup& program) {
    program.add("reconcile", "Set a provider's export beside the ledger", reconcileFile);
    program.add("statement", "Charge a period back to teams or customers, by default last month", statement);
}

} // namespace headgate::ctl
