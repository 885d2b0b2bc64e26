#include "app/ctl/gateway_options.h"
#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/backup.h"
#include "core/doctor/doctor.h"
#include "core/migration/migration.h"

#include <QFile>

namespace headgate::ctl {
namespace {

struct DoctorOptions : ReportOptions {
    std::vector<std::string> relays;

    void declare(CLI::App& command) { declareRelays(command, relays); }
};

void doctor(const DoctorOptions& options) {
    const std::map<std::string, ApiTarget> relays = parseRelays(options.relays);
    Store store(options, Store::Access::Reads);
    const std::vector<Finding> findings = store.wait(examine(store.workspace(), relays));
    Table table(options, {});
    for (const auto& [level, topic, text, remedy] : findings) {
        table.add({{"level", findingWords[level]}, {"topic", topic}, {"finding", text}, {"mend", remedy}});
        if (!options.json) {
            printOut("{:8}{:12}{}\n", findingWords[level], topic, printableLine(text));
            if (!remedy.empty()) {
                printOut("{:20}{}\n", "", printableLine(remedy));
            }
        }
    }
    if (options.json) {
        table.print();
    }
    if (const auto problems = std::ranges::count(findings, Finding::Level::Problem, &Finding::level);
        problems > 0) {
        throw Error("Problems found: {}.", problems);
    }
}

struct BackupOptions : CommonOptions {
    std::string file;
    bool force = false;

    void declare(CLI::App& command) {
        command.add_option("FILE", file)->required();
        command.add_flag("--force", force, "Replace the file if it exists");
    }
};

void backup(const BackupOptions& options) {
    const QString path = QString::fromStdString(options.file);
    if (QFile::exists(path) && !options.force) {
        throw BadInput("{} exists; name another file, or replace it with --force.", options.file);
    }
    SavedFile file(path);
    file.makePrivate();
    Store store(options, Store::Access::Reads, Store::LocalFormat::AsItIs);
    store.wait(backUp(store.workspace(), file.device()));
    file.commit();
    printDone(fmt::format("Wrote the workspace '{}' to {}.", options.workspace, options.file));
}

struct RestoreOptions : CommonOptions {
    std::string file;
    bool force = false;
    std::string message;

    void declare(CLI::App& command) {
        command.add_option("FILE", file)->required();
        command.add_flag("--force", force, "Replace the workspace if it exists");
        declareMessage(command, message);
    }
};

void restore(const RestoreOptions& options) {
    QFile file(QString::fromStdString(options.file));
    if (!file.open(QIODevice::ReadOnly)) {
        throw BadInput("{}: Cannot read it ({}); check the path.", options.file,
                       file.errorString().toStdString());
    }
    Store store(options, Store::Access::Writes);
    try {
        const Instant takenAt = store.wait(
            headgate::restore(store.workspace(), file, options.force ? Existing::Replace : Existing::Refuse,
                              {currentOperator(), options.message}));
        printDone(fmt::format("Restored the workspace as it was at {}.", instantText(takenAt)));
    } catch (const BadInput& error) {
        throw BadInput("{} was not restored. {}", options.file, error.what());
    }
}

void migrate(const CommonOptions& options) {
    Store store(options, Store::Access::Writes, Store::LocalFormat::AsItIs);
    Workspace& workspace = store.workspace();
    std::optional<Migration::State> last;
    store.wait(headgate::migrate(workspace, [&](Migration::State state) {
        if (std::exchange(last, state) != state) {
            printErr("{}\n", migrationText(workspace, state));
        }
    }));
    store.wait(workspace.loadRules()); // Fails if there is no such workspace, or a newer one.
    printDone(migrationText(workspace, Migration::State::Done));
}

} // namespace

void addUpkeepCommands(const CommandGroup& program) {
    program.add("doctor", "Check Redis, the policy, the gateways and the relays", doctor);
    program.add("backup", "Write the whole workspace to a file", backup);
    program.add("restore", "Make a workspace from a backup", restore);
    program.add("migrate", "Bring a workspace of an older release to this one's format", migrate);
}

} // namespace headgate::ctl
