#include "core/replay/player.h"

#include "core/admin/edits.h"
#include "core/net/event_loop.h"
#include "core/redis/embedded_server.h"
#include "core/replay/reach.h"
#include "core/replay/replanner.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t callsPerRun = 25'000; // Each run unpacks and packs the records of all its users.

/// Sends the calls to resources/lua/replay.lua, a stretch of time in each run.
class Player {
public:
    Player(const RedisAddress& redis, const Recording& recording, const OpeningTotals& opening)
        : recording_(recording), opening_(&opening), time_(recording.from),
          workspace_({redis, "replay", [this] { return time_; }}, 1min) {}

    Task<Performance> play(const Policy& policy, const OnPlayed& onPlayed) {
        PolicyEdit edit{policy};
        co_await applyPolicy(workspace_, std::move(edit));
        const RulesPtr rules = co_await workspace_.loadRules();
        Replanner replanner(recording_, rules);
        reach_ = reachOf(recording_, *opening_, rules);
        // A run has one date and one set of scheduled amounts. Every time zone's midnight is on a quarter
        // hour.
        const Duration longestRun =
            std::ranges::all_of(reach_.limits, [](const Limit* limit) { return limit->schedule.empty(); })
                ? 15min
                : 1min;
        keepsLedger_ = std::ranges::any_of(
            reach_.limits, [](const Limit* limit) { return limit->algorithm == Algorithm::Calendar; });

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
                playing_.push_back({next, replanner.plan(calls[next])});
            }
            co_await playUntil(end);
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

    Task<> playUntil(Instant end) {
        static const Script script("replay");
        const Workspace::PackArguments pack = [&](Packer& out, LimitLists& lists) {
            packOpening(out << end << keepsLedger_);
            out.array(playing_.size());
            for (const Playing& call : playing_) {
                packCall(out, lists, call);
            }
        };
        const ScriptReply reply = co_await workspace_.runWithLimits(script, pack);
        Unpacker results(reply.results);
        std::vector<Playing> waiting;
        for (Playing& call : playing_) {
            if (!conclude(call, results.array())) {
                waiting.push_back(std::move(call));
            }
        }
        playing_ = std::move(waiting);
        opening_ = nullptr;
        time_ = end;
    }

    void packOpening(Packer& out) const {
        Packer rows;
        std::size_t count = 0;
        for (const auto& [place, models] : opening_ == nullptr ? none_ : *opening_) {
            for (const auto& [model, totals] : models) {
                const Bill bill{
                    Outcome::Reported, {totals.input, totals.output, totals.cached}, totals.spent};
                rows.array(5) << place.first << place.second << model << totals.requests << bill;
                ++count;
            }
        }
        out.array(count).raw(rows.bytes());
    }

    step::Admit stepOf(const Replan& plan) const {
        step::Admit admit(plan.request, nullptr);
        admit.keepOnly(reach_.limits, reach_.subjects);
        return admit;
    }

    void packCall(Packer& out, LimitLists& lists, const Playing& playing) const {
        const RecordedCall& call = recording_.calls[playing.index];
        const Replan& patient = *std::ranges::max_element(playing.plans, {}, &Replan::patience);
        Packer row;
        row << call.arrivedAt << patient.patience << patient.patienceForHolds << call.lasts
            << patient.request.priority
            << (playing.plans.size() > 1 ? lists.row(stepOf(patient).scopes()) : "");
        for (const Replan& plan : playing.plans) {
            if (&plan != &playing.plans.front()) {
                row << toMillionths(plan.budgetUsedOver);
            }
            Packer bills;
            for (const Money cost : plan.costs) {
                bills << call.usage.input << call.usage.output << call.usage.cached << cost;
            }
            row << (plan.costs.empty() ? "" : stepOf(plan).fields(lists)) << bills.bytes();
        }
        out << row.bytes();
    }

    /// Returns false if the call is still waiting.
    bool conclude(Playing& call, Unpacker result) {
        const auto chosen = call.plans.begin() + result.next<std::int64_t>() - 1;
        std::iter_swap(call.plans.begin(), chosen);
        call.plans.resize(1);
        const Replan& plan = call.plans.front();
        Fate& fate = fates_[call.index];
        const auto decidedAt = result.next<std::optional<Instant>>();
        if (!decidedAt) {
            fate.refusedBy = plan.refusal;
            return plan.costs.empty();
        }
        fate.waited = *decidedAt - recording_.calls[call.index].arrivedAt;
        if (const auto offer = result.next<std::optional<std::int64_t>>()) {
            fate.model = plan.request.offers.at(static_cast<std::size_t>(*offer - 1)).model;
            result >> fate.cost;
        } else {
            fate.refusedBy = stepOf(plan).verdictIn(std::string(result.raw())).obstacle.text();
        }
        return true;
    }

    const Recording& recording_;
    const OpeningTotals* opening_; ///< Until it has been sent.
    const OpeningTotals none_;
    Instant time_;
    Workspace workspace_;
    Reach reach_;
    bool keepsLedger_ = false;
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
