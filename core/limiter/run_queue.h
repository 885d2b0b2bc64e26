#pragma once

#include "core/limiter/sum.h"
#include "core/store/workspace.h"

#include <deque>

namespace headgate {

/// Sends one writer's work to Redis. Whatever is pending goes as one script run, with no timer: the next
/// batch gathers while the last one is under way.
class RunQueue {
public:
    /// `report` gives what consoles are told of this writer.
    RunQueue(const Executor& executor, Workspace& workspace, std::string writer, WaitingRoom& room,
             std::function<std::string()> report);

    /// The hold is set only if the call was admitted.
    using Decision = SumBuilder::Admitted;

    // These two are of no use late, and throw the reason why there is no answer. An admission that may have
    // been made all the same is cancelled as soon as Redis can be reached.
    Task<Decision> admit(const Admit& admit);
    Task<std::string> query(Step step);

    /// Work that must be done exactly once. `settlement` is what a step of that kind was packed from.
    struct Booking {
        Step step;
        std::unique_ptr<const SettleStep> settlement;
    };

    /// Returns when it is done, or when Redis has failed and it is queued for later.
    Task<> commit(Booking booking);

    /// The same, without waiting.
    void enqueue(Booking booking);

    /// A step to send only if Redis loses the run that has just ended.
    void retainForRecovery(Step step) { done_.push_back({lastTaken_, lastRanAt_, std::move(step)}); }

    /// A step that nobody waits for, and that is dropped if Redis is away.
    void sendBestEffort(Step step);

    /// Whether the last run failed for want of a Redis that works, and the next has not succeeded yet.
    bool redisIsAway() const { return redisIsAway_; }
    bool isFailing() const { return inDoubt_; }
    std::size_t backlog() const { return pending_.size(); }

    /// Makes a run for the waiting room's tickets, even if nothing else is pending.
    void sendTickets();

    /// Makes one more try at the bookings, and more for as long as `patience` while they are more than so
    /// many `expendable` ones. Returns how many could not be sent.
    Task<std::size_t> close(Duration patience, std::size_t expendable);

private:
    struct Waiter {
        explicit Waiter(const Executor& executor) : done(executor) {}

        Event done;
        std::string fields;
        Decision decision;
        std::exception_ptr failure;
    };

    struct Item : Booking {
        const Admit* admit = nullptr; ///< In place of the step.
        Waiter* waiter = nullptr;
        bool mustRun = false;
        bool isSummed = false;
    };

    /// A step that has run, and that Redis may yet lose.
    struct Done {
        std::int64_t sequence = 0;
        Instant at;
        Step step;
    };

    void push(Item item);
    void wakePump();
    Task<> pump();
    Task<> gather();
    Task<> sendBatch();
    ScriptOrder makeRun(LimitLists& lists, bool maySum);
    void markContended(const std::string& record);
    void takeResults(const ScriptReply& reply);
    void takeStepResult(Item& item, StepResult result, Instant now);
    void recover(const ScriptReply& reply);
    void failWaiters(const std::exception_ptr& failure);

    Executor executor_;
    Workspace& workspace_;
    std::string writer_;
    WaitingRoom& room_;
    std::function<std::string()> report_;
    std::deque<Item> pending_;
    std::vector<Item> batch_;
    std::size_t lastBatchSize_ = 0;
    std::optional<SumBuilder> sum_; ///< Of the batch.
    QDate day_;                     ///< Likewise.
    std::unordered_map<std::string, Instant> contendedUntil_;
    std::int64_t sequence_ = 0;
    bool inDoubt_ = false; ///< Whether run number `sequence_` may or may not have happened.
    bool redisIsAway_ = false;
    std::deque<Done> done_;
    Instant lastRanAt_;
    std::int64_t lastTaken_ = 0;
    std::int64_t lastForgotten_ = 0;
    bool isRecovering_ = false;
    bool hasLostRuns_ = false;
    std::function<bool()> givesUp_; ///< Set once the queue is closing.
    bool ticketsAreDue_ = false;
    Event work_;
    TaskGroup pumping_;
};

} // namespace headgate
