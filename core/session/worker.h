#pragma once

#include <functional>
#include <memory>

namespace headgate {

class EventLoop;

/// A thread that runs jobs one at a time, in the order in which they were posted.
class Worker {
public:
    Worker();
    /// Waits for the jobs that have been posted.
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    /// The job must not throw.
    void post(std::function<void()> job) const;

private:
    std::unique_ptr<EventLoop> loop_;
};

} // namespace headgate
