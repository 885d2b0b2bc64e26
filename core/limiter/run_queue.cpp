#include "core/limiter/run_queue.h"

#include <spdlog/spdlog.h>

namespace headgate {
namespace {

constexpr std::size_t mostStepsPerRun = 128; // Keeps Redis from being held for more than a few milliseconds.
constexpr Duration retryInterval = 200ms;

} // namespace

RunQueue::RunQueue(const Executor& executor, Workspace& workspace, std::string writer, Preamble preamble)
    : executor_(executor), workspace_(workspace), writer_(std::move(writer)), preamble_(std::move(preamble)),
      work_(executor), pumping_(executor) {}

void RunQueue::push(Step step) {
    pending_.push_back(std::move(step));
    wakePump();
}

void RunQueue::mention(std::string packed) {
    push({[packed = std::move(packed)](Packer& out, LimitLists&) { out.raw(packed); }});
}

void RunQueue::sendPreamble() {
    preambleIsDue_ = true;
    wakePump();
}

void RunQueue::wakePump() {
    if (pumping_.size() == 0) {
        pumping_.spawn(pump());
    }
    work_.ring();
}

Task<std::string> RunQueue::ask(Workspace::PackArguments pack, std::string undo) {
    Waiter waiter(executor_);
    push({std::move(pack), std::move(undo), &waiter});
    co_await waiter.done.sleep();
    if (waiter.failure) {
        std::rethrow_exception(waiter.failure);
    }
    co_return std::move(waiter.result);
}

Task<> RunQueue::tell(std::string packed) {
    Waiter waiter(executor_);
    push({nullptr, std::move(packed), &waiter});
    co_await waiter.done.sleep();
}

Task<> RunQueue::sendBatch() {
    static const Script script("run");
    // A run in doubt is sent again under its own number, so that Redis takes one of the two and not both.
    if (!inDoubt_) {
        ++sequence_;
        for (; !pending_.empty() && batch_.size() < mostStepsPerRun; pending_.pop_front()) {
            batch_.push_back(std::move(pending_.front()));
        }
    }
    const Workspace::PackArguments pack = [this](Packer& out, LimitLists& lists) {
        preambleIsDue_ = false;
        preamble_.pack(out << writer_ << sequence_);
        out.array(batch_.size());
        for (const Step& step : batch_) {
            if (step.pack) {
                step.pack(out, lists);
            } else {
                out.raw(step.packed);
            }
        }
    };
    const ScriptReply reply = co_await workspace_.runWithLimits(script, pack);
    if (reply.status == ScriptReply::Status::Duplicate) {
        preambleIsDue_ = true;
    } else {
        preamble_.onTaken();
    }
    Unpacker results(reply.results);
    for (Step& step : batch_) {
        const std::string_view result = reply.status == ScriptReply::Status::Duplicate ? "" : results.raw();
        if (step.waiter != nullptr) {
            step.waiter->result = result;
            std::exchange(step.waiter, nullptr)->done.ring();
        }
    }
    batch_.clear();
}

void RunQueue::failWaiters(const std::exception_ptr& failure) {
    const auto release = [&](Step& step) {
        if (step.waiter != nullptr) {
            step.waiter->failure = failure;
            std::exchange(step.waiter, nullptr)->done.ring();
        }
    };
    const auto isQuestion = [](const Step& step) { return static_cast<bool>(step.pack); };
    std::ranges::for_each(pending_, release);
    std::erase_if(pending_, isQuestion);
    for (Step& step : batch_) {
        release(step);
        if (isQuestion(step) && !step.packed.empty()) {
            pending_.push_front({.packed = std::move(step.packed)});
        }
    }
    std::erase_if(batch_, isQuestion);
}

Task<> RunQueue::pump() {
    while (!closing_ || inDoubt_ || !pending_.empty()) {
        if (!inDoubt_ && pending_.empty() && !preambleIsDue_) {
            co_await work_.sleep();
            continue;
        }
        try {
            co_await sendBatch();
            if (std::exchange(inDoubt_, false)) {
                spdlog::info("Redis answers again.");
            }
            continue;
        } catch (const std::exception& error) {
            if (!std::exchange(inDoubt_, true)) {
                spdlog::error("Calls are refused for now. {}", error.what());
            }
            failWaiters(std::current_exception());
        }
        if (closing_) {
            co_return;
        }
        co_await work_.sleep(retryInterval);
    }
}

Task<std::size_t> RunQueue::close() {
    closing_ = true;
    work_.ring();
    co_await pumping_.join();
    co_return batch_.size() + pending_.size();
}

} // namespace headgate
