#pragma once

#include <coroutine>
#include <exception>
#include <functional>
#include <optional>
#include <utility>

namespace headgate {

namespace detail {

template <typename Result>
struct TaskResult {
    template <typename Value = Result>
    void return_value(Value&& returned) {
        value.emplace(std::forward<Value>(returned));
    }
    Result take() { return std::move(value).value(); }

    std::optional<Result> value;
};

template <>
struct TaskResult<void> {
    void return_void() {}
    void take() {}
};

} // namespace detail

/// A coroutine on an EventLoop. A task starts when it is awaited, and whatever it was given by reference must
/// outlive it. Keep ?: out of any expression that has a co_await, and && and || out of its operand: GCC 16
/// makes the temporaries of the branch that is not taken. A lint check sees to that.
///
/// Asio's own awaitable is not used, because it copies a type-erased executor at every step.
template <typename Result = void>
class [[nodiscard]] Task {
public:
    struct promise_type : detail::TaskResult<Result> {
        struct ResumeCaller : std::suspend_always {
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> ended) noexcept {
                return ended.promise().caller;
            }
        };

        Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
        std::suspend_always initial_suspend() { return {}; }
        ResumeCaller final_suspend() noexcept { return {}; }
        void unhandled_exception() { failure = std::current_exception(); }

        std::coroutine_handle<> caller = std::noop_coroutine();
        std::exception_ptr failure;
    };

    Task(Task&& other) noexcept : frame_(std::exchange(other.frame_, nullptr)) {}
    Task& operator=(Task&& other) noexcept {
        std::swap(frame_, other.frame_);
        return *this;
    }
    ~Task() {
        if (frame_) {
            frame_.destroy();
        }
    }

    bool await_ready() const { return false; }

    // A task that never waits returns here like a function. Resuming the caller from its end instead would
    // grow the stack in builds without tail calls.
    bool await_suspend(std::coroutine_handle<> caller) {
        frame_.resume();
        frame_.promise().caller = caller;
        return !frame_.done();
    }

    Result await_resume() {
        const Task ended = std::move(*this);
        if (const std::exception_ptr& failure = ended.frame_.promise().failure) {
            std::rethrow_exception(failure);
        }
        return ended.frame_.promise().take();
    }

private:
    explicit Task(std::coroutine_handle<promise_type> frame) : frame_(frame) {}

    std::coroutine_handle<promise_type> frame_;
};

struct Scheduler;

/// A handle to an EventLoop, which any thread may use.
class Executor {
public:
    explicit Executor(Scheduler& scheduler) : scheduler_(&scheduler) {}

    /// The loop of the running task.
    static Executor current();

    /// Starts a task on the loop, at once if this is the loop's thread. `onEnd` is called there, with the
    /// task's exception or null.
    void spawn(Task<> task, std::function<void(std::exception_ptr)> onEnd) const;

    /// Resumes a suspended task after the work that is ready now.
    void resume(std::coroutine_handle<> task) const;

    Scheduler& scheduler() const { return *scheduler_; }

private:
    Scheduler* scheduler_;
};

} // namespace headgate
