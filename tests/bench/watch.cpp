#include "tests/bench/parts.h"

#include "tests/ui/console_driver.h"

namespace headgate::test {
namespace {

constexpr std::size_t watchedKeys = 10'000;

// Half of the limiter keys fit the preset, and half must be found by their shape.
constexpr const char* fillHundredth = R"(
local now = redis.call('TIME')[1]
for n = ARGV[1] * 10000, ARGV[1] * 10000 + 9999 do
    redis.call('SET', 'page:' .. n, 'unrelated')
    if n % 200 == 0 then
        redis.call('SET', 'rate_limit:u' .. n, n % 30, 'EX', 3600)
        redis.call('HSET', 'api:tb:u' .. n, 'tokens', n % 50, 'ts', now)
    end
end)";

} // namespace

void benchWatching() {
    TestRedis redis;
    for (int part = 0; part < 100; ++part) {
        redis.call("EVAL", fillHundredth, "0", std::to_string(part));
    }
    redis.call("CONFIG", "SET", "slowlog-log-slower-than", "1000", "slowlog-max-len", "100000");
    redis.call("SLOWLOG", "RESET");
    ConsoleDriver console;
    const auto found = [&] {
        return console.result<BucketsResult>().buckets.watched.size() +
               console.result<BucketsResult>().buckets.leftOut;
    };
    const auto await = [](const auto& condition) {
        if (!QTest::qWaitFor(condition, 3 * ConsoleDriver::patienceMs)) {
            throw Error("The watched keys were not found.");
        }
    };
    const Stopwatch clock;
    console.open(ConsoleDriver::profileFor(redis));
    await([&] { return found() > 0; });
    fmt::print("Watching among a million keys: the first {} after {} ms, with {:.0f}% searched\n", found(),
               toMilliseconds(clock.elapsed()), console.status().watch.progress.value_or(1) * 100);
    await([&] { return found() == watchedKeys; });
    fmt::print("  all {} after {:.1f} s\n", watchedKeys, toSeconds(clock.elapsed()));

    const Reply slow = redis.call("SLOWLOG", "GET", "-1");
    Duration longest = 1ms;
    for (const Reply& entry : slow.items) {
        longest = std::max(longest, Duration(entry.items.at(2).integer));
    }
    fmt::print("  {} commands over 1 ms, and none over {:.1f} ms\n", slow.items.size(),
               toSeconds(longest) * 1000);
}

} // namespace headgate::test
