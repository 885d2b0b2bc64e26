#include "core/net/sync.h"

#include "core/net/log.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace headgate {

namespace asio = boost::asio;

struct Alarm::Timer : asio::steady_timer {
    using asio::steady_timer::steady_timer;
};

Alarm::Alarm(const Executor& executor) : timer_(std::make_unique<Timer>(executor)) {}

Alarm::~Alarm() = default;

Task<bool> Alarm::sleep(Duration longest) {
    if (!rung_ && longest > 0s) {
        boost::system::error_code cancelled;
        timer_->expires_after(longest);
        co_await timer_->async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
    }
    co_return std::exchange(rung_, false);
}

void Alarm::ring() {
    rung_ = true;
    timer_->cancel();
}

Task<Turnstile::Turn> Turnstile::enter() {
    if (std::exchange(taken_, true)) {
        Alarm turn(co_await asio::this_coro::executor);
        line_.push_back(&turn);
        co_await turn.sleep();
    }
    co_return Turn(this);
}

void Turnstile::Release::operator()(Turnstile* turnstile) const {
    turnstile->taken_ = !turnstile->line_.empty();
    if (turnstile->taken_) {
        turnstile->line_.front()->ring();
        turnstile->line_.pop_front();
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
            finished_.ring();
        }
    });
}

Task<> TaskGroup::join() {
    while (running_ > 0) {
        co_await finished_.sleep();
    }
}

Task<> runOn(Executor executor, Task<> task) {
    co_await asio::co_spawn(executor, std::move(task), asio::use_awaitable);
}

} // namespace headgate
