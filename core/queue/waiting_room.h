#pragma once

#include "core/net/sync.h"
#include "core/queue/lane.h"
#include "core/queue/writer_report.h"
#include "core/store/packed.h"
#include "core/store/verdict.h"

#include <set>

namespace headgate {

/// The calls of one gateway thread that wait for a bucket. Only the first in each lane asks Redis again, and
/// only when there is reason to. Each lane has a ticket in Redis, by which other gateways make way for it.
class WaitingRoom {
    struct LaneName {
        std::string subjectKey;
        std::string bucketId;
        Priority priority = Priority::Normal;
        /// A call that could go to another model must not wait behind one that cannot.
        std::string models;

        auto operator<=>(const LaneName&) const = default;
    };

    struct Entry {
        std::int64_t number = 0;
        Lane lane;
        std::int64_t callsAhead = 0;  ///< Of the whole lane, as Redis last said.
        std::optional<Instant> dueAt; ///< When its first call is to ask again, if nothing wakes it.
    };

    using Lanes = std::map<LaneName, Entry>;
    using Bucket = std::pair<std::string, std::string>; ///< The subject's key and the bucket's id.

public:
    static constexpr std::size_t capacity = 10'000;

    /// One call's place. It is in no lane until it first waits.
    class Place {
    public:
        /// A call with a `tag` has its place reported to consoles.
        Place(WaitingRoom& room, const Executor& executor, std::string user, Priority priority,
              std::string tag = {});
        ~Place();
        Place(const Place&) = delete;
        Place& operator=(const Place&) = delete;

        bool hasRoom() const { return lane_ || room_.places_.size() < capacity; }
        bool isBehindOthers() const { return lane_ && &(*lane_)->second.lane.first() != &call_; }

        /// Takes its place in the lane of the verdict's bottleneck.
        void join(const Verdict& verdict, const std::vector<Offer>& offers);

        /// Returns when it is worth asking again, when it is interrupted, or at the end of `patience`.
        Task<> wait(Duration patience);

        /// Sleeps outside any lane, unless it is interrupted.
        Task<> rest(Duration length);
        void interrupt() { wakeup_.notify(); }

        /// It has been admitted, so its user goes to the back.
        void useTurn() { leave(true); }
        void leave(bool usedTurn = false);

        /// Its turn, and what the calls of this room that go before it need of these subjects' buckets.
        void pack(Packer& out, const std::vector<std::string>& subjectKeys) const;

    private:
        friend class WaitingRoom;

        void enter(const LaneName& name, std::int64_t need);
        void leaveLane(bool usedTurn);
        void claim(const std::map<Bucket, std::int64_t>& needs);

        WaitingRoom& room_;
        Priority priority_;
        std::string tag_;
        std::string limit_;
        Event wakeup_;
        Lane::Call call_;
        std::optional<Lanes::iterator> lane_;
        /// The numbers of its tickets on other buckets: those that it has waited for already, and those of
        /// its tier's other models. Without them, less urgent calls would take each as it came free.
        std::map<Bucket, std::int64_t> claims_;
        std::optional<Duration> pause_;
        bool hasWaited_ = false;
    };

    /// `onChange` is called when tickets are to be sent.
    WaitingRoom(std::function<Instant()> now, std::function<void()> onChange)
        : now_(std::move(now)), onChange_(std::move(onChange)) {}

    bool empty() const { return places_.empty(); }
    std::int64_t size() const { return std::ssize(places_); }

    /// The tickets that have changed since the last that Redis is known to have.
    void packTickets(Packer& out);
    void resendTickets();
    void confirmTickets() { unconfirmed_.clear(); }
    void addTo(WriterReport& report) const;

    void wakeLane(std::int64_t number);
    void wakeLanes();

    /// By Redis's clock, which a timer here does not follow when it steps.
    void wakeLanesThatAreDue();

    /// The rules have changed, and may refuse a call wherever it stands.
    void wakeAll();

private:
    struct Claim {
        Place* place = nullptr;
        Bucket bucket;
        std::int64_t need = 0;
    };

    Instant nextTurn() { return lastTurn_ = std::max(lastTurn_ + 1us, now_()); }
    void noteChange(std::int64_t number, const std::string& subjectKey);

    std::function<Instant()> now_;
    std::function<void()> onChange_;
    Lanes lanes_;
    std::map<std::int64_t, Lanes::iterator> lanesByNumber_;
    std::map<std::int64_t, Claim> claims_;
    std::map<Instant, Place*> places_; ///< By arrival.
    std::set<const Place*> tagged_;
    std::map<std::int64_t, std::string> changed_; ///< The subjects of tickets, by their numbers.
    std::map<std::int64_t, std::string> unconfirmed_;
    std::int64_t ticketsIssued_ = 0;
    Instant lastTurn_;
};

} // namespace headgate
