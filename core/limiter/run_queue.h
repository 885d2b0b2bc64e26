#pragma once

#include "core/store/workspace.h"

#include <deque>

namespace headgate {

/// Sends one writer's steps to Redis. Whatever is pending goes as one script run, with no timer: the next
/// batch gathers while the last one is under way.
class RunQueue {
public:
    /// What goes ahead of the steps in every run. It is safe to send twice.
    struct Preamble {
        std::function<void(Packer&)> pack;
        std::function<void()> onTaken;
        std::function<void()> onLost; ///< Redis has lost some that it had taken.
    };

    RunQueue(const Executor& executor, Workspace& workspace, std::string writer, Preamble preamble);

    /// A step that is of no use late. Returns its packed result, or throws the reason why there is none.
    /// If it may have run all the same, `undo` is sent as soon as Redis can be reached.
    Task<std::string> ask(Workspace::PackArguments pack, std::string undo = {});

    /// A step that must run exactly once. Returns when it has, or when Redis has failed and it is being kept.
    Task<> tell(std::string packed);

    /// The same, without waiting.
    void keep(std::string packed) { push({nullptr, std::move(packed)}); }

    /// A step to send only if Redis loses the run that has just ended.
    void remember(std::string packed) { done_.push_back({lastTaken_, lastRanAt_, std::move(packed)}); }

    /// A step that nobody waits for, and that is dropped if Redis is away.
    void mention(std::string packed);

    /// Whether the last run failed for want of a Redis that works, and the next has not succeeded yet.
    bool redisIsAway() const { return redisIsAway_; }
    std::size_t backlog() const { return pending_.size(); }

    /// Makes a run even if no step is pending.
    void sendPreamble();

    /// Makes one more try at what is being kept, and more for as long as `patience` while that is more than
    /// so many `expendable` steps. Returns how many could not be sent.
    Task<std::size_t> close(Duration patience, std::size_t expendable);

private:
    struct Waiter {
        explicit Waiter(const Executor& executor) : done(executor) {}

        Event done;
        std::string result;
        std::exception_ptr failure;
    };

    struct Step {
        Workspace::PackArguments pack; ///< Empty for a step that must run.
        std::string packed;            ///< That step, or else the undoing of this one.
        Waiter* waiter = nullptr;
    };

    /// A step that has run, and that Redis may yet lose.
    struct Done {
        std::int64_t sequence = 0;
        Instant at;
        std::string packed;
    };

    /// Whether the steps that Redis has lost are being sent again. As in resources/lua/writers.lua.
    enum class Mends { No, Wholly, InPart };

    void push(Step step);
    void takeResults(const ScriptReply& reply);
    void mendLoss(const ScriptReply& reply);
    void wakePump();
    Task<> pump();
    Task<> sendBatch();
    void failWaiters(const std::exception_ptr& failure);

    Executor executor_;
    Workspace& workspace_;
    std::string writer_;
    Preamble preamble_;
    std::deque<Step> pending_;
    std::vector<Step> batch_;
    std::int64_t sequence_ = 0;
    bool inDoubt_ = false; ///< Whether run number `sequence_` may or may not have happened.
    bool redisIsAway_ = false;
    std::deque<Done> done_;
    Instant lastRanAt_;
    std::int64_t lastTaken_ = 0;
    std::int64_t lastForgotten_ = 0;
    Mends mends_ = Mends::No;
    std::function<bool()> givesUp_; ///< Set once the queue is closing.
    bool preambleIsDue_ = false;
    Event work_;
    TaskGroup pumping_;
};

} // namespace headgate
