#include "core/limiter/run_queue.h"

#include "core/net/log.h"

namespace headgate {
namespace {

constexpr std::size_t mostStepsPerRun = 128; // Keeps Redis from being held for more than a few milliseconds.
constexpr Duration retryInterval = 200ms;
constexpr Duration stepsRememberedFor = 60s;
constexpr std::size_t mostStepsRemembered = 50'000;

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
    work_.notify();
}

Task<std::string> RunQueue::ask(Workspace::PackArguments pack, std::string undo) {
    Waiter waiter(executor_);
    push({std::move(pack), std::move(undo), &waiter});
    co_await waiter.done.wait();
    if (waiter.failure) {
        std::rethrow_exception(waiter.failure);
    }
    co_return std::move(waiter.result);
}

Task<> RunQueue::tell(std::string packed) {
    Waiter waiter(executor_);
    push({nullptr, std::move(packed), &waiter});
    co_await waiter.done.wait();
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
        preamble_.pack(out << writer_ << sequence_ << lastRanAt_ << mends_);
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
    if (reply.status == ScriptReply::Status::RunsLost) {
        mendLoss(reply);
    } else {
        takeResults(reply);
    }
    batch_.clear();
}

void RunQueue::takeResults(const ScriptReply& reply) {
    const bool isDuplicate = reply.status == ScriptReply::Status::Duplicate;
    if (isDuplicate) {
        preambleIsDue_ = true;
    } else {
        preamble_.onTaken();
    }
    lastRanAt_ = reply.now;
    lastTaken_ = sequence_;
    mends_ = Mends::No;
    Unpacker results(reply.results);
    for (Step& step : batch_) {
        const std::string_view result = isDuplicate ? "" : results.raw();
        if (step.waiter != nullptr) {
            step.waiter->result = result;
            std::exchange(step.waiter, nullptr)->done.notify();
        }
        if (!step.pack) {
            done_.push_back({sequence_, reply.now, std::move(step.packed)});
        }
    }
    while (!done_.empty() &&
           (done_.size() > mostStepsRemembered || reply.now - done_.front().at > stepsRememberedFor)) {
        lastForgotten_ = done_.front().sequence;
        done_.pop_front();
    }
}

// Nothing of the batch has run. It goes again, after the steps that Redis has lost.
void RunQueue::mendLoss(const ScriptReply& reply) {
    const auto lastKnown = Unpacker(reply.results).next<std::int64_t>();
    pending_.insert(pending_.begin(), std::move_iterator(batch_.begin()), std::move_iterator(batch_.end()));
    std::size_t resent = 0;
    for (; !done_.empty() && done_.back().sequence > lastKnown; done_.pop_back()) {
        pending_.push_front({nullptr, std::move(done_.back().packed)});
        ++resent;
    }
    logEvent(
        Severity::Error, "writes_lost",
        fmt::format("Redis has lost writes. The {} that ended calls lately are being sent again.", resent),
        {{"runs_lost", std::to_string(sequence_ - 1 - lastKnown)}, {"sent_again", std::to_string(resent)}});
    --sequence_;
    mends_ = lastForgotten_ > lastKnown ? Mends::InPart : Mends::Wholly;
    preambleIsDue_ = true;
    preamble_.onLost();
}

void RunQueue::failWaiters(const std::exception_ptr& failure) {
    const auto release = [&](Step& step) {
        if (step.waiter != nullptr) {
            step.waiter->failure = failure;
            std::exchange(step.waiter, nullptr)->done.notify();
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
    while (!givesUp_ || inDoubt_ || !pending_.empty()) {
        if (!inDoubt_ && pending_.empty() && !preambleIsDue_) {
            co_await work_.wait();
            continue;
        }
        try {
            co_await sendBatch();
            redisIsAway_ = false;
            if (std::exchange(inDoubt_, false)) {
                logEvent(Severity::Info, "redis_back", "Redis answers again.");
            }
            continue;
        } catch (const std::exception& error) {
            redisIsAway_ = dynamic_cast<const RedisError*>(&error) != nullptr;
            if (!std::exchange(inDoubt_, true)) {
                logEvent(Severity::Error, "redis_away",
                         fmt::format("Limits cannot be checked for now. {}", error.what()));
            }
            failWaiters(std::current_exception());
        }
        if (givesUp_ && givesUp_()) {
            co_return;
        }
        co_await work_.wait(retryInterval);
    }
}

Task<std::size_t> RunQueue::close(Duration patience, std::size_t expendable) {
    givesUp_ = [this, patience, expendable, closing = Stopwatch()] {
        return closing.elapsed() >= patience || batch_.size() + pending_.size() <= expendable;
    };
    work_.notify();
    co_await pumping_.join();
    co_return batch_.size() + pending_.size();
}

} // namespace headgate
