#include "core/limiter/run_queue.h"

#include "core/limiter/steps.h"
#include "core/net/log.h"
#include "core/store/linker.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t mostItemsPerRun = 128; // Keeps Redis from being held for more than a few milliseconds.
constexpr std::size_t leastBatchUnderLoad = 3;
constexpr int quietPassesBeforeRun = 2;
constexpr Duration retryInterval = 200ms;
constexpr Duration stepsRetainedFor = 60s;
constexpr std::size_t mostStepsRetained = 50'000;
constexpr Duration contendedFor = 2s;

/// Lets the loop do the work that is ready now.
struct Yield : std::suspend_always {
    static void await_suspend(std::coroutine_handle<> task) { Executor::current().resume(task); }
};

} // namespace

RunQueue::RunQueue(const Executor& executor, Workspace& workspace, std::string writer, WaitingRoom& room,
                   std::function<std::string()> report)
    : executor_(executor), workspace_(workspace), writer_(std::move(writer)), room_(room),
      report_(std::move(report)), work_(executor), pumping_(executor) {}

void RunQueue::push(Item item) {
    pending_.push_back(std::move(item));
    wakePump();
}

void RunQueue::enqueue(Booking booking) {
    push({std::move(booking), nullptr, nullptr, true});
}

void RunQueue::sendBestEffort(Step step) {
    push({{std::move(step)}});
}

void RunQueue::sendTickets() {
    ticketsAreDue_ = true;
    wakePump();
}

void RunQueue::wakePump() {
    if (pumping_.size() == 0) {
        pumping_.spawn(pump());
    }
    work_.notify();
}

Task<RunQueue::Decision> RunQueue::admit(const Admit& admit) {
    Waiter waiter(executor_);
    push({{}, &admit, &waiter});
    co_await waiter.done.wait();
    if (waiter.failure) {
        std::rethrow_exception(waiter.failure);
    }
    co_return std::move(waiter.decision);
}

Task<std::string> RunQueue::query(Step step) {
    Waiter waiter(executor_);
    push({{std::move(step)}, nullptr, &waiter});
    co_await waiter.done.wait();
    if (waiter.failure) {
        std::rethrow_exception(waiter.failure);
    }
    co_return std::move(waiter.fields);
}

Task<> RunQueue::commit(Booking booking) {
    Waiter waiter(executor_);
    push({std::move(booking), nullptr, &waiter, true});
    co_await waiter.done.wait();
}

void RunQueue::markContended(const std::string& record) {
    contendedUntil_[record] = workspace_.now() + contendedFor;
}

ScriptOrder RunQueue::makeRun(LimitLists& lists, bool maySum) {
    ticketsAreDue_ = false;
    day_ = lists.day();
    Run run{.sequence = sequence_,
            .lastRanAt = lastRanAt_,
            .recovers = isRecovering_,
            .hasLostRuns = hasLostRuns_,
            .tickets = room_.changedRows()};
    for (const TicketRow& ticket : run.tickets) {
        markContended(ticket.subject);
    }
    // Steps that look through all of a writer's holds would not see what the sum does to them.
    maySum = maySum && !workspace_.rulesAreStale() && !isRecovering_ &&
             std::ranges::none_of(batch_, [](const Item& item) {
                 return item.step.action == Action::Leave || item.step.action == Action::Abandon;
             });
    sum_.emplace(lists, workspace_.rules()->stamp, [this](const std::string& record) {
        return !contendedUntil_.empty() && contendedUntil_.contains(record);
    });
    for (Item& item : batch_) {
        item.isSummed = maySum && (item.admit != nullptr ? sum_->add(*item.admit)
                                                         : item.settlement && sum_->add(*item.settlement));
        if (!item.isSummed) {
            run.steps.push_back(item.admit != nullptr ? Step{Action::Admit, pack(item.admit->step(lists))}
                                                      : item.step);
        }
    }
    ScriptOrder order{.keys = {"holds:" + writer_}, .writer = writer_, .attachments = sum_->finish(run)};
    if (run.steps.empty() && run.tickets.empty() && run.stored.empty() && !sum_->isEmpty() && !inDoubt_) {
        static const Script onlySum = linkScript("sum");
        order.lightScript = &onlySum;
    } else {
        run.report = report_();
        order.keys.insert(order.keys.end(), {"stored", "wake:" + writer_});
    }
    order.fields = pack(run);
    return order;
}

Task<> RunQueue::sendBatch() {
    static const Script script = linkScript("run");
    // A run in doubt is sent again under its own number, so that Redis takes one of the two and not both.
    if (!inDoubt_) {
        ++sequence_;
        for (; !pending_.empty() && batch_.size() < mostItemsPerRun; pending_.pop_front()) {
            batch_.push_back(std::move(pending_.front()));
        }
    }
    std::erase_if(contendedUntil_, [this](const auto& entry) {
        return std::chrono::abs(entry.second - contendedFor - lastRanAt_) > contendedFor;
    });
    lastBatchSize_ = batch_.size();
    bool maySum = true;
    const Workspace::MakeOrder order = [&](LimitLists& lists) { return makeRun(lists, maySum); };
    ScriptReply reply = co_await workspace_.runWithLimits(script, order);
    if (reply.status == ScriptReply::Status::SumDeclined) {
        for (const std::string& record : unpack<std::vector<std::string>>(reply.results)) {
            markContended(record);
        }
        maySum = false;
        reply = co_await workspace_.runWithLimits(script, order);
    }
    if (reply.status == ScriptReply::Status::RunsLost) {
        recover(reply);
    } else {
        takeResults(reply);
    }
    batch_.clear();
}

