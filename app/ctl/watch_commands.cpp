#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/watch/watch_changes.h"
#include "core/watch/watcher.h"

#include <algorithm>
#include <cmath>

namespace headgate::ctl {
namespace {

QJsonValue figureCell(std::optional<double> figure) {
    return figure ? QJsonValue(std::round(*figure * 100) / 100) : QJsonValue();
}

void printKeys(const Arguments& arguments, const std::vector<WatchedKey>& keys) {
    Table table(arguments, {"key", "kind", "used", "remaining", "capacity", "note"});
    for (const WatchedKey& key : keys) {
        table.add({{"key", cell(key.key)},
                   {"kind", cell(watchKindWords[key.kind])},
                   {"used", figureCell(key.used)},
                   {"remaining", figureCell(key.remaining)},
                   {"capacity", figureCell(key.capacity)},
                   {"model", nameCell(key.labels.model)},
                   {"user", nameCell(key.labels.user)},
                   {"plan", nameCell(key.labels.plan)},
                   {"note", nameCell(key.note)}});
    }
    table.print("No key matches the rules.");
}

void printAdvice(const Arguments& arguments, const Watcher& watcher) {
    if (watcher.isFull()) {
        printErr("Only the first {} keys found are shown; narrow the rules to see others.\n",
                 Watcher::mostKeys);
    }
    if (arguments.file.empty() && !arguments.json) {
        printErr("Capacities are the preset's; if your program's differ, give your own with --rules FILE.\n");
    }
    if (!watcher.proposals().empty() && !arguments.json) {
        printErr("Some keys look like a limiter's and have no rule; --propose prints rules for them.\n");
    }
}

void printProposals(const Arguments& arguments, const WatchRules& rules, const Watcher& watcher,
                    const std::vector<WatchedKey>& keys) {
    const bool fitsPreset =
        std::ranges::any_of(keys, [](const WatchedKey& key) { return key.fill().has_value(); });
    const WatchRules given = arguments.file.empty() && !fitsPreset ? WatchRules() : rules;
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
std::string change(const Arguments& arguments, Store& store, const std::vector<WatchedKey>& keys) {
    const bool refills = !arguments.keyToRefill.empty();
    std::string name = refills ? arguments.keyToRefill : arguments.keyToReset;
    const auto key = std::ranges::find(keys, name, &WatchedKey::key);
    if (key == keys.end()) {
        throw BadInput("'{}' is not a watched key; 'headgatectl watch' lists them.", name);
    }
    if (!arguments.confirmed) {
        throw BadInput("This would {} {}, which belongs to another program; add --yes to do it.",
                       refills ? "refill" : "delete", name);
    }
    store.wait(changeWatchedKey(store.workspace().redis(), *key,
                                refills ? WatchChange::Refill : WatchChange::Reset));
    return name;
}

} // namespace

void watch(const Arguments& arguments) {
    const WatchRules rules =
        arguments.file.empty() ? presetWatchRules() : readFile(arguments.file, readWatchRules);
    const bool changes = !arguments.keyToRefill.empty() || !arguments.keyToReset.empty();
    Store store(arguments, changes ? Store::Access::Writes : Store::Access::Reads);
    Watcher watcher(store.workspace().redis(), rules);
    const auto now = [&] { return store.wait(store.workspace().askTime()); };
    for (bool complete = false; !complete;) {
        complete = store.wait(watcher.discover(now()));
    }
    store.wait(watcher.read(now())); // This finds the keys whose shape is not their rule's.
    std::vector<WatchedKey> keys = store.wait(watcher.read(now()));
    if (arguments.propose) {
        printProposals(arguments, rules, watcher, keys);
        return;
    }
    if (changes) {
        const std::string changed = change(arguments, store, keys);
        keys = store.wait(watcher.read(now()));
        std::erase_if(keys, [&](const WatchedKey& key) { return key.key != changed; });
    } else {
        printAdvice(arguments, watcher);
    }
    printKeys(arguments, keys);
}

} // namespace headgate::ctl
