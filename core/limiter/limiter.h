#pragma once

#include "core/limiter/activity.h"
#include "core/limiter/budget_shares.h"
#include "core/limiter/housekeeper.h"
#include "core/limiter/key_cache.h"
#include "core/limiter/run_queue.h"
#include "core/limiter/steps.h"
#include "core/queue/wakeups.h"

#include <unordered_map>

namespace headgate {

/// What a gateway does with calls while Redis is away.
enum class OnOutage { Refuse, Allow };
constexpr Words<OnOutage, 2> outageWords{"a thing to do in an outage", {"refuse", "allow"}};

struct LimiterOptions {
    Duration redisTimeout = 5s;
    OnOutage onOutage = OnOutage::Refuse;
    std::vector<std::string> relays; ///< Their names, for consoles.
    bool keepsHouse = true;          ///< One of a gateway's threads is enough.
};

/// Admits and settles calls for one gateway thread. Its methods throw Error when Redis fails them, except
/// where they say otherwise.
class Limiter {
public:
    /// `writer` is unique to this limiter: a gateway's id, a dot, and the number of its thread.
    Limiter(const Executor& executor, WorkspaceAddress address, const std::string& writer,
            const LimiterOptions& options = {});

    static std::string newGatewayId();

    Workspace& workspace() { return workspace_; }
    KeyCache& keys() { return keys_; }
    WaitingRoom& waitingRoom() { return waitingRoom_; }

    /// Whether calls are now to go without being checked, and be booked later.
    bool letsCallsThrough() const;
    bool redisIsAway() const { return runs_.redisIsAway(); }
    bool allowsOutage() const { return onOutage_ == OnOutage::Allow; }

    /// Is called within a second of a change to the policy, the keys or the blocks.
    std::function<void(const Rules&)> onNewRules;

    /// Loads the rules, and from then on has a heartbeat every second.
    Task<> start();

    /// Gives up the lease. If Redis is away, bookings are tried for as long as `grace`, and how many are
    /// dropped then is returned. It must be awaited before the limiter is destroyed, and does not throw.
    Task<std::size_t> stop(Duration grace = {});

    /// Renews the lease, and offers to do this second's housekeeping.
    Task<> heartbeat();

    std::string newCallId();

    /// The share of a budget to route the request by, as last known. Its admission is answered Reroute if
    /// that is wrong.
    double guessBudgetUsed(AdmitRequest& request) const { return budgetShares_.guess(request); }

    /// Asks Redis, for the next guess to be right.
    Task<> refreshBudgetUsed(const AdmitRequest& request);

    /// Checks every limit and, if all have room, takes from them and opens a hold.
    Task<Verdict> admit(const AdmitRequest& request, const WaitingRoom::Ticket* ticket = nullptr);

    /// Replaces a hold with the bill. If Redis is away, this returns and the call is booked when it is back.
    /// So do the two that follow.
    Task<> settle(const AdmitRequest& request, const Bill& bill, const CallStory& story,
                  const RelaySigns& signs = {}, std::vector<std::string> stored = {});

    /// Ends the hold of a try that cost nothing, so that the call can be admitted again or booked as failed.
    Task<> giveBack(const AdmitRequest& request, const RelaySigns& signs);

    /// Counts a call that holds nothing. `model` is empty if it named no known one.
    Task<> book(const AdmitRequest& request, Outcome outcome, const std::string& model,
                const CallStory& story);

    /// Ends a hold without waiting: at no charge or, with a bill, as settle does.
    void drop(const AdmitRequest& request, const Bill* bill = nullptr, const CallStory& story = {});

    /// Returns what the call is booked at, which a second settlement does not change; nothing if the receipt
    /// is gone. If Redis is away, a settlement that tells its admission is booked when it is back.
    Task<std::optional<Money>> settleReceipt(const step::Settlement& settlement);

    /// Pauses a model on every gateway, and then spaces its calls by `interval` for as long as that `lasts`.
    void slowDown(const std::string& model, Duration interval, Duration lasts, Duration pause);

private:
    Task<> keepBeating();
    Task<> renewLease();
    Task<> keepHouse();
    Task<> followRules();
    Task<> commit(RunQueue::Booking booking);
    std::optional<HoldRecord> takeHold(const std::string& id);
    RunQueue::Booking settlement(const AdmitRequest& request, const Bill& bill, const CallStory& story,
                                 const RelaySigns& signs, std::vector<std::string> stored);
    std::string report();

    Workspace workspace_;
    WaitingRoom waitingRoom_;
    RunQueue runs_;
    Wakeups wakeups_;
    KeyCache keys_;
    OnOutage onOutage_;
    std::string callIdPrefix_;
    std::uint64_t calls_ = 0;

    std::unordered_map<std::string, HoldRecord> holds_; ///< Of this thread's calls in flight.
    BudgetShares budgetShares_;
    Activity activity_;
    std::vector<std::string> busiestUsers_;
    WriterReport report_;
    RulesPtr rulesAnnounced_;
    Instant lastBeatAt_;

    bool stopping_ = false;
    Event nextBeat_;
    TaskGroup beating_;
    std::optional<Housekeeper> housekeeper_;
    TaskGroup housekeeping_;
};

} // namespace headgate
