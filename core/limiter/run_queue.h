#pragma once

#include "core/limiter/workspace.h"

#include <deque>

namespace headgate {

/// Sends one writer's steps to Redis. Whatever is pending goes as one script run, with no timer: the next
/// batch gathers while the last one is under way.
class RunQueue {
public:
    RunQueue(const Executor& executor, Workspace& workspace, std::string writer);

    /// A step that is of no use late. Returns its packed result, or throws the reason why there is none.
    /// If it may have run all the same, `undo` is sent as soon as Redis can be reached.
    Task<std::string> ask(Workspace::PackArguments pack, std::string undo = {});

    /// A step that must run exactly once. Returns when it has, or when Redis has failed and it is being kept.
    Task<> tell(std::string packed);

    /// Goes with each run, for consoles to show.
    void setWaiting(std::size_t calls) { waiting_ = static_cast<std::int64_t>(calls); }

    /// Makes one more try at what is being kept, and returns how many steps could not be sent.
    Task<std::size_t> close();

private:
    struct Waiter {
        explicit Waiter(const Executor& executor) : done(executor) {}

        Alarm done;
        std::string result;
        std::exception_ptr failure;
    };

    struct Step {
        Workspace::PackArguments pack; ///< Empty for a step that must run.
        std::string packed;            ///< That step, or else the undoing of this one.
        Waiter* waiter = nullptr;
    };

    void push(Step step);
    Task<> pump();
    Task<> sendBatch();
    void failWaiters(const std::exception_ptr& failure);

    Executor executor_;
    Workspace& workspace_;
    std::string writer_;
    std::deque<Step> pending_;
    std::vector<Step> batch_;
    std::int64_t sequence_ = 0;
    bool inDoubt_ = false; ///< Whether run number `sequence_` may or may not have happened.
    bool closing_ = false;
    std::int64_t waiting_ = 0;
    Alarm work_;
    TaskGroup pumping_;
};

} // namespace headgate
