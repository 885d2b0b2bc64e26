#include "app/ctl/store.h"
#include "app/ctl/table.h"
#include "core/admin/keys.h"
#include "core/base/terminal.h"
#include "core/ledger/call_search.h"
#include "core/ledger/hold_account.h"
#include "core/ledger/typed_time.h"

#include <algorithm>
#include <ranges>
#include <thread>

namespace headgate::ctl {
namespace {

constexpr Duration followInterval = 250ms;
constexpr std::size_t usualCalls = 50;

struct CallsOptions : ReportOptions {
    std::map<Dimension, std::string> names;
    std::string outcome;
    std::string id;
    std::string from;
    std::string to;
    std::string sort;
    std::optional<std::size_t> last;
    bool follow = false;

    void declare(CLI::App& command) {
        using enum Dimension;
        command.add_option("--user", names[User]);
        command.add_option("--service", names[Service], "Only calls that this service made for its users");
        command
            .add_option("--key", names[Key],
                        "Only calls with this key, or one that it was rotated from or to")
            ->type_name("ID");
        command.add_option("--tag", names[Tag], "As in X-Headgate-Tag");
        for (const Dimension dimension : {Team, Plan, Model, Relay}) {
            command.add_option("--" + dimensionWords[dimension], names[dimension]);
        }
        command.add_option("--outcome", outcome, joined(outcomeWords.all));
        command.add_option("--id", id, "As in x-headgate-call-id");
        command.add_option("--from", from, "Such as 2027-01-05, '2027-01-05 14:30', tuesday or 2h")
            ->type_name("TIME");
        command.add_option("--to", to, "The last day or second")->type_name("TIME");
        command.add_option("--sort", sort, "The dearest or the slowest first")
            ->check(CLI::IsMember({"cost", "latency"}));
        command.add_option("--last", last, "How many; else 50 or, with --from and no --sort, all")
            ->check(CLI::PositiveNumber);
        declareCsv(command, "Print CSV");
        command.add_flag("--follow", follow, "Go on as calls end; JSON is then one object a line")
            ->excludes("--to", "--sort", "--csv");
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

Table emptyCallTable(const CallsOptions& options) {
    QStringList columns{"id",     "ended_at", "user",         "service",       "model", "outcome",
                        "status", "wait_ms",  "input_tokens", "output_tokens", "usd",   "note"};
    if (options.csv) {
        columns.clear();
        for (const ReportField& field : rowOf({})) {
            columns.append(QString::fromUtf8(field.name));
        }
    } else if (options.sort == "latency") {
        columns.insert(columns.indexOf("input_tokens"), "total_ms");
    }
    Table table(options, columns);
    if (!options.follow) { // Later calls must fit the heading.
        table.hideIfEmpty({"service"});
    }
    return table;
}

void printAsTheyCome(const CallsOptions& options, const std::vector<CallRecord>& calls, bool withHeading) {
    if (options.json) {
        for (const CallRecord& call : calls) {
            printOut("{}\n", sortedJson(rowOf(call)));
        }
    } else {
        Table table = emptyCallTable(options);
        for (const CallRecord& call : calls) {
            table.add(rowOf(call));
        }
        table.printText(withHeading);
    }
}

[[noreturn]] void follow(const CallsOptions& options, Store& store, std::int64_t seen,
                         const CallQuery& query) {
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
        std::erase_if(calls, [&](const CallRecord& call) { return !query.accepts(call); });
        printAsTheyCome(options, calls, false);
    }
}

CallQuery callQueryOf(const CallsOptions& options, Store& store) {
    CallQuery query{.filters = options.names, .id = options.id};
    std::erase_if(query.filters, [](const auto& filter) { return filter.second.empty(); });
    if (const auto key = query.filters.find(Dimension::Key); key != query.filters.end()) {
        key->second = store.wait(findKey(store.workspace(), key->second)).identity;
    }
    if (!options.outcome.empty()) {
        query.outcome = outcomeWords.parse(options.outcome);
    }
    if (!options.sort.empty()) {
        query.order.by = options.sort == "cost" ? CallOrder::By::Cost : CallOrder::By::Latency;
    }
    const RulesPtr rules = store.wait(store.workspace().loadRules());
    query.ended =
        parseTimeRange(options.from, options.to, rules->calendar, store.wait(store.workspace().askTime()));
    return query;
}

/// Visits the calls in the order in which they are printed.
Task<JournalSpan> visitCalls(Workspace& workspace, const CallsOptions& options, const CallQuery& query,
                             std::function<void(const CallRecord&)> visit) {
    if (!options.from.empty() && !options.last && options.sort.empty()) {
        co_return co_await forEachCall(workspace, query, visit);
    }
    CallSearch search = co_await CallSearch::begin(workspace, query, options.last.value_or(usualCalls));
    while (!search.isDone()) {
        co_await search.stepBack(workspace);
    }
    std::vector<CallSearch::Found> found = search.calls();
    if (options.sort.empty()) {
        std::ranges::reverse(found);
    }
    for (const CallSearch::Found& call : found) {
        visit(*call);
    }
    co_return search.span();
}

void calls(const CallsOptions& options) {
    Store store(options, Store::Access::Reads);
    const CallQuery query = callQueryOf(options, store);
    Table table = emptyCallTable(options);
    std::vector<CallRecord> beforeFollowing;
    bool foundAny = false;
    const JournalSpan span =
        store.wait(visitCalls(store.workspace(), options, query, [&](const CallRecord& call) {
            foundAny = true;
            if (options.follow) {
                beforeFollowing.push_back(call);
            } else {
                table.add(rowOf(call));
            }
        }));
    if (span.journalBegins && (!options.from.empty() || !foundAny)) {
        printErr("The journal begins at {}; earlier calls are gone. The policy's 'journal' says how many it "
                 "keeps.\n",
                 instantText(*span.journalBegins));
    }
    if (options.follow) {
        printAsTheyCome(options, beforeFollowing, true);
        follow(options, store, span.last, query);
    }
    if (!foundAny && !options.id.empty()) {
        throw Error("The journal has no such call. A call appears when it ends.");
    }
    table.print("The journal has no such calls.");
}

} // namespace

void addCallsCommand(const CommandGroup& program) {
    program.add("calls", "Show the journal, the oldest first", calls);
}

} // namespace headgate::ctl
