#include "core/ledger/journal.h"

#include <algorithm>

namespace headgate {
namespace {

CallRecord unpackRecord(Unpacker fields) {
    CallRecord call;
    fields >> call.id >> call.admittedAt >> call.endedAt;
    call.user = Subject::fromKey(fields.next<std::string>()).name;
    fields >> call.plan >> call.team >> call.model >> call.outcome >> call.usage.input >> call.usage.output >>
        call.usage.cached >> call.cost >> call.held;
    call.story = CallStory::unpack(fields.next<std::string>());
    return call;
}

constexpr const char* entriesPerPage = "100";

/// An entry's ID is the number of its last call.
std::vector<CallRecord> callsIn(const Reply& entry) {
    std::vector<CallRecord> calls = unpackCalls(Unpacker(entry.items.at(1).items.at(1).text));
    std::int64_t number = std::stoll(entry.items.at(0).text) - std::ssize(calls);
    for (CallRecord& call : calls) {
        call.number = ++number;
    }
    return calls;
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

std::string CallStory::packed() const {
    return Packer()
        .arrayOf(asked, tier, route, policyVersion, priority, waited, limit, limitsChecked, status, errorCode,
                 firstToken, took, fromTestClient, endpoint, setbacks, inputLikely, inputAtMost, cap, choices,
                 ceiling, maxWait, service, givenPlan, inputBasis, allowance, chosenCap, capReason,
                 reachedChosenCap, variants, fees, statedCost)
        .bytes();
}

CallStory CallStory::unpack(const std::string& packed) {
    CallStory story;
    if (!packed.empty()) { // A dead gateway tells none.
        Unpacker(packed) >> story.asked >> story.tier >> story.route >> story.policyVersion >>
            story.priority >> story.waited >> story.limit >> story.limitsChecked >> story.status >>
            story.errorCode >> story.firstToken >> story.took >> story.fromTestClient >> story.endpoint >>
            story.setbacks >> story.inputLikely >> story.inputAtMost >> story.cap >> story.choices >>
            story.ceiling >> story.maxWait >> story.service >> story.givenPlan >> story.inputBasis >>
            story.allowance >> story.chosenCap >> story.capReason >> story.reachedChosenCap >>
            story.variants >> story.fees >> story.statedCost;
    }
    return story;
}

std::vector<CallRecord> unpackCalls(Unpacker records) {
    std::vector<CallRecord> calls;
    while (!records.atEnd()) {
        calls.push_back(unpackRecord(records.array()));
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
    const Reply entries = co_await workspace.redis().call(
        Command("XREVRANGE", workspace.key("journal"), newest, "-", "COUNT", entriesPerPage));
    std::vector<CallRecord> calls;
    for (const Reply& entry : entries.items) {
        std::vector<CallRecord> some = callsIn(entry);
        std::move(some.rbegin(), some.rend(), std::back_inserter(calls));
    }
    co_return calls;
}

Task<std::vector<CallRecord>> callsAfter(Workspace& workspace, std::int64_t number) {
    const Reply entries = co_await workspace.redis().call(Command(
        "XRANGE", workspace.key("journal"), std::to_string(number + 1), "+", "COUNT", entriesPerPage));
    std::vector<CallRecord> calls;
    for (const Reply& entry : entries.items) {
        std::ranges::move(callsIn(entry), std::back_inserter(calls));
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
