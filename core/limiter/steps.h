#pragma once

#include "core/ledger/journal.h"
#include "core/queue/waiting_room.h"

#include <set>

// What a gateway asks of the script resources/lua/run.lua, and how that is packed.
namespace headgate {

struct AdmitRequest {
    /// For a call that the application will make, and settle, itself.
    struct WithReceipt {
        std::string name;
        Duration lifetime{};
        std::string owner;
        const CallStory* story = nullptr;
        Instant askedAt;
    };

    std::string id; ///< From Limiter::newCallId.
    RulesPtr rules; ///< Those that the rest was worked out from.
    std::optional<Instant> keyExpiresAt;
    Caller caller;
    /// In order of preference. With none, the call is free: only its key and its rules are checked.
    std::vector<Offer> offers;
    Priority priority = Priority::Normal;
    std::optional<std::string> route;      ///< As Route::text has it.
    std::optional<std::string> firstTried; ///< On a later try, the model that the first went to.
    std::optional<WithReceipt> receipt;
    /// It was let through while Redis was away, and so has no hold.
    bool isUnchecked = false;
};

/// What a call is charged.
struct Bill {
    Outcome outcome = Outcome::Reported;
    Usage usage;
    Money cost;
    std::string model; ///< The one that answered.
    Money fees;        ///< Part of the cost.
};

Packer& operator<<(Packer& out, const Bill& bill);

/// What a try showed of the relay's state.
struct RelaySigns {
    std::optional<std::int64_t> pushedBackWith; ///< The status.
    std::optional<Duration> retryAfter;
    bool quotaIsSpent = false;
    std::optional<Duration> firstToken;
};

namespace step {

/// It points into the request and the place.
class Admit {
public:
    Admit(const AdmitRequest& request, const WaitingRoom::Place* place);

    /// Leaves out all other limits and subjects, which only the ledger and later policies would miss.
    void keepOnly(const std::set<const Limit*>& limits, const std::set<Subject>& subjects);

    /// The step, and its fields alone as resources/lua/admit.lua takes them.
    void pack(Packer& out, LimitLists& lists) const;
    std::string fields(LimitLists& lists) const;
    const std::vector<Scope>& scopes() const { return scopes_; }
    Verdict verdictIn(const std::string& result) const;

private:
    std::string packedOffer(LimitLists& lists, std::size_t index) const;
    Obstacle unpackObstacle(Unpacker& fields, std::size_t offer) const;

    const AdmitRequest& request_;
    const WaitingRoom::Place* place_;
    std::vector<Scope> scopes_;
    std::vector<Scope> modelScopes_;
};

/// What booking a call takes if Redis has no hold for it.
struct Booking {
    Instant admittedAt;
    std::string_view day;
    const CallStory& story;
    std::vector<std::string> stored; ///< Fields and values, in turn, for the hash of stored responses.
};

/// Without a booking, the call is to be tried again.
std::string settle(const AdmitRequest& request, const Bill& bill, const Booking* booking,
                   const RelaySigns& signs);
std::string cancel(const AdmitRequest& request);
std::string book(const AdmitRequest& request, Outcome outcome, const std::string& model,
                 const CallStory& story);
std::string heartbeat();
std::string leave();
/// The admission of a hold, as its token tells it, in case Redis has lost that.
std::string lostAdmission(const AdmitRequest& request, const Booking& booking);

struct Settlement {
    std::string name;
    Bill bill;
    CallStory story;
    std::string admission; ///< From lostAdmission. Empty for a hold that has no token.
};

/// `again` is what Redis answered after the cost, if this is to mend its loss of that settlement.
std::string settleReceipt(const Settlement& settlement, std::optional<Unpacker> again = {});
std::string hint(const std::string& model, Duration interval, Duration lasts, Duration pause);

} // namespace step
} // namespace headgate
