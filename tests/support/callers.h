#pragma once

#include "tests/support/http_call.h"

#include <atomic>
#include <mutex>
#include <thread>

namespace headgate::test {

/// Threads that each send a call as soon as their last has ended, until they are stopped.
class Callers {
public:
    /// Makes the call of this number, counted from 0. It may throw NetError.
    using Send = std::function<HttpResult(int number)>;

    Callers(int threads, Send send);

    /// Returns when the calls under way have ended.
    void stop() { threads_.clear(); }

    /// How many have had this status; 0 is for those that got no answer.
    int count(int status) const;
    int total() const { return next_; }

    /// Returns once so many more calls have had this status.
    void awaitMore(int calls, int status = 200) const;

private:
    void keepCalling(const std::stop_token& stop);

    Send send_;
    std::atomic<int> next_ = 0;
    mutable std::mutex mutex_;
    std::map<int, int> statuses_;
    std::vector<std::jthread> threads_;
};

} // namespace headgate::test
