#include "app/ctl/changes.h"

#include "app/ctl/table.h"
#include "core/admin/audit.h"

#include <algorithm>

namespace headgate::ctl {

void printChanges(const ReportOptions& options, const std::vector<Change>& changes) {
    Table table(options, {});
    for (const Change& change : changes) {
        table.add({{"what", change.what}, {"before", change.before}, {"after", change.after}});
        if (!options.json) {
            printOut("{}\n", printableLine(change.text()));
        }
    }
    if (options.json || changes.empty()) {
        table.print("Nothing differs.");
    }
}

void printChangesIn(Store& store, PolicyVersion version) {
    try {
        const std::vector<AuditEntry> versions = store.wait(readVersions(store.workspace()));
        const auto replaced = std::ranges::find(versions, version - 1, &AuditEntry::version);
        if (replaced == versions.end()) {
            printErr("This is the workspace's first policy.\n");
            return;
        }
        const std::vector<Change> changes = store.wait(diffVersions(store.workspace(), version - 1, version));
        printErr("{} version {}, which {} applied at {}{}\n",
                 changes.empty() ? "Nothing differs from" : "Changes to", version - 1, replaced->author,
                 instantText(replaced->at), changes.empty() ? '.' : ':');
        std::string lines;
        for (const Change& change : changes) {
            lines.append("  ").append(printableLine(change.text())) += '\n';
        }
        writeErr(lines);
    } catch (const Error& error) { // The policy is applied all the same, as over one that cannot be read.
        printErr("The changes cannot be listed. {}\n", error.what());
    }
}

} // namespace headgate::ctl
