#include "core/net/sync.h"

#include "core/net/log.h"
#include "core/net/scheduler.h"

namespace headgate {

struct Event::Timer : AsioTimer {
    using AsioTimer::AsioTimer;
};

Event::Event(const Executor& executor) : executor_(executor) {}

Event::~Event() = default;

Task<bool> Event::wait(Duration longest) {
    if (!isNotified_ && longest == Duration::max()) {
        wakeWaiter();
        co_await Suspension([this](std::coroutine_handle<> task) { waiter_ = task; });
    } else if (!isNotified_ && longest > 0s) {
        if (!timer_) {
            timer_ = std::make_unique<Timer>(asioExecutorOf(executor_));
        }
        timer_->expires_after(longest);
        co_await Completion([this](auto handler) { timer_->async_wait(handler); });
    }
    co_return std::exchange(isNotified_, false);
}

void Event::wakeWaiter() {
    if (waiter_) {
        executor_.resume(std::exchange(waiter_, nullptr));
    } else if (timer_) {
        timer_->cancel();
    }
}

void Event::notify() {
    isNotified_ = true;
    wakeWaiter();
}

Task<AsyncMutex::Lock> AsyncMutex::lock() {
    if (std::exchange(isLocked_, true)) {
        Event unlocked(Executor::current());
        waiters_.push_back(&unlocked);
        co_await unlocked.wait();
    }
    co_return Lock(this);
}

void AsyncMutex::Unlock::operator()(AsyncMutex* mutex) const {
    mutex->isLocked_ = !mutex->waiters_.empty();
    if (mutex->isLocked_) {
        mutex->waiters_.front()->notify();
        mutex->waiters_.pop_front();
    }
}

void TaskGroup::spawn(Task<> task) {
    ++running_;
    executor_.spawn(std::move(task), [this](const std::exception_ptr& failure) {
        try {
            if (failure) {
                std::rethrow_exception(failure);
            }
        } catch (const std::exception& error) {
            logEvent(Severity::Error, "task_failed", std::string("A task failed: ") + error.what());
        }
        if (--running_ == 0) {
            finished_.notify();
        }
    });
}

Task<> TaskGroup::join() {
    while (running_ > 0) {
        co_await finished_.wait();
    }
}

Task<> runOn(Executor executor, Task<> task) {
    const Executor home = Executor::current();
    std::exception_ptr failure;
    co_await Suspension([&](std::coroutine_handle<> suspended) {
        executor.spawn(std::move(task), [home, suspended, &failure](std::exception_ptr thrown) {
            failure = std::move(thrown);
            home.resume(suspended);
        });
    });
    if (failure) {
        std::rethrow_exception(failure);
    }
}

} // namespace headgate
