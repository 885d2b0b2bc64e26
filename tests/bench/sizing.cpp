#include "tests/bench/parts.h"

#include "core/gateway/call_plan.h"
#include "core/http/json_parser.h"
#include "core/policy/policy_file.h"
#include "core/relay/api_request.h"
#include "tests/bench/load.h"
#include "tests/support/client_calls.h"

namespace headgate::test {
namespace {

constexpr TokenCount agentPromptTokens = 100'000;

double medianMilliseconds(const std::function<void()>& work) {
    std::vector<Duration> times;
    for (int run = 0; run < 2000; ++run) {
        const Stopwatch working;
        work();
        times.push_back(working.elapsed());
    }
    return milliseconds(Spread(times).median);
}

void timeSizing(const Policy& policy, TokenCount turns) {
    const TokenCount perTurn = agentPromptTokens / turns;
    ClientCall call{.path = messagesPath,
                    .model = "claude-sonnet-4-5",
                    .fields = R"("max_tokens":64000)",
                    .prompt = prose(perTurn),
                    .marksCache = true};
    for (TokenCount turn = 1; turn < turns; ++turn) {
        call.nextTurn(perTurn);
    }
    const Dialect& dialect = *Dialect::at(messagesPath);
    const Caller caller = callerFor(policy, "alice");
    Estimator estimator;
    const auto sizeAndLearn = [&](const ApiRequest& request) {
        const Candidate sized = planCall(policy, caller, {}, request, estimator, 0).candidates.at(0);
        estimator.learn(sized.target, request, {}, sized.input,
                        {.usage = Usage{.input = agentPromptTokens, .output = 600}, .isComplete = true}, {});
        return sized.input.atMost;
    };
    const TokenCount unseen = sizeAndLearn(ApiRequest(call.body(), dialect));

    call.nextTurn(500);
    const std::string body = call.body();
    const TokenCount seen = sizeAndLearn(ApiRequest(body, dialect));
    const double parsing = medianMilliseconds([&] { parseJson(body); });
    const double inAll = medianMilliseconds([&] { sizeAndLearn(ApiRequest(body, dialect)); });
    fmt::print(
        "  {} KB in {} turns: {:.3f} ms, of which {:.3f} ms is parsing its JSON. It holds {} tokens, and the "
        "turn before, which was new, held {}\n",
        body.size() / 1000, turns + 1, inAll, parsing, seen, unseen);
}

} // namespace

void benchSizing() {
    const Policy policy = readPolicy(starterPolicyText()).policy;
    fmt::print("Reading an agent's call, sizing its hold and learning its count\n");
    timeSizing(policy, 1);
    timeSizing(policy, 200);
}

} // namespace headgate::test