void RunQueue::takeStepResult(Item& item, StepResult result, Instant now) {
    if (!result.failure.empty() || !result.damagedRecord.empty()) {
        const Error error =
            result.damagedRecord.empty()
                ? Error("Redis could not work on this call ({}); run 'headgatectl doctor'.", result.failure)
                : Error("The record of {} in Redis is damaged; run 'headgatectl doctor'.",
                        workspace_.rules()->lineage.subjectOf(subjectKeyIn(result.damagedRecord)).text());
        logEvent(Severity::Error, "step_failed", error.what());
        if (item.waiter != nullptr) {
            item.waiter->failure = std::make_exception_ptr(error);
        }
    } else if (item.admit != nullptr) {
        auto& [verdict, hold] = item.waiter->decision;
        verdict = unpack<VerdictRow>(result.fields);
        if (verdict.kind == Verdict::Kind::Admitted && verdict.offer > 0) {
            hold = item.admit->holdFor(static_cast<std::size_t>(verdict.offer - 1), now, day_);
            hold.objections = verdict.objections;
        }
        for (const Bottleneck& bottleneck : verdict.bottlenecks) {
            markContended(bottleneck.subjectKey);
        }
    } else if (item.waiter != nullptr) {
        item.waiter->fields = std::move(result.fields);
    } else if (item.step.action == Action::Abandon && !result.fields.empty()) {
        pending_.push_back({{item.step}, nullptr, nullptr, true}); // It stopped at its allowance.
    }
}

// A duplicate has only bookings, since whatever else was in it failed when it came to be in doubt.
void RunQueue::takeResults(const ScriptReply& reply) {
    const bool isDuplicate = reply.status == ScriptReply::Status::Duplicate;
    RunResult result;
    std::vector<Decision> summed;
    if (isDuplicate) {
        ticketsAreDue_ = true;
    } else {
        room_.confirmTickets();
        result = unpack<RunResult>(reply.results);
        summed = sum_->results(result.rooms, reply.now);
    }
    lastRanAt_ = reply.now;
    lastTaken_ = sequence_;
    isRecovering_ = false;
    std::size_t steps = 0;
    std::size_t admissions = 0;
    for (Item& item : batch_) {
        if (isDuplicate && !item.mustRun && item.waiter != nullptr) {
            item.waiter->failure =
                std::make_exception_ptr(Error("Redis has had this gateway's run before; try again."));
        } else if (!isDuplicate && !item.isSummed) {
            takeStepResult(item, std::move(result.steps.at(steps++)), reply.now);
        } else if (item.admit != nullptr) {
            item.waiter->decision = std::move(summed.at(admissions++));
        }
        if (item.waiter != nullptr) {
            std::exchange(item.waiter, nullptr)->done.notify();
        }
        if (item.mustRun) {
            retainForRecovery(std::move(item.step));
        }
    }
    while (!done_.empty() &&
           (done_.size() > mostStepsRetained || reply.now - done_.front().at > stepsRetainedFor)) {
        lastForgotten_ = done_.front().sequence;
        done_.pop_front();
    }
}

// Nothing of the batch has run. It goes again, after the steps that Redis has lost.
void RunQueue::recover(const ScriptReply& reply) {
    const auto lastKnown = Unpacker(reply.results).next<std::int64_t>();
    pending_.insert(pending_.begin(), std::move_iterator(batch_.begin()), std::move_iterator(batch_.end()));
    std::size_t resent = 0;
    for (; !done_.empty() && done_.back().sequence > lastKnown; done_.pop_back()) {
        pending_.push_front({{std::move(done_.back().step)}, nullptr, nullptr, true});
        ++resent;
    }
    // If some of the lost settlements are not at hand, any hold may be of a call that has ended. All become
    // unconfirmed, which those that are still in flight will correct.
    if (lastForgotten_ > lastKnown) {
        pending_.push_front({{{Action::Abandon, pack(AbandonStep{reply.now})}}, nullptr, nullptr, true});
    }
    logEvent(
        Severity::Error, "writes_lost",
        fmt::format("Redis has lost writes. The {} that ended calls lately are being sent again.", resent),
        {{"runs_lost", std::to_string(sequence_ - 1 - lastKnown)}, {"sent_again", std::to_string(resent)}});
    --sequence_;
    isRecovering_ = hasLostRuns_ = ticketsAreDue_ = true;
    room_.resendTickets();
}

void RunQueue::failWaiters(const std::exception_ptr& failure) {
    const auto release = [&](Item& item) {
        if (item.waiter != nullptr) {
            item.waiter->failure = failure;
            std::exchange(item.waiter, nullptr)->done.notify();
        }
    };
    const auto isDropped = [](const Item& item) { return !item.mustRun; };
    std::ranges::for_each(pending_, release);
    std::erase_if(pending_, isDropped);
    for (Item& item : batch_) {
        if (item.admit != nullptr && item.waiter != nullptr) {
            pending_.push_front({{step::cancel(item.admit->request())}, nullptr, nullptr, true});
        }
        release(item);
    }
    std::erase_if(batch_, isDropped);
}

// Much of a run's cost is the same whatever it carries. So under load a run waits while the loop still has
// work that adds to it; a lone call never waits.
Task<> RunQueue::gather() {
    if (lastBatchSize_ < leastBatchUnderLoad) {
        co_return;
    }
    for (int quiet = 0; quiet < quietPassesBeforeRun && pending_.size() < mostItemsPerRun;) {
        const std::size_t before = pending_.size();
        co_await Yield();
        quiet = pending_.size() > before ? 0 : quiet + 1;
    }
}

Task<> RunQueue::pump() {
    while (!givesUp_ || inDoubt_ || !pending_.empty()) {
        if (!inDoubt_ && pending_.empty() && !ticketsAreDue_) {
            co_await work_.wait();
            continue;
        }
        co_await gather();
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
