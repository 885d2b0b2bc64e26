#include "core/net/event_loop.h"

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_future.hpp>

#include <thread>

namespace headgate {

namespace asio = boost::asio;

struct EventLoop::State {
    asio::io_context context{1};
    asio::executor_work_guard<asio::io_context::executor_type> keepRunning{context.get_executor()};
    std::jthread thread{[this] { context.run(); }};
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}

EventLoop::~EventLoop() {
    state_->context.stop();
}

Executor EventLoop::executor() const {
    return state_->context.get_executor();
}

void EventLoop::post(std::function<void()> action) const {
    asio::post(state_->context, std::move(action));
}

void EventLoop::wait(Task<> task) const {
    asio::co_spawn(state_->context, std::move(task), asio::use_future).get();
}

} // namespace headgate
