#pragma once

#include <CLI/CLI.hpp>

#include <functional>
#include <memory>
#include <string>

// A command is a function of a struct of options. The struct's declare() names its fields to the parser. A
// command throws BadInput for bad usage or a bad file, and Error for any other failure.
namespace headgate::ctl {

/// What every command takes.
struct CommonOptions {
    std::string redis;
    std::string workspace = "default";
    bool logsJson = false; ///< Then a failure is logged too, in place of a line of text.
};

/// What a command takes that prints data.
struct ReportOptions : CommonOptions {
    bool json = false;
    bool csv = false;
    std::string output;

    /// For the reports that also come as CSV. Returns the --csv flag.
    CLI::Option* declareCsv(CLI::App& command, const std::string& summary);
};

/// Adds --message, the reason that the history shows for a change.
void declareMessage(CLI::App& command, std::string& message);

/// Adds --service, which says whose user --user names.
CLI::Option* declareService(CLI::App& command, std::string& service);

/// The command that was typed, once the line is parsed.
struct ChosenCommand {
    std::shared_ptr<const CommonOptions> options;
    std::function<void()> run;
};

/// The program, or a word such as `policy` that has commands under it. Help lists them as they were added.
class CommandGroup {
public:
    CommandGroup(CLI::App& app, ChosenCommand& chosen) : app_(app), chosen_(chosen) {}

    CommandGroup addGroup(const std::string& name, const std::string& summary) const;

    template <typename Options>
    void add(const std::string& name, const std::string& summary, void (*run)(const Options&)) const {
        const auto options = std::make_shared<Options>();
        CLI::App& command = addCommand(name, summary, *options, {options, [run, options] { run(*options); }});
        if constexpr (std::is_base_of_v<ReportOptions, Options>) {
            command.add_flag("--json", options->json, "Print JSON");
        }
        if constexpr (requires { options->declare(command); }) {
            options->declare(command);
        }
    }

private:
    CLI::App& addCommand(const std::string& name, const std::string& summary, CommonOptions& options,
                         ChosenCommand ifChosen) const;

    CLI::App& app_;
    ChosenCommand& chosen_;
};

// Each is defined in the file that has its commands.
void addServeCommand(const CommandGroup& program);
void addSendCommand(const CommandGroup& program);
void addBatchCommand(const CommandGroup& program);
void addPolicyCommands(const CommandGroup& policy);
void addReviewCommands(const CommandGroup& policy);
void addPriceCommands(const CommandGroup& policy);
void addKeyCommands(const CommandGroup& keys);
void addStatusCommand(const CommandGroup& program);
void addUsageCommand(const CommandGroup& program);
void addSpendCommand(const CommandGroup& program);
void addCallsCommand(const CommandGroup& program);
void addBillingCommands(const CommandGroup& program);
void addWatchCommand(const CommandGroup& program);
void addBucketCommands(const CommandGroup& program);
void addHoldCommands(const CommandGroup& holds);
void addUpkeepCommands(const CommandGroup& program);
void addDemoCommands(const CommandGroup& demo);

} // namespace headgate::ctl
