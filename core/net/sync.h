#pragma once

#include "core/net/task.h"
#include "core/policy/time.h"

#include <list>
#include <memory>

// Ways for the tasks of one EventLoop to wait for each other. None is thread-safe.
namespace headgate {

/// One task sleeps on it, and another wakes it. A ring while nobody sleeps ends the next sleep at once.
class Alarm {
public:
    explicit Alarm(const Executor& executor);
    ~Alarm();
    Alarm(const Alarm&) = delete;
    Alarm& operator=(const Alarm&) = delete;

    /// Returns whether it was rung.
    Task<bool> sleep(Duration longest = 24h * 365);
    void ring();

private:
    struct Timer;
    std::unique_ptr<Timer> timer_;
    bool rung_ = false;
};

/// Lets tasks through one at a time, in order of arrival.
class Turnstile {
    struct Release {
        void operator()(Turnstile* turnstile) const;
    };

public:
    using Turn = std::unique_ptr<Turnstile, Release>;

    Task<Turn> enter();

private:
    bool taken_ = false;
    std::list<Alarm*> line_;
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
    Alarm finished_;
    std::size_t running_ = 0;
};

/// Runs a task on another loop, and resumes the caller on its own.
Task<> runOn(Executor executor, Task<> task);

/// Time since it was made, on a clock that never steps.
class Stopwatch {
public:
    Duration elapsed() const {
        return std::chrono::floor<Duration>(std::chrono::steady_clock::now() - start_);
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

} // namespace headgate
