#pragma once

#include "core/base/time.h"
#include "core/net/task.h"

#include <list>
#include <memory>

// Ways for the tasks of one EventLoop to wait for each other. None is thread-safe.
namespace headgate {

/// One task waits for an event, and another notifies it. A notification that comes early ends the next wait
/// at once.
class Event {
public:
    explicit Event(const Executor& executor);
    ~Event();
    Event(const Event&) = delete;
    Event& operator=(const Event&) = delete;

    /// Returns whether the event was notified in time.
    Task<bool> wait(Duration longest = Duration::max());
    void notify();

private:
    struct Timer;
    void wakeWaiter();

    Executor executor_;
    std::coroutine_handle<> waiter_; ///< A task that waits without a time limit, and so without the timer.
    std::unique_ptr<Timer> timer_;
    bool isNotified_ = false;
};

/// Lets tasks through one at a time, in order of arrival.
class AsyncMutex {
    struct Unlock {
        void operator()(AsyncMutex* mutex) const;
    };

public:
    using Lock = std::unique_ptr<AsyncMutex, Unlock>;

    Task<Lock> lock();

private:
    bool isLocked_ = false;
    std::list<Event*> waiters_;
};

/// Tasks that run on their own, and that their owner waits for before it goes.
class TaskGroup {
public:
    explicit TaskGroup(const Executor& executor) : executor_(executor), finished_(executor) {}

    /// An exception that escapes the task is logged.
    void spawn(Task<> task);
    Task<> join();
    std::size_t size() const { return running_; }

private:
    Executor executor_;
    Event finished_;
    std::size_t running_ = 0;
};

/// Runs a task on another loop, and resumes the caller on its own.
Task<> runOn(Executor executor, Task<> task);

} // namespace headgate
