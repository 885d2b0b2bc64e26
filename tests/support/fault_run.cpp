#include "tests/support/fault_run.h"

#include "core/demo/simulated_relay.h"
#include "tests/support/callers.h"
#include "tests/support/flaky_link.h"
#include "tests/support/redis_process.h"
#include "tests/support/test_limiter.h"

#include <random>
#include <unordered_map>

namespace headgate::test {
namespace {

constexpr int callsPerUser = 120; // Which is more than a user's budget pays for.
constexpr Money budget = Money::fromNanos(8'000'000);
constexpr Usage eachUses{.input = 60, .output = 20};
constexpr Money eachCosts = Money::fromNanos(100'000);

enum class RelayFault { None, Hangs, Resets, Trickles, TalksNonsense };

RelayFault relayFaultOf(int number) {
    const std::uint32_t draw = static_cast<std::uint32_t>(number) * 2654435761U % 1000;
    if (draw < 4) {
        return RelayFault::Hangs;
    }
    return draw < 64 ? static_cast<RelayFault>(2 + draw % 3) : RelayFault::None;
}

/// A call's number is in the alias that it asks for, so that the relay and the journal both have it.
int numberIn(const std::string& alias) {
    return std::stoi(alias.substr(2));
}

std::string policy() {
    const int hoursPastNoon =
        QDateTime::currentDateTimeUtc().time().hour() - 12; // No midnight falls in the run.
    return fmt::format(
        "timezone: Etc/GMT{:+}\nmodels: {{m: {{price: {{input: 1, output: 2}}, aliases: ['m-*']}}}}\n"
        "default_plan: p\nplans: {{p: {{limits: [{{usd: {}, per: day}}, {{tokens: 1M, per: minute}}]}}}}",
        hoursPastNoon, budget.decimal());
}

class FaultRun {
public:
    FaultRun() {
        books_.apply(policy());
        key_ = books_.key("app", true);
        for (std::size_t index = 0; index < gateways_.size(); ++index) {
            startGateway(index);
        }
    }

    FaultRunReport run(Duration atLeast) {
        std::vector faults = allFaults();
        Callers& callers = callers_.emplace(12, [this](int number) { return call(number); });
        const Stopwatch running;
        do {
            std::ranges::shuffle(faults, random_);
            for (const auto& [name, inflict] : faults) {
                callers.awaitMore(100);
                inflict();
                ++report_.faults[name];
                callers.awaitMore(20);
                followJournal();
            }
            report_.residentKibibytes.push_back(gateways_.front()->residentKibibytes());
        } while (running.elapsed() < atLeast);
        callers.stop();
        report_.calls = callers.total();
        report_.answered = callers.count(200);
        report_.refusedByBudgets = callers.count(429);
        gateways_ = {};
        books_.setTime(systemNow() + 30s); // The killed gateways' leases are over.
        TestLimiter(books_).heartbeat();
        followJournal();
        checkCalls();
        checkBooks();
        return report_;
    }

private:
    std::vector<std::pair<const char*, std::function<void()>>> allFaults() {
        const auto forAWhile = [this](const auto& begin, const auto& end) {
            return [=, this] {
                begin();
                callers_.value().awaitMore(24, 503);
                end();
            };
        };
        const auto cut = [this](FlakyLink::Fault fault) {
            return [=, this] {
                link_.failOnce(fault);
                await("a connection is cut", [this] { return link_.hasFailed(); });
            };
        };
        return {{"Redis killed", forAWhile([this] { redis_.kill(); }, [this] { redis_.start(); })},
                {"Redis frozen", forAWhile([this] { redis_.freeze(); }, [this] { redis_.thaw(); })},
                {"Redis full", forAWhile([this] { redis_.call("CONFIG", "SET", "maxmemory", "1"); },
                                         [this] { redis_.call("CONFIG", "SET", "maxmemory", "0"); })},
                {"scripts flushed", [this] { redis_.call("SCRIPT", "FLUSH"); }},
                {"command lost", cut(FlakyLink::Fault::LoseCommand)},
                {"reply lost", cut(FlakyLink::Fault::LoseReply)},
                {"gateway killed", [this] {
                     const std::size_t index = 1 + random_() % 2;
                     gateways_.at(index)->process().kill();
                     startGateway(index);
                 }}};
    }

    void startGateway(std::size_t index) {
        gateways_.at(index) = std::make_unique<Program>(
            HEADGATECTL, QStringList{"serve", "--listen", "0", "--threads", "1", "--relay-timeout", "1s",
                                     "--relay", relay_.target().url.text().c_str(), "--redis",
                                     ("redis://gateway:PASSWORD@" + link_.endpoint().text()).c_str()});
        ports_.at(index) = gateways_.at(index)->url().endpoint.port;
    }

    HttpResult call(int number) {
        const Chat chat{key_,
                        fmt::format("m-{}", number),
                        fmt::format(R"("max_tokens":20,"stream":{})", number % 2 == 0),
                        {{"x-headgate-user", fmt::format("user-{}", number / callsPerUser)}}};
        HttpResult result =
            send({"127.0.0.1", ports_.at(static_cast<std::size_t>(number) % ports_.size())}, chat);
        if (result.status == 200) {
            const std::scoped_lock lock(mutex_);
            answeredIds_.push_back(result.header("x-headgate-call-id"));
        } else if (result.status == 503) {
            std::this_thread::sleep_for(
                10ms); // As a client would, and it leaves the processor to the others.
        }
        return result;
    }

    RelayAnswer answer(const ApiRequest& request) {
        const int number = numberIn(request.model);
        const std::scoped_lock lock(mutex_);
        ++timesReceived_[number];
        const RelayFault relayFault = relayFaultOf(number);
        return {.usage = eachUses,
                .firstToken = relayFault == RelayFault::Hangs ? 1h : 0s,
                .betweenTokens = relayFault == RelayFault::Trickles ? 5ms : 0ms,
                .talksNonsense = relayFault == RelayFault::TalksNonsense,
                .breaksAfter =
                    relayFault == RelayFault::Resets ? std::optional(request.streams ? 3 : 0) : std::nullopt};
    }

    void require(bool isKept, const std::string& otherwise) {
        if (!isKept && report_.violations.size() < 20) {
            report_.violations.push_back(otherwise);
        }
    }

    void followJournal() {
        for (std::vector<CallRecord> page;
             !(page = books_.wait(callsAfter(books_.workspace(), lastRead_))).empty();) {
            for (const CallRecord& call : page) {
                require(call.number == ++lastRead_, "the journal has a gap");
                const Booked booked{call.story.asked.empty() ? -1 : numberIn(call.story.asked), call.outcome,
                                    call.cost};
                const auto [entry, isNew] = booked_.try_emplace(call.id, booked);
                require(isNew || entry->second.number < 0, call.id + " was booked twice");
                entry->second = booked;
            }
            if (page.size() < 100 && callers_.value().total() > report_.calls) {
                break; // It has caught up with the calls that go on.
            }
        }
    }

    void checkCalls() {
        std::unordered_map<int, int> timesBooked;
        int withoutAStory = 0;
        for (const auto& [id, call] : booked_) {
            withoutAStory += call.number < 0 ? 1 : 0;
            report_.unconfirmed += call.outcome == Outcome::Unconfirmed ? 1 : 0;
            if (call.number >= 0 && call.outcome < Outcome::Failed) {
                require(++timesBooked[call.number] == 1,
                        fmt::format("call {} was booked twice", call.number));
            }
            require(call.outcome != Outcome::Reported || call.cost == eachCosts,
                    id + " was booked at a wrong cost");
        }
        for (const std::string& id : answeredIds_) {
            require(booked_.contains(id), id + " was answered and never booked");
        }
        std::map<int, Money> billed;
        for (const auto& [number, times] : timesReceived_) {
            require(times == 1, fmt::format("call {} reached the relay twice", number));
            // A killed gateway's calls are booked as unconfirmed, without saying which they were.
            require(timesBooked.contains(number) || withoutAStory-- > 0,
                    fmt::format("call {} was lost", number));
            Money& bill = billed[number / callsPerUser];
            bill += relayFaultOf(number) == RelayFault::None || relayFaultOf(number) == RelayFault::Trickles
                        ? eachCosts
                        : Money();
            require(bill <= budget,
                    fmt::format("the relay billed user {} past the budget", number / callsPerUser));
        }
    }

    void checkBooks() {
        Money journal;
        for (const auto& entry : booked_) {
            journal += entry.second.cost;
        }
        Money ledger;
        for (const UsageRow& row : books_.usage({Dimension::User})) {
            require(row.totals.spent <= budget, "a budget was exceeded: " + row.totals.spent.text());
            ledger += row.totals.spent;
        }
        require(ledger == journal,
                fmt::format("the ledger has {}, and the journal {}", ledger.text(), journal.text()));
        const Inspection end = books_.wait(inspect(books_.workspace(), {Subject()}));
        require(end.subjects.front().inFlight == 0 && books_.call("KEYS", "*holds:*").items.empty(),
                "a hold was left");
        require(!end.loss, "a loss was reported, though Redis kept every write");
    }

    struct Booked {
        int number = 0;
        Outcome outcome = Outcome::Reported;
        Money cost;
    };

    std::mutex mutex_;
    std::unordered_map<int, int> timesReceived_;
    std::vector<std::string> answeredIds_;
    std::unordered_map<std::string, Booked> booked_;
    std::int64_t lastRead_ = 0;
    FaultRunReport report_;
    std::minstd_rand random_{20270102};

    RedisProcess redis_{"appendonly yes\nappendfsync always\nuser " + documentedUser("gateway")};
    FlakyLink link_{redis_.address().endpoint};
    TestRedis books_{redis_.address()};
    std::string key_;
    SimulatedRelay relay_{{.host = "127.0.0.1"}, {}, [this](const ApiRequest& request, const HttpHead&) {
                              return answer(request);
                          }};
    std::array<std::unique_ptr<Program>, 3> gateways_;
    std::array<std::atomic<std::uint16_t>, 3> ports_{};
    std::optional<Callers> callers_;
};

} // namespace

FaultRunReport runWithFaults(Duration atLeast) {
    return FaultRun().run(atLeast);
}

} // namespace headgate::test
