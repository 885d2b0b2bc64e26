#pragma once

#include "core/net/task.h"

#include <boost/asio/basic_waitable_timer.hpp>
#include <boost/asio/io_context.hpp>

#include <chrono>
#include <set>

// The Asio side of an EventLoop. Only this folder includes it.
namespace headgate {

struct Scheduler {
    boost::asio::io_context context{1};
    /// The spawned tasks that have not ended, so that a loop can free them when it stops.
    std::set<std::coroutine_handle<>> spawned;
};

using AsioExecutor = boost::asio::io_context::executor_type;
using AsioTimer =
    boost::asio::basic_waitable_timer<std::chrono::steady_clock,
                                      boost::asio::wait_traits<std::chrono::steady_clock>, AsioExecutor>;

inline AsioExecutor asioExecutorOf(const Executor& executor) {
    return executor.scheduler().context.get_executor();
}

/// Awaits the Asio operation that `start` begins with the handler that it is given, and yields the error
/// code.
template <typename Start>
class Completion : public std::suspend_always {
public:
    explicit Completion(Start start) : start_(std::move(start)) {}

    void await_suspend(std::coroutine_handle<> task) {
        start_([this, task](const boost::system::error_code& error, const auto&... /*results*/) {
            error_ = error;
            task.resume();
        });
    }
    boost::system::error_code await_resume() const { return error_; }

private:
    Start start_;
    boost::system::error_code error_;
};

/// Suspends a task, and hands it to `park`, which arranges for it to be resumed.
template <typename Park>
class Suspension : public std::suspend_always {
public:
    explicit Suspension(Park park) : park_(std::move(park)) {}

    void await_suspend(std::coroutine_handle<> task) { park_(task); }

private:
    Park park_;
};

} // namespace headgate
