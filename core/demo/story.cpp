#include "core/demo/story.h"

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
constexpr int callsPerPushBack = 10;

constexpr TokenCount chatReply = 48;
constexpr TokenCount usualReply = 180;

/// The time since the last multiple of `period`, also for a negative time.
Duration phaseOf(Duration time, Duration period) {
    return (time % period + period) % period;
}

} // namespace

int Story::callsDuring(const Actor& actor, Duration time, WallTime wallTime, Duration span) {
    const double turn = toSeconds(time) / toSeconds(11min) + static_cast<double>(actor.user.size()) / 5;
    double perMinute = actor.callsPerMinuteAt(wallTime) * (1 + 0.15 * std::sin(2 * std::numbers::pi * turn));
    if (actor.runsAway && time >= runawayBegins &&
        phaseOf(time - runawayBegins, runawayRepeats) < runawayLasts) {
        perMinute = runawayCallsPerMinute;
    }
    // Carrying the fraction over keeps the lines of rare, large calls calm.
    double& due = callsDue_.try_emplace(&actor, chance()).first->second;
    due += perMinute * toSeconds(span) / 60 * variation();
    const auto calls = static_cast<int>(due);
    due -= calls;
    return calls;
}

double Story::variation() {
    return std::uniform_real_distribution(0.75, 1.25)(random_);
}

RelayAnswer Story::answer(const ApiRequest& request, Duration time, double size) {
    const CallPattern* pattern = CallPattern::of(request.prompt);
    const auto output = static_cast<TokenCount>(
        static_cast<double>(pattern != nullptr ? pattern->output : usualReply) * variation());
    // A person is reading a stream, and gets the whole of the canned reply.
    RelayAnswer answer = RelayAnswer::of(request, request.streams ? chatReply : output);
    if (pattern != nullptr) {
        answer.usage = pattern->usageOf(std::llround(static_cast<double>(answer.usage.input) * size),
                                        answer.usage.output);
        answer.reportsUsage = chance() >= pattern->unreportedShare;
    }
    answer.firstToken = fromSeconds(0.25 * std::pow(variation(), 3));
    answer.betweenTokens = request.streams ? 18ms : 3ms;
    const bool pushesBack = phaseOf(time + pushBackLasts + 10s, pushBackRepeats) < pushBackLasts;
    if (pushesBack && !request.streams && request.model.starts_with("gemini") &&
        ++callsWhileBusy_ % callsPerPushBack == 0) {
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
