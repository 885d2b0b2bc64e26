#include "core/ledger/journal.h"

#include "core/ledger/journal_entries.h"
#include "core/store/records.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr const char* entriesPerPage = "100";

CallRecord callOf(const Lineage& lineage, const JournalRecord& record) {
    using Kind = Subject::Kind;
    auto attribution = unpack<Attribution>(record.attribution);
    Subject user = lineage.subjectOf(record.user);
    const BillRecord& bill = record.bill;
    CallRecord call{.id = std::string(record.id),
                    .admittedAt = record.admittedAt,
                    .user = std::move(user.name),
                    .plan = lineage.nameOf(Kind::Plan, attribution.plan),
                    .team = lineage.nameOf(Kind::Team, attribution.team),
                    .model = lineage.nameOf(Kind::Model, std::string(record.model)),
                    .outcome = bill.outcome,
                    .usage = {.input = bill.input,
                              .output = bill.output,
                              .cached = bill.cached,
                              .cacheWrite = bill.cacheWrite,
                              .reasoning = bill.reasoning},
                    .cost = bill.usd,
                    .held = record.held,
                    .story = record.story.empty() ? CallStory() : unpack<CallStory>(record.story),
                    .belongsToService = !user.service.empty(),
                    .key = std::string(record.key),
                    .tag = std::move(attribution.tag),
                    .relay = std::string(record.relay)};
    if (bill.outcome > Outcome::Released || bill.outcome < Outcome::Reported) {
        throw DamagedRecord();
    }
    call.story.service = lineage.nameOf(Kind::User, attribution.service);
    return call;
}

/// Walks back through the journal until `visit` returns false.
Task<> walkBack(Workspace& workspace, std::function<bool(CallRecord&)> visit) {
    std::optional<std::int64_t> before;
    while (true) {
        std::vector<CallRecord> page = co_await callsBefore(workspace, before);
        if (page.empty()) {
            co_return;
        }
        before = page.back().number;
        if (!std::ranges::all_of(page, visit)) {
            co_return;
        }
    }
}

} // namespace

std::vector<CallRecord> unpackCalls(const Lineage& lineage, std::string_view records, Instant endedAt,
                                    std::int64_t last) {
    std::vector<CallRecord> calls;
    Unpacker each = Unpacker::sequence(records);
    calls.reserve(each.left());
    while (!each.atEnd()) {
        CallRecord& call = calls.emplace_back(callOf(lineage, each.next<JournalRecord>()));
        call.number = last - static_cast<std::int64_t>(each.left());
        call.endedAt = endedAt;
    }
    return calls;
}

Task<std::vector<CallRecord>> recentCalls(Workspace& workspace, std::size_t count, CallFilter filter) {
    std::vector<CallRecord> calls;
    co_await walkBack(workspace, [&](CallRecord& call) {
        if (!filter || filter(call)) {
            calls.push_back(std::move(call));
        }
        return calls.size() < count;
    });
    co_return calls;
}

Task<std::vector<CallRecord>> callsBefore(Workspace& workspace, std::optional<std::int64_t> number) {
    const std::string newest = number ? std::to_string(*number - 1) : "+";
    std::vector<CallRecord> calls;
    for (std::vector<CallRecord>& entry : co_await readEntries(
             workspace, Command("XREVRANGE", workspace.key("calls"), newest, "-", "COUNT", entriesPerPage))) {
        calls.append_range(entry | std::views::reverse | std::views::as_rvalue);
    }
    co_return calls;
}

Task<std::vector<CallRecord>> callsAfter(Workspace& workspace, std::int64_t number) {
    std::vector<CallRecord> calls;
    for (std::vector<CallRecord>& entry :
         co_await readEntries(workspace, Command("XRANGE", workspace.key("calls"), std::to_string(number + 1),
                                                 "+", "COUNT", entriesPerPage))) {
        calls.append_range(entry | std::views::as_rvalue);
    }
    std::erase_if(calls, [number](const CallRecord& call) { return call.number <= number; });
    co_return calls;
}

Task<std::optional<CallRecord>> findCall(Workspace& workspace, std::string id, std::size_t depth) {
    std::optional<CallRecord> found;
    co_await walkBack(workspace, [&](CallRecord& call) {
        if (call.id == id) {
            found = std::move(call);
        }
        return !found && --depth > 0;
    });
    co_return found;
}

} // namespace headgate
