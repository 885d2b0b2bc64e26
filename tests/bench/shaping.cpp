#include "tests/bench/parts.h"

#include "core/policy/policy_file.h"
#include "tests/support/hidden_limit.h"
#include "tests/support/test_gateway.h"

#include <algorithm>
#include <future>
#include <random>

namespace headgate::test {
namespace {

/// Calls that arrive at random at a steady rate, whether or not earlier ones have been answered.
struct Arrivals {
    ApiTarget target;
    double perSecond = 0;
    Duration length{};
    std::map<std::string, std::string> headers;
    /// As a client without a gateway would: up to five tries, doubling from half a second, with jitter.
    bool backsOff = false;
};

class OpenLoad {
public:
    explicit OpenLoad(Arrivals arrivals) : arrivals_(std::move(arrivals)), upstream_(arrivals_.target) {}

    Task<> run() {
        const Executor executor = Executor::current();
        TaskGroup calls(executor);
        Event clock(executor);
        const Stopwatch running;
        for (Duration due{}; due < arrivals_.length;
             due += fromSeconds(std::exponential_distribution(arrivals_.perSecond)(random_))) {
            co_await clock.wait(due - running.elapsed());
            calls.spawn(call());
        }
        co_await calls.join();
    }

    std::vector<Duration> waits; ///< Of those that were answered.
    int unanswered = 0;

private:
    Task<> call() {
        Headers headers;
        for (const auto& [name, value] : arrivals_.headers) {
            headers.add(name, value);
        }
        const std::string body = Chat().body();
        Event pause(Executor::current());
        for (int tries = 0; tries < (arrivals_.backsOff ? 5 : 1); ++tries) {
            const int steps = tries == 0 ? 0 : 2 << tries;
            co_await pause.wait(fromSeconds(std::uniform_real_distribution(0.125, 0.25)(random_) * steps));
            auto connection = co_await upstream_.connect(1min);
            co_await upstream_.post(*connection, chatDialect, "", headers, body, 2min);
            co_await connection->awaitResponse();
            co_await connection->reader.readAll(1U << 20U);
            const HttpHead head = connection->reader.head();
            upstream_.recycle(std::move(connection));
            if (head.status == 200) {
                waits.emplace_back(QByteArrayView(head.headers["x-headgate-wait-ms"]).toInt() * 1ms);
                co_return;
            }
        }
        ++unanswered;
    }

