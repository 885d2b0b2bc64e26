#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/base/terminal.h"
#include "core/ledger/hold_account.h"

#include <QJsonArray>
#include <QJsonDocument>

#include <algorithm>
#include <thread>

namespace headgate::ctl {
namespace {

constexpr Duration followInterval = 250ms;

std::string noteOn(const CallRecord& call) {
    const CallStory& story = call.story;
    if (call.isOverHold()) {
        return "over its hold of " + call.held.text();
    }
    if (story.reachedChosenCap) {
        return fmt::format("reached the gateway's cap of {}", *story.chosenCap);
    }
    return call.outcome == Outcome::Refused && !story.limit.empty() ? story.limit : story.errorCode;
}

QJsonObject rowOf(const CallRecord& call) {
    const CallStory& story = call.story;
    QJsonArray setbacks;
    for (const std::string& setback : story.setbacks) {
        setbacks.append(cell(setback));
    }
    return {{"id", cell(call.id)},
            {"admitted_at", cell(instantText(call.admittedAt))},
            {"ended_at", cell(instantText(call.endedAt))},
            {"user", cell(call.user)},
            {"plan", nameCell(call.plan)},
            {"team", nameCell(call.team)},
            {"service", nameCell(story.service)},
            {"endpoint", nameCell(story.endpoint)},
            {"asked", nameCell(story.asked)},
            {"tier", nameCell(story.tier)},
            {"model", nameCell(call.model)},
            {"priority", cell(priorityWords[story.priority])},
            {"outcome", cell(outcomeWords[call.outcome])},
            {"status", story.status == 0 ? QJsonValue() : cell(story.status)},
            {"error", nameCell(story.errorCode)},
            {"limit", nameCell(story.limit)},
            {"setbacks", setbacks},
            {"wait_ms", cell(toMilliseconds(story.waited))},
            {"relay_ms", cell(toMilliseconds(story.took))},
            {"first_token_ms", story.firstToken ? cell(toMilliseconds(*story.firstToken)) : QJsonValue()},
            {"input_tokens", cell(call.usage.input)},
            {"cached_tokens", cell(call.usage.cached)},
            {"output_tokens", cell(call.usage.output)},
            {"usd", cell(call.cost.decimal())},
            {"held_usd", cell(call.held.decimal())},
            {"over_hold", call.isOverHold()},
            {"fees_usd", cell(story.fees.decimal())},
            {"stated_usd", story.statedCost ? cell(story.statedCost->decimal()) : QJsonValue()},
            {"variant", nameCell(joined(story.variants, "+"))},
            {"hold_sized_by", nameCell(holdAccount(story))},
            {"max_output", story.chosenCap ? cell(*story.chosenCap) : QJsonValue()},
            {"max_output_reason", nameCell(capAccount(story))},
            {"reached_max_output", story.reachedChosenCap},
            {"note", nameCell(noteOn(call))},
            {"test", story.fromTestClient}};
}

Table tableOf(const Arguments& arguments, const std::vector<CallRecord>& calls) {
    Table table(arguments, {"id", "ended_at", "user", "model", "outcome", "status", "wait_ms", "input_tokens",
                            "output_tokens", "usd", "note"});
    for (const CallRecord& call : calls) {
        table.add(rowOf(call));
    }
    return table;
}

void printAsTheyCome(const Arguments& arguments, const std::vector<CallRecord>& calls, bool withHeading) {
    if (arguments.json) {
        for (const CallRecord& call : calls) {
            printOut("{}\n", QJsonDocument(rowOf(call)).toJson(QJsonDocument::Compact).toStdString());
        }
    } else {
        tableOf(arguments, calls).printText(withHeading);
    }
}

[[noreturn]] void follow(const Arguments& arguments, Store& store, std::int64_t seen,
                         const CallFilter& wanted) {
    while (true) {
        std::vector<CallRecord> calls = store.wait(callsAfter(store.workspace(), seen));
        if (calls.empty()) {
            std::this_thread::sleep_for(followInterval);
            continue;
        }
        if (const std::int64_t missed = calls.front().number - seen - 1; missed > 0) {
            printErr("{} calls left the journal before they could be shown.\n", missed);
        }
        seen = calls.back().number;
        std::erase_if(calls, std::not_fn(wanted));
        printAsTheyCome(arguments, calls, false);
    }
}

} // namespace

void calls(const Arguments& arguments) {
    const CallFilter wanted = [&](const CallRecord& call) {
        return (arguments.user.empty() || call.user == arguments.user) &&
               (arguments.model.empty() || call.model == arguments.model) &&
               (arguments.id.empty() || call.id == arguments.id);
    };
    Store store(arguments, Store::Access::Reads);
    store.wait(store.workspace().loadRules());
    std::int64_t newest = 0;
    std::vector<CallRecord> found =
        store.wait(recentCalls(store.workspace(), arguments.last, [&](const CallRecord& call) {
            newest = std::max(newest, call.number);
            return wanted(call);
        }));
    std::ranges::reverse(found);
    if (arguments.follow) {
        printAsTheyCome(arguments, found, true);
        follow(arguments, store, newest, wanted);
    }
    if (found.empty() && !arguments.id.empty()) {
        throw Error(
            "The journal has no such call; it keeps the last 100,000, and a call appears when it ends.");
    }
    tableOf(arguments, found).print("The journal has no such calls.");
}

} // namespace headgate::ctl
