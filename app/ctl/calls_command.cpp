#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/keys.h"
#include "core/base/terminal.h"
#include "core/ledger/hold_account.h"

#include <algorithm>
#include <thread>

namespace headgate::ctl {
namespace {

constexpr Duration followInterval = 250ms;

struct CallsOptions : ReportOptions {
    std::string user;
    std::string service;
    std::string key;
    std::string tag;
    std::string model;
    std::string id;
    std::size_t last = 50;
    bool follow = false;

    void declare(CLI::App& command) {
        command.add_option("--user", user);
        command.add_option("--service", service, "Only calls that this service made for its users");
        command.add_option("--key", key, "Only calls with this key, or one that it was rotated from or to")
            ->type_name("ID");
        command.add_option("--tag", tag, "As in X-Headgate-Tag");
        command.add_option("--model", model);
        command.add_option("--id", id, "As in x-headgate-call-id");
        command.add_option("--last", last, "How many")->check(CLI::PositiveNumber)->capture_default_str();
        command.add_flag("--follow", follow, "Go on as calls end; JSON is then one object a line");
    }
};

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

ReportRow rowOf(const CallRecord& call) {
    const CallStory& story = call.story;
    return {{"id", call.id},
            {"admitted_at", instantText(call.admittedAt)},
            {"ended_at", instantText(call.endedAt)},
            {"user", call.user},
            {"plan", call.plan},
            {"team", call.team},
            {"service", story.service},
            {"key", call.key},
            {"tag", call.tag},
            {"relay", call.relay},
            {"relay_call_id", story.relayCallId},
            {"endpoint", story.endpoint},
            {"asked", story.asked},
            {"tier", story.tier},
            {"model", call.model},
            {"priority", priorityWords[story.priority]},
            {"outcome", outcomeWords[call.outcome]},
            {"status", story.status == 0 ? ReportField::Value() : story.status},
            {"error", story.errorCode},
            {"limit", story.limit},
            {"setbacks", story.setbacks},
            {"wait_ms", toMilliseconds(story.waited)},
            {"relay_ms", toMilliseconds(story.took)},
            {"total_ms", story.total > 0s ? toMilliseconds(story.total) : ReportField::Value()},
            {"first_token_ms", ifAny(story.firstToken, toMilliseconds)},
            {"input_tokens", call.usage.input},
            {"cached_tokens", call.usage.cached},
            {"output_tokens", call.usage.output},
            {"usd", call.cost.decimal()},
            {"held_usd", call.held.decimal()},
            {"over_hold", call.isOverHold()},
            {"fees_usd", story.fees.decimal()},
            {"stated_usd", ifAny(story.statedCost, &Money::decimal)},
            {"variant", joined(story.variants, "+")},
            {"hold_sized_by", holdAccount(story)},
            {"max_output", ifAny(story.chosenCap)},
            {"max_output_reason", capAccount(story)},
            {"reached_max_output", story.reachedChosenCap},
            {"note", noteOn(call)},
            {"test", story.fromTestClient}};
}

Table tableOf(const CallsOptions& options, const std::vector<CallRecord>& calls) {
    Table table(options, {"id", "ended_at", "user", "service", "model", "outcome", "status", "wait_ms",
                          "input_tokens", "output_tokens", "usd", "note"});
    if (!options.follow) { // Later calls must fit the heading.
        table.hideIfEmpty({"service"});
    }
    for (const CallRecord& call : calls) {
        table.add(rowOf(call));
    }
    return table;
}

void printAsTheyCome(const CallsOptions& options, const std::vector<CallRecord>& calls, bool withHeading) {
    if (options.json) {
        for (const CallRecord& call : calls) {
            printOut("{}\n", sortedJson(rowOf(call)));
        }
    } else {
        tableOf(options, calls).printText(withHeading);
    }
}

[[noreturn]] void follow(const CallsOptions& options, Store& store, std::int64_t seen,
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
        printAsTheyCome(options, calls, false);
    }
}

void calls(const CallsOptions& options) {
    Store store(options, Store::Access::Reads);
    const std::string key =
        options.key.empty() ? "" : store.wait(findKey(store.workspace(), options.key)).identity;
    const auto is = [](const std::string& given, const std::string& value) {
        return given.empty() || value == given;
    };
    const CallFilter wanted = [&](const CallRecord& call) {
        return is(options.user, call.user) && is(options.service, call.story.service) && is(key, call.key) &&
               is(options.tag, call.tag) && is(options.model, call.model) && is(options.id, call.id);
    };
    store.wait(store.workspace().loadRules());
    std::int64_t newest = 0;
    std::vector<CallRecord> found =
        store.wait(recentCalls(store.workspace(), options.last, [&](const CallRecord& call) {
            newest = std::max(newest, call.number);
            return wanted(call);
        }));
    std::ranges::reverse(found);
    if (options.follow) {
        printAsTheyCome(options, found, true);
        follow(options, store, newest, wanted);
    }
    if (found.empty() && !options.id.empty()) {
        throw Error(
            "The journal has no such call; it keeps the last 100,000, and a call appears when it ends.");
    }
    tableOf(options, found).print("The journal has no such calls.");
}

} // namespace

void addCallsCommand(const CommandGroup& program) {
    program.add("calls", "Show the journal, the oldest first", calls);
}

} // namespace headgate::ctl
