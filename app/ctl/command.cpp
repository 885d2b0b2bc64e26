#include "app/ctl/command.h"

#include <QString>

namespace headgate::ctl {

CLI::Option* ReportOptions::declareCsv(CLI::App& command, const std::string& summary) {
    CLI::Option* flag = command.add_flag("--csv", csv, summary)->excludes("--json");
    command.add_option("--output", output, "Write the CSV to a file, for spreadsheets")
        ->type_name("FILE")
        ->check([](const std::string& path) { return path.empty() ? "The name is empty" : ""; })
        ->needs(flag);
    return flag;
}

void declareMessage(CLI::App& command, std::string& message) {
    command.add_option("--message", message, "Why, for the history");
}

CLI::Option* declareService(CLI::App& command, std::string& service) {
    return command.add_option("--service", service, "The service whose own user that is");
}

CommandGroup CommandGroup::addGroup(const std::string& name, const std::string& summary) const {
    return {*app_.add_subcommand(name, summary)->require_subcommand(1), chosen_};
}

CLI::App& CommandGroup::addCommand(const std::string& name, const std::string& summary,
                                   CommonOptions& options, ChosenCommand ifChosen) const {
    CLI::App& command = *app_.add_subcommand(name, summary);
    command.callback([&chosen = chosen_, ifChosen = std::move(ifChosen)] { chosen = ifChosen; });
    options.redis = qEnvironmentVariable("HEADGATE_REDIS_URL").toStdString();
    command.add_option("--redis", options.redis, "Redis URL; else HEADGATE_REDIS_URL, else the Local store")
        ->type_name("URL");
    command.add_option("--workspace", options.workspace, "Workspace")
        ->type_name("NAME")
        ->capture_default_str();
    return command;
}

} // namespace headgate::ctl
