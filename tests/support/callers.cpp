#include "tests/support/callers.h"

#include "tests/support/redis_process.h"

namespace headgate::test {

Callers::Callers(int threads, Send send) : send_(std::move(send)) {
    for (; threads > 0; --threads) {
        threads_.emplace_back([this](const std::stop_token& stop) { keepCalling(stop); });
    }
}

void Callers::keepCalling(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
        int status = 0;
        try {
            status = send_(next_++).status;
        } catch (const NetError&) {
            // It counts as unanswered.
        }
        const std::scoped_lock lock(mutex_);
        ++statuses_[status];
    }
}

int Callers::count(int status) const {
    const std::scoped_lock lock(mutex_);
    const auto found = statuses_.find(status);
    return found == statuses_.end() ? 0 : found->second;
}

void Callers::awaitMore(int calls, int status) const {
    await(fmt::format("{} more calls get {}", calls, status),
          [this, status, wanted = count(status) + calls] { return count(status) >= wanted; });
}

} // namespace headgate::test
