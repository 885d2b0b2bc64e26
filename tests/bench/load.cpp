#include "tests/bench/load.h"

#include "core/net/event_loop.h"
#include "tests/support/http_call.h"

#include <algorithm>
#include <random>

namespace headgate::test {
namespace {

class Run {
public:
    Run(const ApiTarget& target, const Load& load)
        : load_(load), upstream_(target), left_(load.calls),
          body_(Chat{.fields = fmt::format(R"("max_tokens":64,"stream":{})", load.streams),
                     .prompt = std::string(load.promptBytes, 'x')}
                    .body()) {}

    Task<> all() {
        TaskGroup connections(co_await boost::asio::this_coro::executor);
        for (int connection = 0; connection < load_.connections; ++connection) {
            connections.spawn(keepCalling());
        }
        co_await connections.join();
    }

    std::vector<Duration> latencies;

private:
    Task<> keepCalling() {
        while (left_-- > 0) {
            Headers headers;
            headers.add("x-headgate-user",
                        fmt::format("user-{}", std::uniform_int_distribution(1, load_.users)(random_)));
            const Stopwatch calling;
            auto connection = co_await upstream_.connect(1min);
            co_await upstream_.post(*connection, chatDialect, "", headers, body_, 1min);
            co_await connection->awaitResponse();
            const std::string reply = co_await connection->reader.readAll(1U << 20U);
            if (connection->reader.head().status != 200) {
                throw Error("{}", reply);
            }
            latencies.push_back(calling.elapsed());
            upstream_.recycle(std::move(connection));
        }
    }

    Load load_;
    Upstream upstream_;
    int left_;
    std::string body_;
    std::minstd_rand random_{20270102};
};

} // namespace

LoadResult runLoad(const ApiTarget& target, const Load& load) {
    const EventLoop loop;
    Run run(target, load);
    const Stopwatch running;
    loop.wait(run.all());
    const Duration took = running.elapsed();
    std::vector<Duration>& latencies = run.latencies;
    if (std::ssize(latencies) != load.calls) {
        throw Error("Only {} of {} calls succeeded.", latencies.size(), load.calls);
    }
    std::ranges::sort(latencies);
    return {load.calls / toSeconds(took), latencies[latencies.size() / 2],
            latencies[latencies.size() * 99 / 100]};
}

} // namespace headgate::test
