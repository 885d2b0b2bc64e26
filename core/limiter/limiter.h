#pragma once

#include "core/limiter/edits.h"
#include "core/limiter/journal.h"
#include "core/limiter/run_queue.h"
#include "core/limiter/waiting_room.h"

#include <unordered_map>

namespace headgate {

struct AdmitRequest {
    std::string id; ///< From Limiter::newCallId.
    RulesPtr rules; ///< Those that the rest was worked out from.
    std::optional<Instant> keyExpiresAt;
    Caller caller;
    std::vector<Offer> offers; ///< In order of preference.
};

/// What a call is charged. An unconfirmed call is charged its hold, whatever this says.
struct Bill {
    Outcome outcome = Outcome::Reported;
    Usage usage;
    Money cost;
};

/// Admits and settles calls for one gateway thread. Its methods throw Error when Redis fails them, except
/// where they say otherwise.
class Limiter {
public:
    /// `writer` is unique to this limiter: a gateway's id, a dot, and the number of its thread.
    Limiter(const Executor& executor, WorkspaceAddress address, const std::string& writer);

    static std::string newGatewayId();

    Workspace& workspace() { return workspace_; }
    WaitingRoom& waitingRoom() { return waitingRoom_; }

    /// Loads the rules, and from then on has a heartbeat every second.
    Task<> start();

    /// Gives up the lease. It must be awaited before the limiter is destroyed, and does not throw.
    Task<> stop();

    /// Renews the lease. Once a second, for all gateways together, it also tidies up and adds to the history.
    Task<> heartbeat();

    /// The key with this hash, unless it is unknown or revoked.
    Task<std::optional<ClientKey>> authenticate(const std::string& hash);

    std::string newCallId();

    /// Checks every limit and, if all have room, takes from them and opens a hold.
    Task<Verdict> admit(const AdmitRequest& request);

    /// Replaces a hold with the bill. If Redis is away, this returns and the call is booked when it is back.
    Task<> settle(const AdmitRequest& request, std::size_t offer, const Bill& bill, const CallStory& story);

    /// Undoes an admission, at no charge. It does not throw either.
    Task<> cancel(const AdmitRequest& request);

    /// Counts a refusal in the ledger and the journal. `model` is empty if the call named no known one.
    Task<> bookRefusal(const AdmitRequest& request, const std::string& model, const CallStory& story);

private:
    Task<> keepBeating();
    void noteActivity(const std::string& user);
    std::vector<std::string> busiestUsers();

    Workspace workspace_;
    RunQueue runs_;
    WaitingRoom waitingRoom_;
    std::string callIdPrefix_;
    std::uint64_t calls_ = 0;

    std::unordered_map<std::string, ClientKey> keys_;
    std::int64_t keysStamp_ = 0;
    std::unordered_map<std::string, double> activity_;

    bool stopping_ = false;
    Alarm nextBeat_;
    TaskGroup beating_;
};

} // namespace headgate
