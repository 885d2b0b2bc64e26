#include "core/replay/player.h"

#include "core/admin/edits.h"
#include "core/limiter/openings.h"
#include "core/net/event_loop.h"
#include "core/redis/embedded_server.h"
#include "core/replay/stretch_writer.h"
#include "core/store/linker.h"
#include "core/store/protocol.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t callsPerRun = 100'000; // Each run unpacks and packs the records of all its users.

/// The records that the totals are for: each subject's own, and its record for each model.
std::vector<Opening> openingsOf(const OpeningTotals& opening, const Reach& reach, QDate day) {
    const std::vector<std::string> periods = periodsCountedOn(day);
    std::map<std::string, std::vector<Totals>> records;
    for (const auto& [place, models] : opening) {
        const auto& [period, key] = place;
        const auto add = [&](const std::string& record, const Totals& totals) {
            if (!reach.subjects.contains(record.substr(0, record.find('\t')))) {
                return;
            }
            const auto position =
                static_cast<std::size_t>(std::ranges::find(periods, period) - periods.begin());
            records.try_emplace(record, periods.size()).first->second.at(position).add(totals);
        };
        for (const auto& [model, totals] : models) {
            add(key, totals);
            if (!model.empty()) {
                add(recordName(key, model), totals);
            }
            if (key == Subject().key()) {
                add(Subject{Subject::Kind::Model, model}.key(), totals);
            }
        }
    }
    std::vector<Opening> openings;
    for (const auto& [record, totals] : records) {
        openings.emplace_back(record, periodTotalsOf(day, totals));
    }
    return openings;
}

Fate admittedWith(const Replan::Choice& choice, Duration waited = {}) {
    return {choice.model, waited, choice.offer.usd};
}

/// Sends the calls to resources/lua/scripts/replay.lua, a stretch of time in each run.
class Player {
public:
    Player(const RedisAddress& redis, const Recording& recording, Replanned& replanned, const Reach& reach,
           const Policy& policy)
        : recording_(recording), replanned_(replanned), reach_(reach), policy_(policy), time_(recording.from),
          workspace_({redis, "replay", [this] { return time_; }}, 1min),
          writer_(recording, replanned, reach, policy), fates_(recording.calls.size()) {}

    Task<std::vector<Fate>> play(const OpeningTotals& opening, const OnPlayed& onPlayed) {
        // Lua is faster when Redis does not watch for a script that takes too long.
        co_await workspace_.redis().call(Command("CONFIG", "SET", "busy-reply-threshold", "0"));
        // The limits come with the calls, and the workspace supplies only the calendar.
        PolicyEdit edit{{.timezone = policy_.timezone, .models = policy_.models}};
        co_await applyPolicy(workspace_, std::move(edit));
        const RulesPtr rules = co_await workspace_.loadRules();
        openings_ = openingsOf(opening, reach_, rules->calendar.dateAt(recording_.from));

        const std::vector<RecordedCall>& calls = recording_.calls;
        for (std::size_t next = 0; next < calls.size() || !playing_.empty();) {
            time_ = playing_.empty() ? calls[next].arrivedAt : time_;
            Instant end = latestEnd(rules->calendar);
            const std::size_t first = next;
            // Waiting calls are sent again with each run, and must stay a small part of it.
            const std::size_t most = std::max(callsPerRun, 4 * playing_.size());
            for (; next < calls.size() && calls[next].arrivedAt < end; ++next) {
                if (next - first >= most && calls[next].arrivedAt > calls[next - 1].arrivedAt) {
                    end = calls[next].arrivedAt;
                    break;
                }
                playing_.push_back(next);
            }
            co_await playUntil(end, next == calls.size());
            onPlayed(next - first);
        }
        co_return std::move(fates_);
    }

private:
    /// A run has one date and one set of scheduled amounts.
    Instant latestEnd(const Calendar& calendar) const {
        if (std::ranges::all_of(reach_.limits, [](const Limit* limit) { return limit->schedule.empty(); })) {
            return calendar.startOf(calendar.dateAt(time_).addDays(1));
        }
        return std::chrono::floor<std::chrono::minutes>(time_) + 1min;
    }

    Task<> playUntil(Instant end, bool isLast) {
        static const Script script = linkScript("replay");
        const Workspace::MakeOrder order = [&](LimitLists& lists) {
            ReplayStretch stretch = writer_.write(lists, playing_);
            stretch.endsAt = end;
            stretch.isLast = isLast;
            return ScriptOrder{pack(stretch), {"replay"}, &openings_};
        };
        const ScriptReply reply = co_await workspace_.runWithLimits(script, order);
        auto rows = unpack<std::string_view>(reply.results);
        std::vector<std::size_t> waiting;
        for (const std::size_t index : playing_) {
            if (!conclude(index, takeFlat<FateRow>(rows))) {
                waiting.push_back(index);
            }
        }
        playing_ = std::move(waiting);
        openings_.clear();
        time_ = end;
    }

    /// Returns false if the call is still waiting.
    bool conclude(std::size_t index, const FateRow& row) {
        Replanned::Call& call = replanned_.calls[index];
        if (call.plans.size() > 1) { // A call that waits keeps the route that it has taken.
            call.plans = {call.plans.at(static_cast<std::size_t>(row.planNumber - 1))};
        }
        const Replan& plan = call.plans.front();
        if (row.offer == 0) {
            fates_[index].refusedBy = plan.refusal;
            return plan.choices.empty();
        }
        const Replan::Choice& choice = plan.choices.at(static_cast<std::size_t>(row.offer - 1));
        const Duration waited = row.decidedAt - recording_.calls[index].arrivedAt;
        if (row.party == 0) {
            fates_[index] = admittedWith(choice, waited);
        } else {
            fates_[index] = {.waited = waited, .refusedBy = writer_.limitThatRefused(call, choice, row)};
        }
        return true;
    }

    const Recording& recording_;
    Replanned& replanned_;
    const Reach& reach_;
    const Policy& policy_;
    std::vector<Opening> openings_; ///< Until they have been sent.
    Instant time_;
    Workspace workspace_;
    StretchWriter writer_;
    std::vector<std::size_t> playing_; ///< Positions in the recording.
    std::vector<Fate> fates_;
};

/// With no limit within reach, each call takes its first choice at once.
std::vector<Fate> fatesWithoutLimits(const Replanned& replanned) {
    std::vector<Fate> fates;
    fates.reserve(replanned.calls.size());
    for (const Replanned::Call& call : replanned.calls) {
        const Replan& plan = call.plans.front();
        fates.push_back(plan.choices.empty() ? Fate{.refusedBy = plan.refusal}
                                             : admittedWith(plan.choices.front()));
    }
    return fates;
}

} // namespace

Performance play(const Recording& recording, const OpeningTotals& opening, const Policy& policy,
                 const OnPlayed& onPlayed) {
    Replanned replanned = replan(recording, policy);
    const Reach reach = reachOf(replanned, opening, policy);
    if (reach.limits.empty()) {
        onPlayed(recording.calls.size());
        return {fatesWithoutLimits(replanned), replanned.hasGuessedRoutes};
    }
    const EmbeddedRedis redis = EmbeddedRedis::throwaway();
    const EventLoop loop;
    Player player(redis.address(), recording, replanned, reach, policy);
    return {loop.wait(player.play(opening, onPlayed)), replanned.hasGuessedRoutes};
}

} // namespace headgate
