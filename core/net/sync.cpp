#include "core/net/sync.h"

#include "core/net/log.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace headgate {

namespace asio = boost::asio;

struct Event::Timer : asio::steady_timer {
    using asio::steady_timer::steady_timer;
};

Event::Event(const Executor& executor) : timer_(std::make_unique<Timer>(executor)) {}

Event::~Event() = default;

Task<bool> Event::wait(Duration longest) {
    if (!isNotified_ && longest > 0s) {
        boost::system::error_code cancelled;
        timer_->expires_after(longest);
        co_await timer_->async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
    }
    co_return std::exchange(isNotified_, false);
}

void Event::notify() {
    isNotified_ = true;
    timer_->cancel();
}

Task<AsyncMutex::Lock> AsyncMutex::lock() {
    if (std::exchange(isLocked_, true)) {
        Event unlocked(co_await asio::this_coro::executor);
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
    asio::co_spawn(executor_, std::move(task), [this](const std::exception_ptr& failure) {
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
    co_await asio::co_spawn(executor, std::move(task), asio::use_awaitable);
}

} // namespace headgate
