#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/watch/watch_changes.h"
#include "core/watch/watcher.h"

#include <algorithm>
#include <cmath>

namespace headgate::ctl {
namespace {

struct WatchOptions : ReportOptions {
    std::string file;
    bool propose = false;
    std::string keyToRefill;
    std::string keyToReset;
    bool confirmed = false;

    void declare(CLI::App& command) {
        command.add_option("--rules", file, "How to read them; default: the preset, and by shape")
            ->type_name("FILE");
        command.add_flag("--propose", propose, "Print rules for the keys found, as YAML")->excludes("--json");
        command.add_option("--refill", keyToRefill, "Give a key its whole capacity back")
            ->type_name("KEY")
            ->excludes("--propose");
        command.add_option("--reset", keyToReset, "Delete a key, so that it starts afresh")
            ->type_name("KEY")
            ->excludes("--propose", "--refill");
        command.add_flag("--yes", confirmed, "Confirm a refill or a reset");
    }
};

double toHundredths(double figure) {
    return std::round(figure * 100) / 100;
}

void printKeys(const WatchOptions& options, const std::vector<WatchedKey>& keys) {
    Table table(options, {"key", "kind", "used", "remaining", "capacity", "note"});
    for (const WatchedKey& key : keys) {
        table.add({{"key", ReportField::NeverNull{key.key}},
                   {"kind", watchKindWords[key.kind]},
                   {"used", ifAny(key.used, toHundredths)},
                   {"remaining", ifAny(key.remaining, toHundredths)},
                   {"capacity", ifAny(key.capacity, toHundredths)},
                   {"model", key.labels.model},
                   {"user", key.labels.user},
                   {"plan", key.labels.plan},
                   {"note", key.note}});
    }
    table.print("No key matches the rules.");
}

void printAdvice(const WatchOptions& options, const Watcher& watcher) {
    if (watcher.isFull()) {
        printErr("Only the first {} keys found are shown; narrow the rules to see others.\n",
                 Watcher::mostKeys);
    }
    if (options.file.empty() && !options.json) {
        printErr("Capacities are the preset's; if your program's differ, give your own with --rules FILE.\n");
    }
    if (!watcher.proposals().empty() && !options.json) {
        printErr("Some keys look like a limiter's and have no rule; --propose prints rules for them.\n");
    }
}

void printProposals(const WatchOptions& options, const WatchRules& rules, const Watcher& watcher,
                    const std::vector<WatchedKey>& keys) {
    const bool fitsPreset =
        std::ranges::any_of(keys, [](const WatchedKey& key) { return key.fill().has_value(); });
    const WatchRules given = options.file.empty() && !fitsPreset ? WatchRules() : rules;
    std::vector<std::string> before(given.size() + 1);
    for (const WatchProposal& proposal : watcher.proposals()) {
        before[placeFor(proposal, given)] += fmt::format(
            "  # Keys found: {}. {}\n  {}- {}\n", proposal.keyCount,
            proposal.isLikely ? "Add the capacity, and check the window." : "They may be no limiter's.",
            proposal.isLikely ? "" : "# ", watchRuleText(proposal.rule));
    }
    printOut("watch:\n{}", before.front());
    for (std::size_t index = 0; index < given.size(); ++index) {
        printOut("  - {}\n{}", watchRuleText(given[index]), before[index + 1]);
    }
}

/// Returns the key's name as it is shown.
std::string change(const WatchOptions& options, Store& store, const std::vector<WatchedKey>& keys) {
    const bool refills = !options.keyToRefill.empty();
    std::string name = refills ? options.keyToRefill : options.keyToReset;
    const auto key = std::ranges::find(keys, name, &WatchedKey::key);
    if (key == keys.end()) {
        throw BadInput("'{}' is not a watched key; 'headgatectl watch' lists them.", name);
    }
    if (!options.confirmed) {
        throw BadInput("This would {} {}, which belongs to another program; add --yes to do it.",
                       refills ? "refill" : "delete", name);
    }
    store.wait(changeWatchedKey(store.workspace().redis(), *key,
                                refills ? WatchChange::Refill : WatchChange::Reset));
    return name;
}

void watch(const WatchOptions& options) {
    const WatchRules rules =
        options.file.empty() ? presetWatchRules() : readFile(options.file, readWatchRules);
    const bool changes = !options.keyToRefill.empty() || !options.keyToReset.empty();
    Store store(options, changes ? Store::Access::Writes : Store::Access::Reads);
    Watcher watcher(store.workspace().redis(), rules);
    const auto now = [&] { return store.wait(store.workspace().askTime()); };
    for (bool complete = false; !complete;) {
        complete = store.wait(watcher.discover(now()));
    }
    store.wait(watcher.read(now())); // This finds the keys whose shape is not their rule's.
    std::vector<WatchedKey> keys = store.wait(watcher.read(now()));
    if (options.propose) {
        printProposals(options, rules, watcher, keys);
        return;
    }
    if (changes) {
        const std::string changed = change(options, store, keys);
        keys = store.wait(watcher.read(now()));
        std::erase_if(keys, [&](const WatchedKey& key) { return key.key != changed; });
    } else {
        printAdvice(options, watcher);
    }
    printKeys(options, keys);
}

} // namespace

void addWatchCommand(const CommandGroup& program) {
    program.add("watch", "Show other programs' limiter keys", watch);
}

} // namespace headgate::ctl
