#include "core/demo/story.h"

#include "core/base/files.h"
#include "core/http/json.h"

#include <cmath>
#include <numbers>

namespace headgate {
namespace {

// The runaway began shortly before the Demo did, so that its first picture already shows the bucket run dry.
constexpr Duration runawayBegins = -270s;
constexpr Duration runawayLasts = 9min;
constexpr Duration runawayRepeats = 15min;
constexpr double runawayCallsPerMinute = 195;

constexpr Duration pushBackRepeats = 4min;
constexpr Duration pushBackLasts = 40s;

constexpr TokenCount chatReply = 48;

/// The time since the last multiple of `period`, also for a negative time.
Duration phaseOf(Duration time, Duration period) {
    return (time % period + period) % period;
}

} // namespace

double Actor::callsPerMinuteAt(Duration time) const {
    if (runsAway && time >= runawayBegins && phaseOf(time - runawayBegins, runawayRepeats) < runawayLasts) {
        return runawayCallsPerMinute;
    }
    const double turn = toSeconds(time) / toSeconds(11min) + static_cast<double>(user.size()) / 5;
    return callsPerMinute * (1 + 0.15 * std::sin(2 * std::numbers::pi * turn));
}

std::string Actor::requestBody(double bulk) const {
    const auto bytes = static_cast<std::size_t>(static_cast<double>(input) * 4 * bulk);
    return fmt::format(R"({{"model":{},"max_tokens":1000,"messages":[{{"role":"user","content":"{}"}}]}})",
                       jsonString(model), std::string(bytes, 'x'));
}

const std::vector<Actor>& demoCast() {
    static const std::vector<Actor> cast{{"support-bot", "auto", 62, 900},
                                         {"docs-search", "gemini-2.5-flash", 70, 1200},
                                         {"code-review", "claude-sonnet-4.5", 14, 1500},
                                         {"sales-assistant", "gpt-4.1", 24, 900},
                                         {"nightly-etl", "gpt-4.1", 2, 6000, true},
                                         {"user-1042", "auto", 15, 300},
                                         {"user-2210", "auto", 9, 500},
                                         {"user-3377", "balanced", 7, 400},
                                         {"user-4471", "auto", 12, 250},
                                         {"user-5128", "auto", 4, 600}};
    return cast;
}

std::string demoPolicyText() {
    return resourceText("demo-policy.yaml");
}

int Story::callsDuring(const Actor& actor, Duration time, Duration span, double share) {
    const double expected = actor.callsPerMinuteAt(time) * share * toSeconds(span) / 60;
    return static_cast<int>(expected + std::uniform_real_distribution()(random_));
}

double Story::variation() {
    return std::uniform_real_distribution(0.75, 1.25)(random_);
}

RelayAnswer Story::answer(const ApiRequest& request, Duration time) {
    // A person is reading a stream, and gets the whole of the canned reply.
    RelayAnswer answer =
        RelayAnswer::of(request, request.streams ? chatReply : static_cast<TokenCount>(180 * variation()));
    answer.firstToken = fromSeconds(0.25 * std::pow(variation(), 3));
    answer.betweenTokens = request.streams ? 18ms : 3ms;
    const bool pushesBack = phaseOf(time + pushBackLasts + 10s, pushBackRepeats) < pushBackLasts;
    if (pushesBack && !request.streams && request.model.starts_with("gemini") && variation() < 0.8) {
        RelayAnswer refusal{.status = 429, .firstToken = 30ms};
        refusal.headers.add("retry-after", "2");
        return refusal;
    }
    return answer;
}

SimulatedRelay::Behaviour storyBehaviour() {
    return [story = Story(), time = Stopwatch()](const ApiRequest& request, const HttpHead&) mutable {
        return story.answer(request, time.elapsed());
    };
}

SimulatedRelay::Behaviour instantBehaviour() {
    return [](const ApiRequest& request, const HttpHead&) { return RelayAnswer::of(request, chatReply); };
}

} // namespace headgate