    Arrivals arrivals_;
    Upstream upstream_;
    std::minstd_rand random_{20270102};
};

std::future<OpenLoad> offer(Arrivals arrivals) {
    return std::async(std::launch::async, [arrivals = std::move(arrivals)] {
        const EventLoop loop;
        OpenLoad load(arrivals);
        loop.wait(load.run());
        OpenLoad result(arrivals); // Its connections must not outlive their loop.
        result.waits = load.waits;
        result.unanswered = load.unanswered;
        return result;
    });
}

constexpr Duration settlingTime = 60s;
constexpr Duration measuredTime = 40s;
constexpr std::array<double, 3> hiddenRates{20, 10, 20};

/// A line of figures: for each hidden rate, what followed its first minute.
std::string meetHiddenLimit(HiddenLimit::Kind kind, bool throughGateways) {
    TestGateway rig(withModels(""),
                    [](GatewayOptions& options) { options.firstBackoff = GatewayOptions().firstBackoff; });
    const Gateway second(rig.options);
    std::array<std::pair<int, int>, hiddenRates.size()> tallies{};
    rig.relay.adjust([&tallies, limit = HiddenLimit(kind, hiddenRates[0]),
                      running = Stopwatch()](RelayAnswer& answer, const ApiRequest&) mutable {
        const Duration phaseTime = settlingTime + measuredTime;
        const auto phase = static_cast<std::size_t>(running.elapsed() / phaseTime);
        limit.perSecond = hiddenRates.at(std::min(phase, hiddenRates.size() - 1));
        answer.status = limit.accepts(Instant(running.elapsed())) ? 200 : 429;
        answer.firstToken = answer.status == 200 ? 200ms : 20ms;
        if (phase < tallies.size() && running.elapsed() % phaseTime >= settlingTime) {
            ++(answer.status == 200 ? tallies.at(phase).first : tallies.at(phase).second);
        }
    });
    std::vector<std::future<OpenLoad>> loads;
    for (const BaseUrl& url : {rig.gateway->url(), second.url()}) {
        loads.push_back(offer({throughGateways ? ApiTarget{url, rig.key} : rig.relay.target(),
                               2.5 * hiddenRates[0],
                               (settlingTime + measuredTime) * std::ssize(hiddenRates),
                               {{"x-headgate-max-wait", "2"}},
                               !throughGateways}));
    }
    loads.clear();
    std::vector<std::string> figures;
    for (std::size_t phase = 0; const auto& [accepted, rejected] : tallies) {
        const double rate = hiddenRates.at(phase++);
        figures.push_back(fmt::format("at {}/s {:.1f}% used, {:.1f}% got 429", rate,
                                      100 * accepted / rate / toSeconds(measuredTime),
                                      100.0 * rejected / (accepted + rejected)));
    }
    return joined(figures, "; ");
}

} // namespace

void benchPriority() {
    constexpr int limit = 20;
    constexpr Duration length = 40s;
    fmt::print("Priority: a model's limit of {0}/s; batch calls at {1}/s on one gateway, critical ones at "
               "{2}/s on another\n",
               limit, 10 * limit, limit / 4);
    for (const char* algorithm : {"algorithm: leaky_bucket", "burst: 20", "algorithm: sliding_window"}) {
        TestGateway rig(fmt::format(
            "models: {{m: {{price: {{input: 1, output: 2}}, limits: [{{requests: {}, per: second, {}}}]}}}}\n"
            "users: {{urgent: {{plan: p}}}}\nplans: {{p: {{max_priority: critical}}}}",
            limit, algorithm));
        const Gateway second(rig.options);
        auto batch = offer({{rig.gateway->url(), rig.key},
                            10 * limit,
                            length + 4s,
                            {{"x-priority", "batch"}, {"x-headgate-max-wait", "5"}}});
        batch.wait_for(2s);
        const int before = rig.relay.count();
        const Stopwatch running;
        OpenLoad critical =
            offer(
                {{second.url(), rig.redis.key("urgent")}, limit / 4.0, length, {{"x-priority", "critical"}}})
                .get();
        const double used = (rig.relay.count() - before) / toSeconds(running.elapsed()) / limit;
        std::ranges::sort(critical.waits);
        const auto intervalsAt = [&](std::size_t percent) {
            return toSeconds(critical.waits.at(critical.waits.size() * percent / 100)) * limit;
        };
        fmt::print("  {}: {} critical calls waited {:.2f} intervals at p50 and {:.2f} at p99, and {} were "
                   "refused; {:.1f}% of the limit was used\n",
                   algorithm, critical.waits.size(), intervalsAt(50), intervalsAt(99), critical.unanswered,
                   100 * used);
    }
}

void benchAdaptation() {
    fmt::print("Adaptation: 100 calls/s offered to a relay whose hidden limit halves and then doubles\n");
    std::vector<std::pair<std::string, std::future<std::string>>> runs;
    for (const auto& [name, kind] : {std::pair("a token bucket", HiddenLimit::Kind::Bucket),
                                     {"a window of a second", HiddenLimit::Kind::Window}}) {
        for (const bool throughGateways : {true, false}) {
            runs.emplace_back(fmt::format("{}, {}", name, throughGateways ? "two gateways" : "plain backoff"),
                              std::async(std::launch::async, meetHiddenLimit, kind, throughGateways));
        }
    }
    for (auto& [name, figures] : runs) {
        fmt::print("  {}: {}\n", name, figures.get());
    }
}

void benchRouting() {
    struct Kind {
        int percent;
        Chat chat;
        TokenCount output;
    };
    const auto prompt = [](std::size_t tokens) { return std::string(4 * tokens, 'x'); };
    const std::vector<Kind> workload{
        {55, {.fields = "", .prompt = prompt(300)}, 150},
        {15, {.fields = "", .prompt = prompt(6000)}, 400},
        {10, {.fields = R"("tools":[{"type":"function"}])", .prompt = prompt(1500)}, 300},
        {5, {.fields = "", .prompt = "```" + prompt(2500)}, 800},
        {15, {.fields = "", .headers = {{"x-priority", "batch"}}, .prompt = prompt(1000)}, 100}};
    fmt::print("Routing: 1,000 mixed calls under the starter policy\n");
    for (const char* model : {"auto", "claude-sonnet-4.5"}) {
        TestGateway rig(starterPolicyText());
        for (const Kind& kind : workload) {
            rig.relay.adjust([&kind](RelayAnswer& answer, const ApiRequest& request) {
                answer = RelayAnswer::of(request, kind.output);
            });
            Chat chat = kind.chat;
            chat.model = model;
            for (int call = 0; call < 10 * kind.percent; ++call) {
                rig.send(chat);
            }
        }
        fmt::print("  Sent to {}: {} for {} calls\n", model, rig.redis.today().spent.text(),
                   rig.redis.today().requests);
    }
}

} // namespace headgate::test
