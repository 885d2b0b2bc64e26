#include "core/replay/recording.h"

#include <algorithm>
#include <set>
#include <unordered_set>

namespace headgate {
namespace {

constexpr TokenCount bytesPerToken = 4;

/// The mean of the answered calls of one kind.
struct Habit {
    std::int64_t calls = 0;
    Usage usage;
    Duration lasts{};

    void add(const RecordedCall& call) {
        ++calls;
        usage.input += call.usage.input;
        usage.output += call.usage.output;
        usage.cached += call.usage.cached;
        lasts += call.lasts;
    }
};

void guessFrom(const Habit& habit, RecordedCall& call) {
    CallStory& story = call.story;
    if (story.inputLikely == 0) {
        story.inputLikely = habit.usage.input / habit.calls;
        story.inputAtMost = story.inputLikely * bytesPerToken;
    }
    call.usage.input = story.inputLikely;
    const double cachedShare = static_cast<double>(habit.usage.cached) /
                               static_cast<double>(std::max<TokenCount>(habit.usage.input, 1));
    call.usage.cached = std::llround(cachedShare * static_cast<double>(call.usage.input));
    call.usage.output =
        std::min(habit.usage.output / habit.calls, story.cap.value_or(mostTokensPerCall) * story.choices);
    call.lasts = habit.lasts / habit.calls;
}

/// A refused call used nothing, so it takes after the answered calls that are most like it.
void guessAtRefused(std::vector<RecordedCall>& calls) {
    using Kind = std::pair<std::string_view, std::string_view>;
    const auto kindsOf = [](const RecordedCall& call) {
        return std::array{Kind(call.user, call.story.asked), Kind("", call.story.asked), Kind()};
    };
    std::map<Kind, Habit> habits;
    for (const RecordedCall& call : calls) {
        if (call.outcome == Outcome::Reported) {
            for (const Kind& kind : kindsOf(call)) {
                habits[kind].add(call);
            }
        }
    }
    habits.try_emplace(Kind(), Habit{1, {.input = 500, .output = 400}, 2s});
    for (RecordedCall& call : calls) {
        if (call.wasRefused()) {
            const std::array kinds = kindsOf(call);
            guessFrom(habits.at(*std::ranges::find_if(
                          kinds, [&](const Kind& kind) { return habits.contains(kind); })),
                      call);
        }
    }
}

bool isPolicyMatter(const CallRecord& call) {
    const std::string& code = call.story.errorCode;
    return call.outcome != Outcome::Refused ||
           (code != "blocked" && code != "invalid_request" && call.story.status != 401);
}

RecordedCall playable(CallRecord record) {
    const Instant arrivedAt = record.admittedAt - record.story.waited;
    RecordedCall call{std::move(record), arrivedAt};
    call.lasts = call.endedAt - call.admittedAt;
    if (call.story.asked.empty()) { // Its gateway died, and told no story.
        call.story.asked = call.model;
        call.story.inputLikely = call.story.inputAtMost = call.usage.input;
    }
    if (call.story.errorCode == "caller_left") {
        call.story.maxWait = call.story.waited;
    }
    return call;
}

/// Returns whether it reached back to `recording.from`, or to the workspace's first call.
Task<bool> readCalls(Workspace& workspace, Recording& recording, std::size_t most, std::stop_token stop) {
    std::unordered_set<std::string> seen; // A correction repeats its call's ID, and the latest holds.
    std::optional<std::int64_t> before;
    Instant reached = recording.to;
    while (recording.calls.size() < most) {
        std::vector<CallRecord> page = co_await callsBefore(workspace, before);
        if (stop.stop_requested()) {
            throw Cancelled();
        }
        if (page.empty()) {
            break;
        }
        for (CallRecord& record : page) {
            if (record.endedAt < recording.from) {
                co_return true;
            }
            before = record.number;
            reached = record.endedAt;
            recording.lastNumber = std::max(recording.lastNumber, record.number);
            if (!isPolicyMatter(record)) {
                ++recording.leftOut;
            } else if (seen.insert(record.id).second) {
                recording.calls.push_back(playable(std::move(record)));
            }
        }
    }
    if (before.value_or(1) > 1) {
        recording.from = reached;
    }
    co_return before.value_or(1) == 1;
}

Task<> readPolicies(Workspace& workspace, Recording& recording) {
    std::set<PolicyVersion> versions;
    for (const RecordedCall& call : recording.calls) {
        versions.insert(call.story.policyVersion);
    }
    versions.erase(recording.rules->version);
    for (const PolicyVersion version : versions) {
        try {
            const PolicyPtr policy = co_await workspace.loadPolicy(version);
            recording.policies[version] = policy;
        } catch (const BadInput&) {
            // It is no longer kept, and the current one stands in for it.
        }
    }
}

} // namespace

const Policy& Recording::policyOf(const CallRecord& call) const {
    const auto found = policies.find(call.story.policyVersion);
    return found == policies.end() ? *rules->policy : *found->second;
}

Task<RecordingPtr> record(Workspace& workspace, Duration span, std::size_t most, std::stop_token stop) {
    const auto recording = std::make_shared<Recording>();
    recording->rules = co_await workspace.loadRules();
    recording->to = co_await workspace.askTime();
    recording->from = recording->to - span;
    const bool isWhole = co_await readCalls(workspace, *recording, most, std::move(stop));
    recording->journalIsShorter = !isWhole;

    std::vector<RecordedCall>& calls = recording->calls;
    std::erase_if(calls, [&](const RecordedCall& call) { return call.arrivedAt < recording->from; });
    std::ranges::sort(calls, {},
                      [](const RecordedCall& call) { return std::pair(call.arrivedAt, call.number); });
    guessAtRefused(calls);
    co_await readPolicies(workspace, *recording);
    co_return recording;
}

} // namespace headgate
