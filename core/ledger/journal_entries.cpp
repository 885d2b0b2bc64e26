#include "core/ledger/journal_entries.h"

#include <numeric>
#include <ranges>

namespace headgate {
namespace {

/// Entries are in the order of their times, except where Redis's clock was set back.
constexpr Duration clockSlack = 1min;

/// Empty if there is none.
Task<std::vector<CallRecord>> oneEntry(Workspace& workspace, std::string command, std::string from,
                                       std::string to) {
    std::vector<std::vector<CallRecord>> entries =
        co_await readEntries(workspace, Command(command, workspace.key("calls"), from, to, "COUNT", "1"));
    entries.resize(1);
    co_return std::move(entries.front());
}

/// The lowest ID from `low` on above which no entry is earlier than `time`; `high` if all are.
Task<std::int64_t> firstIdFrom(Workspace& workspace, Instant time, std::int64_t low, std::int64_t high) {
    while (low < high) {
        const std::int64_t middle = std::midpoint(low, high);
        const std::vector<CallRecord> entry =
            co_await oneEntry(workspace, "XRANGE", std::to_string(middle), "+");
        if (!entry.empty() && entry.back().endedAt < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    co_return low;
}

} // namespace

Task<std::vector<std::vector<CallRecord>>> readEntries(Workspace& workspace, Command range) {
    if (!workspace.rules()) {
        co_await workspace.loadRules();
    }
    const Reply entries = co_await workspace.redis().call(std::move(range));
    std::vector<std::vector<CallRecord>> calls;
    for (const Reply& entry : entries.items) {
        const std::vector<Reply>& pair = entry.items.at(1).items;
        calls.push_back(unpackCalls(workspace.rules()->lineage, pair.at(1).text,
                                    fromCount<Instant>(pair.at(0).number()), entry.items.at(0).number()));
    }
    co_return calls;
}

Task<std::vector<CallRecord>> callsInEntries(Workspace& workspace, std::int64_t first, std::int64_t last) {
    std::vector<std::vector<CallRecord>> entries = co_await readEntries(
        workspace, Command("XRANGE", workspace.key("calls"), std::to_string(first), std::to_string(last)));
    std::vector<CallRecord> calls;
    calls.reserve(static_cast<std::size_t>(std::ranges::distance(entries | std::views::join)));
    calls.append_range(entries | std::views::join | std::views::as_rvalue);
    co_return calls;
}

Task<JournalSpan> locateInJournal(Workspace& workspace, std::optional<std::pair<Instant, Instant>> range) {
    const std::vector<CallRecord> oldest = co_await oneEntry(workspace, "XRANGE", "-", "+");
    const std::vector<CallRecord> newest = co_await oneEntry(workspace, "XREVRANGE", "+", "-");
    if (oldest.empty() || newest.empty()) {
        co_return JournalSpan();
    }
    const auto [from, to] = range.value_or(std::pair(Instant(), Instant::max()));
    JournalSpan span{.first = oldest.back().number,
                     .last = newest.back().number,
                     .isClosed = to < newest.back().endedAt - clockSlack};
    if (from > oldest.back().endedAt) {
        span.first = co_await firstIdFrom(workspace, from - clockSlack, span.first, span.last + 1);
    } else if (oldest.front().number > 1) {
        span.journalBegins = oldest.front().endedAt;
    }
    if (span.isClosed) {
        span.last = co_await firstIdFrom(workspace, to + clockSlack, span.first, span.last) - 1;
    }
    co_return span;
}

} // namespace headgate
