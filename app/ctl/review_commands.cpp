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

ReportRow figuresOf(const ReplayTotals& totals) {
    return {{"refused", totals.refused},
            {"users_refused", totals.usersRefused},
            {"waited", totals.waited},
            {"median_wait_ms", toMilliseconds(totals.medianWait)},
            {"longest_wait_ms", toMilliseconds(totals.longestWait)},
            {"usd", totals.spent.decimal()}};
}

ReportRow rowOf(const ReplayReport::Count& count, std::string_view nameField) {
    return {{nameField, ReportField::NeverNull{count.name}},
            {"before", count.calls.before},
            {"after", count.calls.after}};
}

std::array<std::pair<const char*, std::span<const ReplayReport::Count>>, 3>
countsOf(const ReplayReport& report) {
    return {{{"hit_hardest", report.refusalsByUser},
             {"refused_by", report.refusalsByCause},
             {"calls_by_model", report.callsByModel}}};
}

QJsonObject reportJson(const ReplayReport& report) {
    QJsonObject json = toJsonObject({{"from", instantText(report.from)},
                                     {"to", instantText(report.to)},
                                     {"calls", report.calls},
                                     {"refused_at_the_time", report.refusedAtTheTime},
                                     {"assumptions", report.assumptions}});
    json["before"] = toJsonObject(figuresOf(report.totals.before));
    json["after"] = toJsonObject(figuresOf(report.totals.after));
    for (const auto& [list, counts] : countsOf(report)) {
        QJsonArray rows;
        for (const ReplayReport::Count& count : counts) {
            rows.append(toJsonObject(rowOf(count, "name")));
        }
        json[list] = rows;
    }
    return json;
}

void printReport(const ReportOptions& options, const ReplayReport& report) {
    printOut("Replayed {} calls from {} to {}; {} were refused at the time.\n\n", report.calls,
             instantText(report.from), instantText(report.to), report.refusedAtTheTime);
    Table totals(options, {"figure", "before", "after"});
    const ReportRow after = figuresOf(report.totals.after);
    for (const auto& [figure, before] : figuresOf(report.totals.before)) {
        totals.add({{"figure", QString::fromUtf8(figure).replace('_', ' ').toStdString()},
                    {"before", before},
                    {"after", valueIn(after, figure)}});
    }
    totals.print();
    for (const auto& [list, counts] : countsOf(report)) {
        Table table(options, {list, "before", "after"});
        for (const ReplayReport::Count& count : counts) {
            table.add(rowOf(count, list));
        }
        if (!counts.empty()) {
            printOut("\n");
            table.print();
        }
    }
    printOut("\n{}\n", joined(report.assumptions, "\n"));
}

PolicyPtr policyIn(const std::string& file) {
    return std::make_shared<const Policy>(readFile(file, readPolicy).policy);
}

struct DiffOptions : ReportOptions {
    std::string file;

    void declare(CLI::App& command) { command.add_option("FILE", file)->required(); }
};

void policyDiff(const DiffOptions& options) {
    const PolicyPtr draft = policyIn(options.file);
    Store store(options, Store::Access::Reads);
    const RecordingPtr recent = store.wait(record(store.workspace(), 1h, mostCallsForCutOffs));
    printChanges(options, diffPolicies(*recent->rules->policy, *draft));
    for (const std::string& warning : store.wait(findCutOffs(store.workspace(), *recent, draft))) {
        printErr("{}\n", warning);
    }
}

struct ReplayOptions : ReportOptions {
    std::string file;
    std::string since = "1h";

    void declare(CLI::App& command) {
        command.add_option("FILE", file)->required();
        command.add_option("--since", since, "How far back")->capture_default_str();
    }
};

void policyReplay(const ReplayOptions& options) {
    const PolicyPtr draft = policyIn(options.file);
    const Duration span = parseDuration(options.since);
    Store store(options, Store::Access::Reads);
    const RecordingPtr recording = store.wait(record(store.workspace(), span, mostCallsReplayed));
    const ReplayReport report = replay(store.loop(), store.workspace(), *recording, draft);
    if (options.json) {
        printJson(QJsonDocument(reportJson(report)));
    } else if (report.calls == 0) {
        printErr("The journal has no calls of the last {}; try a longer --since.\n", options.since);
    } else {
        printReport(options, report);
    }
}

struct HistoryOptions : ReportOptions {
    std::optional<PolicyVersion> version;

    void declare(CLI::App& command) {
        command.add_option("VERSION", version, "Say all that this version changed");
    }
};

void policyHistory(const HistoryOptions& options) {
    Store store(options, Store::Access::Reads);
    if (const auto version = options.version) {
        store.wait(store.workspace().loadRules());
        printChanges(options, store.wait(changesIn(store.workspace(), *version)));
        return;
    }
    Table table(options, {"version", "time", "author", "change", "reason"});
    for (const AuditEntry& entry : store.wait(readAudit(store.workspace()))) {
        table.add({{"version", ifAny(entry.version)},
                   {"time", instantText(entry.at)},
                   {"author", entry.author},
                   {"change", ReportField::NeverNull{entry.summary}},
                   {"reason", entry.reason}});
    }
    table.print();
}

struct RollbackOptions : CommonOptions {
    PolicyVersion version = 0;
    std::string message;

    void declare(CLI::App& command) {
        command.add_option("VERSION", version)->required();
        declareMessage(command, message);
    }
};

void policyRollback(const RollbackOptions& options) {
    Store store(options, Store::Access::Writes);
    const PolicyVersion current = store.wait(store.workspace().loadRules())->version;
    const PolicyVersion version = store.wait(
        rollBack(store.workspace(), options.version, current, {currentOperator(), options.message}));
    printChangesIn(store, version);
    printDone(fmt::format("Applied version {} again, as version {}.", options.version, version));
}

} // namespace

void addReviewCommands(const CommandGroup& policy) {
    policy.add("diff", "Say what applying a file would change", policyDiff);
    policy.add("replay", "Play recent calls under a file and under the current policy", policyReplay);
    policy.add("history", "List the versions, and what else operators did", policyHistory);
    policy.add("rollback", "Apply an earlier version again", policyRollback);
}

} // namespace headgate::ctl
