#include "core/ledger/stored_periods.h"

#include <set>

namespace headgate {

// Either list may have been evicted.
Task<std::vector<std::string>> storedPeriods(Workspace& workspace) {
    const Reply totals = co_await workspace.redis().call(Command("HKEYS", workspace.key("totals")));
    const Reply scheduled =
        co_await workspace.redis().call(Command("ZRANGE", workspace.key("retire"), "0", "-1"));
    std::set<std::string> periods;
    for (const Reply& period : totals.items) {
        periods.insert(period.text);
    }
    for (const Reply& entry : scheduled.items) {
        periods.insert(entry.text.substr(entry.text.find(':') + 1));
    }
    co_return std::vector(std::from_range, periods);
}

} // namespace headgate
