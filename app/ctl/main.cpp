#include "app/ctl/command.h"
#include "core/base/error.h"
#include "core/base/terminal.h"
#include "core/net/log.h"

#include <QCoreApplication>

#include <sstream>

namespace headgate::ctl {
namespace {

enum ExitStatus { Done = 0, Failed = 1, BadUsage = 2 };

void addCommands(const CommandGroup& program) {
    addServeCommand(program);
    addSendCommand(program);
    addBatchCommand(program);
    const CommandGroup policy = program.addGroup("policy", "Limits, budgets, prices and routes");
    addPolicyCommands(policy);
    addReviewCommands(policy);
    addPriceCommands(policy);
    addKeyCommands(program.addGroup("keys", "The keys with which callers use a gateway"));
    addStatusCommand(program);
    addUsageCommand(program);
    addSpendCommand(program);
    addCallsCommand(program);
    addBillingCommands(program);
    addWatchCommand(program);
    addBucketCommands(program);
    addHoldCommands(
        program.addGroup("holds", "Unconfirmed spend: calls that were sent, and whose usage never came"));
    addUpkeepCommands(program);
    addDemoCommands(program.addGroup("demo", "A simulated relay, and simulated users"));
}

ExitStatus parseAndRun(int argc, char** argv, ChosenCommand& chosen) {
    CLI::App app("Headgate from the command line: the gateway, its policy and its ledger.", "headgatectl");
    app.require_subcommand(1);
    app.set_version_flag("--version", HEADGATE_VERSION);
    app.failure_message([](const CLI::App*, const CLI::Error& error) {
        return fmt::format("headgatectl: {}; see --help.\n", error.what());
    });
    addCommands({app, chosen});
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        std::ostringstream help;
        std::ostringstream complaint;
        const bool onlyAsked = app.exit(error, help, complaint) == 0;
        printErr("{}", complaint.str());
        printOut("{}", help.str());
        return onlyAsked ? Done : BadUsage;
    }
    startLog(chosen.options->logsJson ? LogFormat::Json : LogFormat::Text);
    chosen.run();
    return Done;
}

ExitStatus runCommandLine(int argc, char** argv) {
    ChosenCommand chosen;
    try {
        return parseAndRun(argc, argv, chosen);
    } catch (const std::exception& error) {
        if (chosen.options && chosen.options->logsJson) {
            logEvent(Severity::Error, "failed", error.what());
        } else {
            printErr("headgatectl: {}\n", error.what());
        }
        return dynamic_cast<const BadInput*>(&error) != nullptr ? BadUsage : Failed;
    }
}

} // namespace
} // namespace headgate::ctl

int main(int argc, char** argv) {
    std::setvbuf(stdout, nullptr, _IONBF, 0); // No failure may wait unseen in a buffer until the exit.
    int onlyTheProgramName = 1;               // Qt would take options such as --platform for its own.
    const QCoreApplication application(onlyTheProgramName, argv);
    return headgate::ctl::runCommandLine(argc, argv);
}
