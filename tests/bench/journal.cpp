#include "core/ledger/journal.h"
#include "core/store/records.h"
#include "tests/bench/parts.h"
#include "tests/bench/rig.h"
#include "tests/bench/stalls.h"
#include "tests/ui/console_driver.h"
#include "ui/calls/calls_page.h"

namespace headgate::test {
namespace {

constexpr std::int64_t journalCalls = 1'000'000;
constexpr Duration journalReach = 10 * 24h;
constexpr std::int64_t refusedCall = 650'000; // Three and a half days ago.

/// Each call has an entry to itself, as under light traffic, which is the slowest to read.
void fillJournal(TestRedis& redis, Instant now) {
    const std::string attribution = pack(Attribution{.plan = "pro", .team = "growth", .service = "shop"});
    std::vector<Command> batch;
    for (std::int64_t number = 1; number <= journalCalls; ++number) {
        const Instant time = now - journalReach + journalReach / journalCalls * number;
        const std::string id = fmt::format("{:024x}", number);
        const std::string user = fmt::format("u:customer-{}\nshop", number % endUsers);
        const std::string story = pack(CallStory{.asked = "gpt-4.1-mini",
                                                 .status = number == refusedCall ? 429 : 200,
                                                 .took = number * 7919 % 9001 * 1ms,
                                                 .endpoint = "/chat/completions",
                                                 .relayCallId = "chatcmpl-" + id});
        const BillRecord bill{number == refusedCall ? Outcome::Refused : Outcome::Reported, 900, 200, 0,
                              Money::fromNanos(number * 7919 % 1'000'003)};
        batch.emplace_back("XADD", redis.workspace().key("calls"), std::to_string(number),
                           std::to_string(countOf(time)),
                           pack(JournalRecord{id,
                                              time,
                                              QDate(2027, 1, 1),
                                              user,
                                              "0123456789ab",
                                              attribution,
                                              "gpt-4.1-mini",
                                              "default",
                                              bill,
                                              bill.usd,
                                              {},
                                              false,
                                              story}));
        if (batch.size() == 1000) {
            redis.wait(redis.workspace().redis().pipeline(std::exchange(batch, {})));
        }
    }
    const std::string count = std::to_string(journalCalls);
    redis.call("HSET", redis.workspace().key("meta"), "calls", count, "folded", count);
}

void timeSearch(ConsoleDriver& console, const char* what, const CallQuery& query) {
    Stalls stalls;
    const Stopwatch searching;
    console.window().findChild<ui::CallsPage*>()->setQuery(query);
    CallsResult result;
    while (result.query.list != query || result.list.isSearching) {
        idleFor(5ms);
        result = console.result<CallsResult>();
    }
    fmt::print("  {}: {:.0f} ms, {} listed, the longest stall {:.0f} ms\n", what,
               milliseconds(searching.elapsed()), result.list.calls.size(),
               milliseconds(stalls.longest.first));
}

void timeStop(ConsoleDriver& console) {
    console.window().findChild<ui::CallsPage*>()->setQuery({.text = "nobody"});
    idleFor(400ms);
    const Stopwatch stopping;
    console.click("Stop");
    while (!console.result<CallsResult>().query.isStopped) {
        idleFor(5ms);
    }
    const double stoppedIn = milliseconds(stopping.elapsed());
    const double searched = console.result<CallsResult>().list.searched;
    idleFor(1s);
    fmt::print("  Stop takes {:.0f} ms, with {:.0f}% searched, and {:.0f}% a second later\n", stoppedIn,
               100 * searched, 100 * console.result<CallsResult>().list.searched);
}

} // namespace

void benchJournal() {
    TestRedis redis;
    redis.apply(withModels("journal: 1M"));
    const Instant now = redis.wait(redis.workspace().askTime());
    fillJournal(redis, now);
    redis.call("CONFIG", "SET", "slowlog-log-slower-than", "10000");
    redis.call("SLOWLOG", "RESET");

    ConsoleDriver console;
    console.open(ConsoleDriver::profileFor(redis));
    console.click("Calls");
    fmt::print("The Calls page on a journal of {} calls over ten days\n", journalCalls);
    CallQuery refusal{.subject = user("customer-0", "shop"), .outcome = Outcome::Refused};
    timeSearch(console, "One customer's refusal, at any time", refusal);
    refusal.ended = {now - 4 * 24h, now - 3 * 24h};
    timeSearch(console, "The same, on its day", refusal);
    timeSearch(console, "Typed text that one call has", {.text = fmt::format("{:024x}", refusedCall)});
    timeSearch(console, "The dearest of all", {.order = {CallOrder::By::Cost}});
    timeStop(console);

    const Stopwatch running;
    const Finished found = ctl({"calls", "--redis", redis.url().c_str(), "--json", "--user", "customer-0",
                                "--outcome", "refused", "--from", "4d", "--to", "3d"});
    fmt::print("  headgatectl calls, for that refusal on its day: {:.0f} ms, {} found\n"
               "  Redis commands over 10 ms: {}\n",
               milliseconds(running.elapsed()), found.json().size(), redis.call("SLOWLOG", "LEN").integer);
}

} // namespace headgate::test
