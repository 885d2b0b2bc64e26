#pragma once

#include "core/net/task.h"

#include <functional>
#include <memory>
#include <optional>

namespace headgate {

/// A thread that runs tasks. Objects that were given its executor are used from that thread alone, and
/// must be gone or idle before the loop is destroyed.
class EventLoop {
public:
    EventLoop();
    ~EventLoop();
    EventLoop(const EventLoop&) = delete;
    EventLoop& operator=(const EventLoop&) = delete;

    Executor executor() const;
    void post(std::function<void()> action) const;

    /// Runs a task and blocks the calling thread, which is another, until it returns or throws.
    void wait(Task<> task) const;

    template <typename Result>
    Result wait(Task<Result> task) const {
        std::optional<Result> result;
        wait(storeResult(std::move(task), result));
        return std::move(result).value();
    }

private:
    template <typename Result>
    static Task<> storeResult(Task<Result> task, std::optional<Result>& result) {
        result.emplace(co_await std::move(task));
    }

    struct State;
    std::unique_ptr<State> state_;
};

} // namespace headgate
