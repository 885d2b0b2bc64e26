#include "tests/bench/parts.h"
#include "tests/bench/rig.h"
#include "tests/support/http_call.h"

#include <future>

namespace headgate::test {
namespace {

constexpr Duration betweenChunks = 5ms;
constexpr TokenCount chunksOfEndlessStream = 12'000;

RelayAnswer answerEvenly(const ApiRequest& request, const HttpHead& /*head*/) {
    RelayAnswer answer = RelayAnswer::of(request, request.cap.value_or(1));
    answer.betweenTokens = request.cap == chunksOfEndlessStream ? betweenChunks : 0ms;
    return answer;
}

/// The longest time between two chunks of a stream, until the stop.
Duration longestGap(const ApiTarget& target, const std::stop_token& stop) {
    const Chat chat{.key = target.key,
                    .fields = fmt::format(R"("max_tokens":{},"stream":true)", chunksOfEndlessStream)};
    HttpCall stream(target.url.endpoint, chat.wire());
    stream.readUntil("data:");
    Duration longest{};
    for (int chunks = 2; !stop.stop_requested(); ++chunks) {
        if (chunks == chunksOfEndlessStream) {
            throw Error("The stream ended before the policy was applied.");
        }
        const Stopwatch waiting;
        stream.readUntil("data:", chunks);
        longest = std::max(longest, waiting.elapsed());
    }
    return longest;
}

} // namespace

// The stream that comes straight from the relay shows how much of a gap is this machine's own.
void benchApplying() {
    constexpr int users = 10 * endUsers;
    fmt::print("A policy of {} users is applied, while a stream has a chunk every {:.0f} ms\n", users,
               milliseconds(betweenChunks));
    const Rig rig;
    const SimulatedRelay relay({.host = "127.0.0.1"}, "", answerEvenly);
    Program gateway(HEADGATECTL, {"serve", "--listen", "0", "--threads", "1", "--redis",
                                  rig.redis.url().c_str(), "--relay", relay.target().url.text().c_str()});
    const ApiTarget through{gateway.url(), rig.through.key};
    for (const char* change : {"", "journal: 50k\n"}) {
        const std::stop_source stop;
        auto passing = std::async(std::launch::async, longestGap, through, stop.get_token());
        auto direct = std::async(std::launch::async, longestGap, relay.target(), stop.get_token());
        rig.timeCommand({"policy", "apply", "-"}, QByteArray::fromStdString(policyThatLists(users) + change));
        const Duration slowestCall = runLoad(through, {.calls = 200, .perSecond = 200}).latency.longest;
        stop.request_stop();
        fmt::print("    The longest gap {:.0f} ms, and {:.0f} ms without the gateway; the next call waits "
                   "{:.0f} ms\n",
                   milliseconds(passing.get()), milliseconds(direct.get()), milliseconds(slowestCall));
    }
}

} // namespace headgate::test
