#include "app/ctl/gateway_options.h"
#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/limiter/backup.h"
#include "core/monitor/doctor.h"

#include <QSaveFile>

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
            fmt::print("{:8}{:12}{}\n", findingWords[level], topic, printable(text));
            if (!mend.empty()) {
                fmt::print("{:20}{}\n", "", printable(mend));
            }
        }
    }
    if (arguments.json) {
        table.print();
    }
    std::fflush(stdout);
    if (const auto problems = std::ranges::count(findings, Finding::Level::Problem, &Finding::level);
        problems > 0) {
        throw Error("Problems found: {}.", problems);
    }
}

void backup(const Arguments& arguments) {
    QSaveFile file(QString::fromStdString(arguments.file));
    if (QFile::exists(file.fileName()) && !arguments.force) {
        throw BadInput("{} exists; name another file, or replace it with --force.", arguments.file);
    }
    if (!file.open(QIODevice::WriteOnly) || !file.setPermissions(QFile::ReadOwner | QFile::WriteOwner)) {
        throw BadInput("{}: Cannot write it ({}); check the path.", arguments.file,
                       file.errorString().toStdString());
    }
    Store store(arguments, Store::Access::Reads);
    store.wait(backUp(store.workspace(), file));
    if (!file.commit()) {
        throw Error("Cannot write {} ({}).", arguments.file, file.errorString().toStdString());
    }
    fmt::print("Wrote the workspace '{}' to {}.\n", arguments.workspace, arguments.file);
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
        fmt::print("Restored the workspace as it was at {}.\n", instantText(takenAt));
    } catch (const BadInput& error) {
        throw BadInput("{} was not restored. {}", arguments.file, error.what());
    }
}

} // namespace headgate::ctl
