#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/operations.h"

namespace headgate::ctl {
namespace {

void holdsList(const ReportOptions& options) {
    Store store(options, Store::Access::Reads);
    Table table(options, {"id", "admitted_at", "user", "service", "model", "usd"});
    table.hideIfEmpty({"service"});
    for (const UnconfirmedCall& call : store.wait(listUnconfirmed(store.workspace()))) {
        table.add({{"id", call.id},
                   {"admitted_at", instantText(call.admittedAt)},
                   {"user", call.user.name},
                   {"service", call.user.service},
                   {"model", call.model},
                   {"usd", call.held.decimal()}});
    }
    table.print("No spend is unconfirmed.");
}

struct ReleaseOptions : CommonOptions {
    std::string id;
    bool all = false;
    std::string message;

    void declare(CLI::App& command) {
        CLI::App& which = *command.add_option_group("Which")->require_option(1);
        which.add_option("ID", id);
        which.add_flag("--all", all);
        declareMessage(command, message);
    }
};

void holdsRelease(const ReleaseOptions& options) {
    Store store(options, Store::Access::Writes);
    std::vector<std::string> ids{options.id};
    if (options.all) {
        ids.clear();
        for (const UnconfirmedCall& call : store.wait(listUnconfirmed(store.workspace()))) {
            ids.push_back(call.id);
        }
    }
    const Released released =
        store.wait(releaseHolds(store.workspace(), ids, {currentOperator(), options.message}));
    if (!options.all && released.calls == 0) {
        throw BadInput("No unconfirmed call has that ID; 'headgatectl holds list' shows the IDs.");
    }
    printDone(fmt::format("Released {} from {} {}.", released.money.text(), released.calls,
                          released.calls == 1 ? "call" : "calls"));
}

} // namespace

void addHoldCommands(const CommandGroup& holds) {
    holds.add("list", "List the unconfirmed calls", holdsList);
    holds.add("release", "Take calls that were not billed off the ledger", holdsRelease);
}

} // namespace headgate::ctl
