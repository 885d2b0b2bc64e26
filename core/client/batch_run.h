#pragma once

#include "core/client/batch_plan.h"
#include "core/client/batch_queue.h"

namespace headgate {

struct BatchProgress {
    enum class State { Running, Cancelling, Ended };

    State state = State::Running;
    std::int64_t sent = 0;      ///< Calls, with those that were turned back.
    std::int64_t throttled = 0; ///< Those that were turned back, or had to wait.
    std::int64_t inFlight = 0;
    std::string throttle; ///< Why rows are waiting, while some are.
    std::string problem;  ///< Why the run has stopped by itself.
    Duration elapsed{};
    bool hasNewResults = false;
};

/// Sends the rows of a batch that are due, on a thread of its own, and writes each result as it comes.
///
/// It does not use QNetworkAccessManager, which opens six connections at most, and cannot tell a call that
/// never left from one that may be billed.
class BatchRun {
public:
    BatchRun(BatchPlanPtr plan, const BatchPace& pace, const ApiTarget& gateway);

    /// Abandons the run.
    ~BatchRun();
    BatchRun(const BatchRun&) = delete;
    BatchRun& operator=(const BatchRun&) = delete;

    /// Sends no more. Calls in flight are paid for, so they finish and are recorded.
    void cancel();

    /// Does not wait for those either, and records them as unanswered.
    void abandon();

    /// Brings up to date `results`, which began as the plan's.
    BatchProgress poll(BatchResults& results);

private:
    class Sender;
    std::unique_ptr<Sender> sender_;
};

} // namespace headgate
