#include "tests/support/check.h"
#include "tests/support/test_limiter.h"

#include <rapidcheck.h>

#include <deque>

// Random traffic against each algorithm's promise, as the manual states it.
namespace headgate::test {
namespace {

constexpr Duration span = 1min;

struct Event {
    Instant at;
    bool admitted = false;
    std::int64_t size = 0;
    Duration wait{};
};

using Events = std::vector<Event>;

std::int64_t between(std::int64_t least, std::int64_t most) {
    return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

/// What the events before `end` admitted from `since` on.
std::int64_t admittedSince(const Events& events, std::size_t end, Instant since) {
    std::int64_t sum = 0;
    for (const Event& event : std::span(events).first(end)) {
        sum += event.admitted && event.at >= since ? event.size : 0;
    }
    return sum;
}

} // namespace

class PromiseTest : public QObject {
    Q_OBJECT

    /// Calls of random sizes at random times against a limit of `amount` tokens. A call that is told to wait
    /// sometimes does, and must then pass.
    Events play(const std::string& limit, std::int64_t amount, Duration longestPause = 12s) {
        redis_.call("FLUSHALL");
        redis_.setTime(at("2027-03-10T23:55:00Z") + Duration(between(0, 60'000'000)));
        redis_.apply(withModels(fmt::format("limits: [{{tokens: {}, {}}}]", amount, limit)));
        TestLimiter limiter(redis_);
        Events events;
        const auto call = [&](std::int64_t size) {
            const Ticket ticket = limiter.call({.input = size});
            return events.emplace_back(redis_.time(), ticket.admitted(), size, ticket.verdict.obstacle.wait);
        };
        for (int count = 0; count < 50; ++count) {
            redis_.advance(between(0, 2) == 0 ? 0s : Duration(between(0, longestPause.count())));
            const Event event = call(between(1, std::max<std::int64_t>(amount / 3, 1)));
            if (!event.admitted && between(0, 4) == 0) {
                redis_.advance(event.wait - 1us);
                RC_ASSERT(!call(event.size).admitted);
                redis_.advance(1us);
                RC_ASSERT(call(event.size).admitted);
            }
        }
        return events;
    }

    TestRedis redis_;

private Q_SLOTS:
    void aTokenBucketAdmitsExactlyItsBurstPlusItsRate() {
        QVERIFY(rc::check([this] {
            const std::int64_t amount = between(3, 1000);
            const std::int64_t burst = between(amount / 3 + 1, 2 * amount);
            const Events events = play(fmt::format("per: minute, burst: {}", burst), amount);
            for (std::size_t last = 0; last < events.size(); ++last) {
                bool fits = true;
                for (const Event& first : std::span(events).first(last + 1)) {
                    const std::int64_t wanted = admittedSince(events, last, first.at) + events[last].size;
                    fits = fits && (wanted - burst) * span <= amount * (events[last].at - first.at);
                }
                RC_ASSERT(events[last].admitted == fits);
            }
        }));
    }

    void aSlidingWindowKeepsEverySpanWithinItsAmountAndIsAtMostASixtiethLate() {
        QVERIFY(rc::check([this] {
            const std::int64_t amount = between(1, 1000);
            const Events events = play("per: minute", amount);
            for (std::size_t index = 0; index < events.size(); ++index) {
                const Event& event = events[index];
                if (event.admitted) {
                    RC_ASSERT(admittedSince(events, index, event.at - span) + event.size <= amount);
                } else {
                    RC_ASSERT(admittedSince(events, index, event.at - span - span / 60) + event.size >
                              amount);
                }
            }
        }));
    }

    void aFixedWindowCountsFromTheCallThatOpenedIt() {
        QVERIFY(rc::check([this] {
            const std::int64_t amount = between(1, 1000);
            const Events events = play("per: minute, algorithm: fixed_window", amount);
            Instant opened;
            for (std::size_t index = 0; index < events.size(); ++index) {
                opened = events[index].at >= opened + span ? events[index].at : opened;
                RC_ASSERT(events[index].admitted ==
                          (admittedSince(events, index, opened) + events[index].size <= amount));
            }
        }));
    }

    void aLeakyBucketSpacesCallsByTheirSize() {
        QVERIFY(rc::check([this] {
            const std::int64_t amount = between(1, 1000);
            Event previous;
            for (const Event& event : play("per: minute, algorithm: leaky_bucket", amount)) {
                RC_ASSERT(event.admitted ==
                          (!previous.admitted || (event.at - previous.at) * amount >= previous.size * span));
                previous = event.admitted ? event : previous;
            }
        }));
    }

    void aCalendarCountsEachDayApart() {
        QVERIFY(rc::check([this] {
            const std::int64_t amount = between(1, 1000);
            const Events events = play("per: day", amount, 5h);
            for (std::size_t index = 0; index < events.size(); ++index) {
                const Instant midnight = std::chrono::floor<std::chrono::days>(events[index].at);
                RC_ASSERT(events[index].admitted ==
                          (admittedSince(events, index, midnight) + events[index].size <= amount));
            }
        }));
    }

    void concurrencyAndBudgetsHoldWhileCallsOverlap() {
        int cases = 0;
        QVERIFY(rc::check([this, &cases] {
            const std::int64_t places = between(1, 6);
            const Money budget = Money::fromNanos(between(1'000'000, 20'000'000));
            const std::string algorithm =
                *rc::gen::element<std::string>("calendar", "sliding_window", "fixed_window", "token_bucket");
            redis_.call("FLUSHALL");
            redis_.setTime(at("2027-03-10T12:00:00Z") +
                           ++cases * 1ms); // A new workspace is told by its time.
            redis_.apply(
                withModels(fmt::format("limits: [{{concurrent: {}}}, {{usd: {}, per: day, algorithm: {}}}]",
                                       places, budget.decimal(), algorithm)));
            std::array<TestLimiter, 2> gateways{TestLimiter(redis_), TestLimiter(redis_)};
            std::deque<std::pair<TestLimiter*, Ticket>> running;
            Money spent;
            Money held;
            for (int step = 0; step < 60; ++step) {
                if (!running.empty() && between(0, 2) == 0) {
                    const auto& [gateway, ticket] = running.front();
                    const TokenCount output = between(0, ticket.request.offers.front().cap);
                    gateway->settle(ticket, {.output = output});
                    spent += Money::fromNanos(2000 * output);
                    held = held - ticket.request.offers.front().held();
                    running.pop_front();
                    continue;
                }
                TestLimiter& gateway = gateways.at(static_cast<std::size_t>(between(0, 1)));
                const TokenCount cap = between(1, 500);
                const Money need = Money::fromNanos(2000 * cap);
                const Ticket ticket = gateway.admit({.cap = cap});
                RC_ASSERT(ticket.admitted() ==
                          (std::ssize(running) < places && spent + held + need <= budget));
                RC_ASSERT((ticket.verdict.kind == Verdict::Kind::UsedUp) == (spent + need > budget));
                if (ticket.admitted()) {
                    held += need;
                    running.emplace_back(&gateway, ticket);
                }
            }
            RC_ASSERT(redis_.today().spent == spent);
            RC_ASSERT(redis_.reading({}).held == held);
        }));
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::PromiseTest)
#include "promise_test.moc"
