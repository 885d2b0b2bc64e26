#include "app/ctl/gateway_options.h"
#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/backup.h"
#include "core/doctor/doctor.h"

#include <QFile>

namespace headgate::ctl {

void doctor(const Arguments& arguments) {
    const std::map<std::string, ApiTarget> relays = relaysOf(arguments);
    Store store(arguments, Store::Access::Reads);
    const std::vector<Finding> findings = store.wait(examine(store.workspace(), relays));
    Table table(arguments, {});
    for (const auto& [level, topic, text, mend] : findings) {
        table.add({{"level", cell(findingWords[level])},
                   {"topic", cell(topic)},
                   {"finding", cell(text)},
                   {"mend", nameCell(mend)}});
        if (!arguments.json) {
            printOut("{:8}{:12}{}\n", findingWords[level], topic, printableLine(text));
            if (!mend.empty()) {
                printOut("{:20}{}\n", "", printableLine(mend));
            }
        }
    }
    if (arguments.json) {
        table.print();
    }
    if (const auto problems = std::ranges::count(findings, Finding::Level::Problem, &Finding::level);
        problems > 0) {
        throw Error("Problems found: {}.", problems);
    }
}

void backup(const Arguments& arguments) {
    const QString path = QString::fromStdString(arguments.file);
    if (QFile::exists(path) && !arguments.force) {
        throw BadInput("{} exists; name another file, or replace it with --force.", arguments.file);
    }
    SavedFile file(path);
    file.makePrivate();
    Store store(arguments, Store::Access::Reads);
    store.wait(backUp(store.workspace(), file.device()));
    file.commit();
    printDone(fmt::format("Wrote the workspace '{}' to {}.", arguments.workspace, arguments.file));
}

void restore(const Arguments& arguments) {
    QFile file(QString::fromStdString(arguments.file));
    if (!file.open(QIODevice::ReadOnly)) {
        throw BadInput("{}: Cannot read it ({}); check the path.", arguments.file,
                       file.errorString().toStdString());
    }
    Store store(arguments, Store::Access::Writes);
    try {
        const Instant takenAt = store.wait(
            headgate::restore(store.workspace(), file, arguments.force ? Existing::Replace : Existing::Refuse,
                              {currentOperator(), arguments.message}));
        printDone(fmt::format("Restored the workspace as it was at {}.", instantText(takenAt)));
    } catch (const BadInput& error) {
        throw BadInput("{} was not restored. {}", arguments.file, error.what());
    }
}

} // namespace headgate::ctl
