#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/monitor/watcher.h"

#include <cmath>

namespace headgate::ctl {
namespace {

QJsonValue figureCell(std::optional<double> figure) {
    return figure ? QJsonValue(std::round(*figure * 100) / 100) : QJsonValue();
}

} // namespace

void watch(const Arguments& arguments) {
    const WatchRules rules =
        arguments.file.empty() ? presetWatchRules() : readFile(arguments.file, readWatchRules);
    Store store(arguments, Store::Access::Reads);
    Watcher watcher(store.workspace().redis(), rules);
    for (bool complete = false; !complete;) {
        complete = store.wait(watcher.discover());
    }
    Table table({"key", "kind", "used", "remaining", "capacity", "note"});
    for (const WatchedKey& key : store.wait(watcher.read(store.wait(store.workspace().askTime())))) {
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
    if (watcher.isFull()) {
        fmt::print(stderr, "Only the first {} keys found are shown; narrow the rules to see others.\n",
                   Watcher::mostKeys);
    } else if (arguments.file.empty() && !arguments.json) {
        fmt::print(
            stderr,
            "Capacities are the preset's; if your program's differ, give your own with --rules FILE.\n");
    }
    table.print(arguments, "No key matches the rules.");
}

} // namespace headgate::ctl
