#pragma once

#include "core/net/sync.h"
#include "core/queue/fair_queue.h"
#include "core/queue/writer_report.h"
#include "core/store/verdict.h"

#include <set>

namespace headgate {

struct NeedAhead;
struct TicketRow;

/// The calls of one gateway thread that wait for a bucket. Only the first in each queue asks Redis again, and
/// only when there is reason to. Each queue has a row in Redis, by which other gateways make way for it.
class WaitingRoom {
    struct QueueName {
        std::string subjectKey;
        std::string bucketId;
        Priority priority = Priority::Normal;
        /// A call that could go to another model must not wait behind one that cannot.
        std::string models;

        auto operator<=>(const QueueName&) const = default;
    };

    struct Entry {
        std::int64_t number = 0;
        FairQueue queue;
        std::int64_t callsAhead = 0;  ///< Of the whole queue, as Redis last said.
        std::optional<Instant> dueAt; ///< When its first call is to ask again, if nothing wakes it.
    };

    using Queues = std::map<QueueName, Entry>;
    using Bucket = std::pair<std::string, std::string>; ///< The subject's key and the bucket's id.

public:
    static constexpr std::size_t capacity = 10'000;

    /// One call's standing in the room. It is in no queue until it first waits.
    class Ticket {
    public:
        /// `user` is the subject's key in Redis. A call with a `tag` is reported to consoles.
        Ticket(WaitingRoom& room, const Executor& executor, std::string user, Priority priority,
               std::string tag = {});
        ~Ticket();
        Ticket(const Ticket&) = delete;
        Ticket& operator=(const Ticket&) = delete;

        bool hasRoom() const { return queue_ || room_.tickets_.size() < capacity; }
        bool isBehindOthers() const { return queue_ && &(*queue_)->second.queue.first() != &call_; }

        /// Joins the queue of the verdict's bottleneck.
        void join(const Verdict& verdict, const std::vector<Offer>& offers);

        /// Returns when it is worth asking again, when it is interrupted, or at the end of `patience`.
        Task<> wait(Duration patience);

        /// Sleeps outside any queue, unless it is interrupted.
        Task<> rest(Duration length);
        void interrupt() { wakeup_.notify(); }

        /// It has been admitted, so its user goes to the back.
        void leaveAdmitted() { leave(true); }
        void leave(bool wasAdmitted = false);

        /// Set once it has waited.
        std::optional<Instant> rank() const { return hasWaited_ ? std::optional(call_.rank) : std::nullopt; }

        /// Adds what the calls of this room that go before it need of a subject's buckets.
        void addNeedsAhead(std::vector<NeedAhead>& needs, const std::string& subjectKey) const;

    private:
        friend class WaitingRoom;

        void enter(const QueueName& name, std::int64_t need);
        void leaveQueue(bool wasAdmitted);
        void standBy(const std::map<Bucket, std::int64_t>& needs);

        WaitingRoom& room_;
        Priority priority_;
        std::string tag_;
        std::string limit_;
        Event wakeup_;
        FairQueue::Call call_;
        std::optional<Queues::iterator> queue_;
        /// The numbers of its rows on other buckets: those that it has waited for already, and those of
        /// its tier's other models. Without them, less urgent calls would take each as it came free.
        std::map<Bucket, std::int64_t> standbys_;
        std::optional<Duration> pause_;
        bool hasWaited_ = false;
    };

    /// `onChange` is called when tickets are to be sent.
    WaitingRoom(std::function<Instant()> now, std::function<void()> onChange)
        : now_(std::move(now)), onChange_(std::move(onChange)) {}

    bool empty() const { return tickets_.empty(); }
    std::int64_t size() const { return std::ssize(tickets_); }

    /// The tickets that have changed since the last that Redis is known to have.
    std::vector<TicketRow> changedRows();
    void resendTickets();
    void confirmTickets() { unconfirmed_.clear(); }
    void addTo(WriterReport& report) const;

    void wakeQueue(std::int64_t number);
    void wakeQueues();

    /// By Redis's clock, which a timer here does not follow when it steps.
    void wakeQueuesThatAreDue();

    /// The rules have changed, and may refuse a call wherever it stands.
    void wakeAll();

private:
    struct Standby {
        Ticket* ticket = nullptr;
        Bucket bucket;
        std::int64_t need = 0;
    };

    Instant nextRank() { return lastRank_ = std::max(lastRank_ + 1us, now_()); }
    void noteChange(std::int64_t number, const std::string& subjectKey);

    std::function<Instant()> now_;
    std::function<void()> onChange_;
    Queues queues_;
    std::map<std::int64_t, Queues::iterator> queuesByNumber_;
    std::map<std::int64_t, Standby> standbys_;
    std::map<Instant, Ticket*> tickets_; ///< By arrival.
    std::set<const Ticket*> tagged_;
    std::map<std::int64_t, std::string> changed_; ///< The subjects of tickets, by their numbers.
    std::map<std::int64_t, std::string> unconfirmed_;
    std::int64_t ticketsIssued_ = 0;
    Instant lastRank_;
};

} // namespace headgate
