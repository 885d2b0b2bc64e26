#include "tests/bench/load.h"
#include "tests/bench/parts.h"

#include <QApplication>
#include <QProcess>

#include <sys/resource.h>

namespace headgate::test {
namespace {

const std::vector<std::pair<QString, void (*)()>> parts{
    {"throughput", benchThroughput}, {"large", benchLargeCalls},    {"latency", benchLatency},
    {"scale", benchLargeWorkspaces}, {"streams", benchOpenStreams}, {"admit", benchAdmitApi},
    {"commands", benchCommands},     {"editing", benchEditing},     {"client", benchTestClient},
    {"replay", benchReplay},         {"frames", benchFrames},       {"start", benchStart},
    {"live", benchLiveConsole},      {"busy", benchBusyConsole},    {"watching", benchWatching},
    {"priority", benchPriority},     {"adaptive", benchAdaptation}, {"routing", benchRouting},
    {"outage", benchOutage},         {"faults", benchFaults},       {"agents", benchAgents},
    {"sizing", benchSizing},         {"migration", benchMigration}, {"journal", benchJournal},
    {"billing", benchBilling},       {"spend", benchSpend},         {"applying", benchApplying}};

// Each part has a process to itself, so that none inherits another's memory or cores.
int run(const QStringList& chosen) {
    if (chosen.value(0) == SteadyLoad::command) {
        SteadyLoad::run(chosen.mid(1));
        return 0;
    }
    QStringList names;
    for (const auto& [name, part] : parts) {
        if (chosen == QStringList{name}) {
            part();
            return 0;
        }
        names.append(name);
    }
    for (const QString& name : chosen.isEmpty() ? names : chosen) {
        if (!names.contains(name)) {
            throw Error("The parts are {}.", names.join(", ").toStdString());
        }
        if (QProcess::execute(QApplication::applicationFilePath(), {name}) != 0) {
            return 1;
        }
    }
    return 0;
}

} // namespace
} // namespace headgate::test

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    try {
        return headgate::test::run(QApplication::arguments().mid(1));
    } catch (const std::exception& error) {
        fmt::print(stderr, "{}\n", error.what());
        return 1;
    }
}
