#include "core/session/worker.h"

#include "core/net/event_loop.h"
#include <future>

namespace headgate {

Worker::Worker() : loop_(std::make_unique<EventLoop>()) {}

Worker::~Worker() {
    std::promise<void> drained;
    post([&drained] { drained.set_value(); });
    drained.get_future().wait();
    loop_.reset();
}

void Worker::post(std::function<void()> job) const {
    loop_->post(std::move(job));
}

} // namespace headgate
