#include "core/net/event_loop.h"

#include "core/net/scheduler.h"

#include <boost/asio/dispatch.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/post.hpp>

#include <future>
#include <thread>

namespace headgate {

namespace asio = boost::asio;

namespace {

Scheduler*& threadsScheduler() {
    thread_local Scheduler* scheduler = nullptr;
    return scheduler;
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): the compiler calls these on the promise.
/// A coroutine that nobody awaits, which starts at once and frees itself.
struct Detached {
    struct promise_type {
        Detached get_return_object() {
            threadsScheduler()->spawned.insert(std::coroutine_handle<promise_type>::from_promise(*this));
            return {};
        }
        std::suspend_never initial_suspend() { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {
            threadsScheduler()->spawned.erase(std::coroutine_handle<promise_type>::from_promise(*this));
        }
        void unhandled_exception() { std::terminate(); }
    };
};
// NOLINTEND(readability-convert-member-functions-to-static)

Detached runDetached(Task<> task, std::function<void(std::exception_ptr)> onEnd) {
    std::exception_ptr failure;
    try {
        co_await task;
    } catch (...) {
        failure = std::current_exception();
    }
    std::exchange(onEnd, nullptr)(std::move(failure));
}

} // namespace

Executor Executor::current() {
    return Executor(*threadsScheduler());
}

void Executor::spawn(Task<> task, std::function<void(std::exception_ptr)> onEnd) const {
    asio::dispatch(scheduler_->context, [task = std::move(task), onEnd = std::move(onEnd)]() mutable {
        runDetached(std::move(task), std::move(onEnd));
    });
}

void Executor::resume(std::coroutine_handle<> task) const {
    asio::post(scheduler_->context, [task] { task.resume(); });
}

struct EventLoop::State : Scheduler {
    void run() {
        threadsScheduler() = this;
        context.run();
        while (!spawned.empty()) {
            spawned.extract(spawned.begin()).value().destroy();
        }
    }

    asio::executor_work_guard<AsioExecutor> keepRunning{context.get_executor()};
    std::jthread thread{[this] { run(); }};
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}

EventLoop::~EventLoop() {
    state_->context.stop();
}

Executor EventLoop::executor() const {
    return Executor(*state_);
}

void EventLoop::post(std::function<void()> action) const {
    asio::post(state_->context, std::move(action));
}

void EventLoop::wait(Task<> task) const {
    const auto ending = std::make_shared<std::promise<std::exception_ptr>>();
    std::future<std::exception_ptr> ended = ending->get_future();
    executor().spawn(std::move(task),
                     [ending](std::exception_ptr failure) { ending->set_value(std::move(failure)); });
    if (const std::exception_ptr failure = ended.get()) {
        std::rethrow_exception(failure);
    }
}

} // namespace headgate
