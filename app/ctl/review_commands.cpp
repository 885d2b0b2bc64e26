#include "app/ctl/changes.h"
#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/audit.h"
#include "core/policy/policy_file.h"
#include "core/replay/cut_offs.h"
#include "core/replay/replay.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace headgate::ctl {
namespace {

QJsonObject totalsJson(const ReplayTotals& totals) {
    return {{"refused", cell(totals.refused)},
            {"users_refused", cell(totals.usersRefused)},
            {"waited", cell(totals.waited)},
            {"median_wait_ms", cell(toMilliseconds(totals.medianWait))},
            {"longest_wait_ms", cell(toMilliseconds(totals.longestWait))},
            {"usd", cell(totals.spent.decimal())}};
}

QJsonArray countsJson(const std::vector<ReplayReport::Count>& counts) {
    QJsonArray rows;
    for (const ReplayReport::Count& count : counts) {
        rows.append(QJsonObject{{"name", cell(count.name)},
                                {"before", cell(count.calls.before)},
                                {"after", cell(count.calls.after)}});
    }
    return rows;
}

QJsonObject reportJson(const ReplayReport& report) {
    QJsonArray assumptions;
    for (const std::string& assumption : report.assumptions) {
        assumptions.append(cell(assumption));
    }
    return {{"from", cell(instantText(report.from))},
            {"to", cell(instantText(report.to))},
            {"calls", cell(report.calls)},
            {"refused_at_the_time", cell(report.refusedAtTheTime)},
            {"before", totalsJson(report.totals.before)},
            {"after", totalsJson(report.totals.after)},
            {"hit_hardest", countsJson(report.refusalsByUser)},
            {"refused_by", countsJson(report.refusalsByCause)},
            {"calls_by_model", countsJson(report.callsByModel)},
            {"assumptions", assumptions}};
}

void printReport(const Arguments& arguments, const ReplayReport& report) {
    printOut("Replayed {} calls from {} to {}; {} were refused at the time.\n\n", report.calls,
             instantText(report.from), instantText(report.to), report.refusedAtTheTime);
    const QJsonObject json = reportJson(report);
    Table totals(arguments, {"figure", "before", "after"});
    for (const char* figure :
         {"refused", "users_refused", "waited", "median_wait_ms", "longest_wait_ms", "usd"}) {
        totals.add({{"figure", QString(figure).replace('_', ' ')},
                    {"before", json["before"][figure]},
                    {"after", json["after"][figure]}});
    }
    totals.print();
    for (const char* list : {"hit_hardest", "refused_by", "calls_by_model"}) {
        Table counts(arguments, {list, "before", "after"});
        for (const auto& row : json[list].toArray()) {
            counts.add({{list, row.toObject().value("name")},
                        {"before", row.toObject().value("before")},
                        {"after", row.toObject().value("after")}});
        }
        if (!json[list].toArray().isEmpty()) {
            printOut("\n");
            counts.print();
        }
    }
    printOut("\n{}\n", joined(report.assumptions, "\n"));
}

PolicyPtr policyIn(const std::string& file) {
    return std::make_shared<const Policy>(readFile(file, readPolicy).policy);
}

} // namespace

void policyDiff(const Arguments& arguments) {
    const PolicyPtr draft = policyIn(arguments.file);
    Store store(arguments, Store::Access::Reads);
    const RecordingPtr recent = store.wait(record(store.workspace(), 1h, mostCallsForCutOffs));
    printChanges(arguments, diffPolicies(*recent->rules->policy, *draft));
    for (const std::string& warning : store.wait(findCutOffs(store.workspace(), *recent, draft))) {
        printErr("{}\n", warning);
    }
}

void policyReplay(const Arguments& arguments) {
    const PolicyPtr draft = policyIn(arguments.file);
    const Duration span = parseDuration(arguments.since);
    Store store(arguments, Store::Access::Reads);
    const RecordingPtr recording = store.wait(record(store.workspace(), span, mostCallsReplayed));
    const ReplayReport report = replay(store.loop(), store.workspace(), *recording, draft);
    if (arguments.json) {
        printJson(QJsonDocument(reportJson(report)));
    } else if (report.calls == 0) {
        printErr("The journal has no calls of the last {}; try a longer --since.\n", arguments.since);
    } else {
        printReport(arguments, report);
    }
}

void policyHistory(const Arguments& arguments) {
    Store store(arguments, Store::Access::Reads);
    if (const auto version = arguments.version) {
        store.wait(store.workspace().loadRules());
        printChanges(arguments, store.wait(changesIn(store.workspace(), *version)));
        return;
    }
    Table table(arguments, {"version", "time", "author", "change", "reason"});
    for (const AuditEntry& entry : store.wait(readAudit(store.workspace()))) {
        table.add({{"version", entry.version ? cell(*entry.version) : QJsonValue()},
                   {"time", cell(instantText(entry.at))},
                   {"author", nameCell(entry.author)},
                   {"change", cell(entry.summary)},
                   {"reason", nameCell(entry.reason)}});
    }
    table.print();
}

void policyRollback(const Arguments& arguments) {
    Store store(arguments, Store::Access::Writes);
    const PolicyVersion current = store.wait(store.workspace().loadRules())->version;
    const PolicyVersion earlier = arguments.version.value_or(current);
    const PolicyVersion version =
        store.wait(rollBack(store.workspace(), earlier, current, {currentOperator(), arguments.message}));
    mentionChangesIn(store, version);
    printDone(fmt::format("Applied version {} again, as version {}.", earlier, version));
}

} // namespace headgate::ctl
