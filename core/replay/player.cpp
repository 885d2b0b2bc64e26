#include "core/replay/player.h"

#include "core/admin/edits.h"
#include "core/net/event_loop.h"
#include "core/redis/embedded_server.h"
#include "core/replay/reach.h"
#include "core/replay/replanner.h"

#include "core/limiter/admit.h"
#include "core/limiter/openings.h"
#include "core/store/linker.h"
#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t callsPerRun = 50'000; // Each run unpacks and packs the records of all its users.

/// The records that the totals are for: each subject's own, and its record for each model.
std::vector<Opening> openingsOf(const OpeningTotals& opening, QDate day) {
    const std::vector<std::string> periods = periodsCountedOn(day);
    std::map<std::string, std::vector<Totals>> records;
    for (const auto& [place, models] : opening) {
        const auto& [period, key] = place;
        const auto add = [&](const std::string& record, const Totals& totals) {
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

/// Sends the calls to resources/lua/scripts/replay.lua, a stretch of time in each run.
class Player {
public:
    Player(const RedisAddress& redis, const Recording& recording, const OpeningTotals& opening)
        : recording_(recording), opening_(opening), time_(recording.from),
          workspace_({redis, "replay", [this] { return time_; }}, 1min) {}

    Task<Performance> play(const Policy& policy, const OnPlayed& onPlayed) {
        PolicyEdit edit{policy};
        co_await applyPolicy(workspace_, std::move(edit));
        const RulesPtr rules = co_await workspace_.loadRules();
        Replanner replanner(recording_, rules);
        reach_ = reachOf(recording_, opening_, rules);
        // A run has one date and one set of scheduled amounts. Every time zone's midnight is on a quarter
        // hour.
        const Duration longestRun =
            std::ranges::all_of(reach_.limits, [](const Limit* limit) { return limit->schedule.empty(); })
                ? 15min
                : 1min;
        openings_ = openingsOf(opening_, rules->calendar.dateAt(recording_.from));

        const std::vector<RecordedCall>& calls = recording_.calls;
        fates_.resize(calls.size());
        for (std::size_t next = 0; next < calls.size() || !playing_.empty();) {
            time_ = playing_.empty() ? calls[next].arrivedAt : time_;
            Instant end = time_ - time_.time_since_epoch() % longestRun + longestRun;
            const std::size_t first = next;
            // Waiting calls are sent again with each run, and must stay a small part of it.
            const std::size_t most = std::max(callsPerRun, 4 * playing_.size());
            for (; next < calls.size() && calls[next].arrivedAt < end; ++next) {
                if (next - first >= most && calls[next].arrivedAt > calls[next - 1].arrivedAt) {
                    end = calls[next].arrivedAt;
                    break;
                }
                begin({next, replanner.plan(calls[next])});
            }
            if (!playing_.empty()) {
                co_await playUntil(end);
            }
            onPlayed(next - first);
        }
        Performance performance{std::move(fates_), replanner.hasGuessedRoutes()};
        co_return performance;
    }

private:
    struct Playing {
        std::size_t index = 0;
        std::vector<Replan> plans;
    };

    /// Redis need not see a call if no limit can be reached.
    void begin(Playing call) {
        if (!reach_.limits.empty() || call.plans.size() > 1) {
            playing_.push_back(std::move(call));
            return;
        }
        FateRow row{.planNumber = 1, .offer = 1};
        if (!call.plans.front().costs.empty()) {
            row.decidedAt = recording_.calls[call.index].arrivedAt;
        }
        conclude(call, row);
    }

    Task<> playUntil(Instant end) {
        static const Script script = linkScript("replay");
        const Workspace::MakeOrder order = [&](LimitLists& lists) {
            ReplayStretch stretch{end};
            shapes_.clear();
            requestNumbers_.clear();
            for (const Playing& call : playing_) {
                stretch.calls.push_back(pack(replayCallOf(lists, stretch, call)));
            }
            return ScriptOrder{pack(stretch), {"replay"}, &openings_};
        };
        const auto result = unpack<ReplayResult>((co_await workspace_.runWithLimits(script, order)).results);
        std::vector<Playing> waiting;
        for (const auto& [call, fate] : std::views::zip(playing_, result.fates)) {
            if (!conclude(call, fate)) {
                waiting.push_back(std::move(call));
            }
        }
        playing_ = std::move(waiting);
        openings_.clear();
        time_ = end;
    }

    Admit admitOf(const Replan& plan) const {
        Admit admit(plan.request);
        admit.keepOnly(reach_.limits, reach_.subjects);
        return admit;
    }

    ReplayPlan replayPlanOf(LimitLists& lists, ReplayStretch& stretch, const RecordedCall& call,
                            const Replan& plan) {
        const AdmitRequest& request = plan.request;
        std::string shape = callerKey(call) + static_cast<char>(request.priority);
        Packer offers;
        for (const auto& [offer, cost] : std::views::zip(request.offers, plan.costs)) {
            shape.append("\n").append(offer.model);
            offers << ReplayOffer{offer.input,
                                  offer.inputAtLeast.value_or(offer.input),
                                  offer.tokens(),
                                  offer.mostCost(),
                                  offer.estimate(),
                                  call.usage.input,
                                  call.usage.output,
                                  call.usage.cached,
                                  cost};
        }
        const auto [entry, isNew] = shapes_.try_emplace(std::move(shape));
        auto& [number, user] = entry->second;
        if (isNew) {
            AdmitStep step = admitOf(plan).step(lists);
            user = std::exchange(step.subjects.front(), {});
            step.id = step.attribution = {};
            for (OfferRow& offer : step.offers) {
                offer = {.number = offer.number,
                         .model = offer.model,
                         .subject = offer.subject,
                         .list = offer.list,
                         .modelRecords = offer.modelRecords,
                         .leastScale = offer.leastScale,
                         .mostScale = offer.mostScale};
            }
            const auto [known, isFirst] =
                requestNumbers_.try_emplace(pack(step), std::ssize(stretch.requests) + 1);
            if (isFirst) {
                stretch.requests.push_back(known->first);
            }
            number = known->second;
        }
        return {toMillionths(plan.budgetUsedOver), number, user, offers.take()};
    }

    ReplayCall replayCallOf(LimitLists& lists, ReplayStretch& stretch, const Playing& playing) {
        const RecordedCall& call = recording_.calls[playing.index];
        const Replan& patient = *std::ranges::max_element(playing.plans, {}, &Replan::patience);
        ReplayCall replayed{replayPlanOf(lists, stretch, call, playing.plans.front()), call.arrivedAt,
                            patient.patience, patient.patienceForHolds, call.lasts};
        for (const Replan& plan : playing.plans | std::views::drop(1)) {
            (replayed.laterPlans ? *replayed.laterPlans : replayed.laterPlans.emplace())
                .push_back(replayPlanOf(lists, stretch, call, plan));
        }
        return replayed;
    }

    /// Returns false if the call is still waiting.
    bool conclude(Playing& call, const FateRow& row) {
        std::iter_swap(call.plans.begin(), call.plans.begin() + row.planNumber - 1);
        call.plans.resize(1);
        const Replan& plan = call.plans.front();
        Fate& fate = fates_[call.index];
        if (!row.decidedAt) {
            fate.refusedBy = plan.refusal;
            return plan.costs.empty();
        }
        fate.waited = *row.decidedAt - recording_.calls[call.index].arrivedAt;
        if (row.obstacle) {
            fate.refusedBy = admitOf(plan).obstacleOf(*row.obstacle, row.offer).text();
        } else {
            fate.model = plan.request.offers.at(static_cast<std::size_t>(row.offer - 1)).model;
            fate.cost = plan.costs.at(static_cast<std::size_t>(row.offer - 1));
        }
        return true;
    }

    const Recording& recording_;
    const OpeningTotals& opening_;
    std::vector<Opening> openings_; ///< Until they have been sent.
    Instant time_;
    Workspace workspace_;
    Reach reach_;
    /// Of the current stretch: the request and the user of each caller's choice of models, and the requests
    /// by their bytes.
    std::unordered_map<std::string, std::pair<std::int64_t, std::string>> shapes_;
    std::unordered_map<std::string, std::int64_t> requestNumbers_;
    std::vector<Playing> playing_;
    std::vector<Fate> fates_;
};

} // namespace

Performance play(const Recording& recording, const OpeningTotals& opening, const Policy& policy,
                 const OnPlayed& onPlayed) {
    const EmbeddedRedis redis = EmbeddedRedis::throwaway();
    const EventLoop loop;
    Player player(redis.address(), recording, opening);
    return loop.wait(player.play(policy, onPlayed));
}

} // namespace headgate
