#include "core/client/batch_run.h"

#include "core/client/batch_reply.h"
#include "core/client/results_file.h"
#include "core/http/json_parser.h"
#include "core/net/event_loop.h"
#include "core/relay/upstream.h"

#include <QScopeGuard>

#include <mutex>

namespace headgate {
namespace {

// Rows wait here rather than in the gateway's queue, where a cancel would have to wait for them.
constexpr Duration longestQueueing = 2s;
constexpr Duration longestSilence = 30min; // A gateway gives up on its relay well before, and says so.
constexpr std::size_t largestReply = std::size_t{128} << 20U;
constexpr int mostBreakdownsInARow = 10;

std::vector<std::size_t> lanesOf(const std::vector<PromptRow>& rows, const std::vector<std::size_t>& due) {
    std::map<std::pair<std::string_view, std::string>, std::size_t> numbers;
    std::vector<std::size_t> lanes;
    const PromptRow* last = nullptr;
    for (const std::size_t index : due) {
        const PromptRow& row = rows[index];
        if (last != nullptr && last->fingerprint == row.fingerprint) {
            lanes.push_back(lanes.back());
            continue;
        }
        const std::string model(textIn(parseJson({row.body.begin(), row.body.end()})["model"]));
        lanes.push_back(numbers.try_emplace({row.user, model}, numbers.size()).first->second);
        last = &row;
    }
    return lanes;
}

} // namespace

class BatchRun::Sender {
public:
    Sender(BatchPlanPtr plan, const BatchPace& pace, const ApiTarget& gateway)
        : plan_(std::move(plan)), pace_(pace), gateway_(gateway) {
        loop_.post([this] { whole_.spawn(run()); });
    }

    void stop(bool abandons) {
        const std::scoped_lock lock(mutex_);
        if (progress_.state == BatchProgress::State::Running) {
            progress_.state = BatchProgress::State::Cancelling;
        }
        loop_.post([this, abandons] {
            isStopping_ = true;
            isAbandoned_ = isAbandoned_ || abandons;
            for (Stream* stream : abandons ? open_ : std::set<Stream*>()) {
                stream->close();
            }
            wakeup_.notify();
        });
    }

    void join() { loop_.wait(whole_.join()); }

    BatchProgress poll(BatchResults& results) {
        const std::scoped_lock lock(mutex_);
        progress_.hasNewResults = !unread_.empty();
        for (auto& [row, result] : std::exchange(unread_, {})) {
            results.set(row, std::move(result));
        }
        if (progress_.state != BatchProgress::State::Ended) {
            progress_.elapsed = clock_.elapsed();
        }
        return progress_;
    }

private:
    const PromptRow& rowAt(std::size_t position) const { return plan_->prompts.rows[due_[position]]; }

    void halt(const std::string& problem) {
        isStopping_ = true;
        const std::scoped_lock lock(mutex_);
        if (progress_.problem.empty()) {
            progress_.problem = problem;
        }
    }

    /// The file is read again under its lock, since another run may have added to it after the plan was made.
    void open() {
        const BatchResults& earlier = file_.emplace(plan_->order.resultsPath, plan_->prompts.rows).earlier();
        due_ = earlier.due(plan_->order.resendsUnanswered);
        if (due_ != plan_->earlier.due(plan_->order.resendsUnanswered)) {
            throw Error(
                "The results file has changed since the estimate was made; start again for a new one.");
        }
        queue_.emplace(lanesOf(plan_->prompts.rows, due_), pace_);
    }

    Task<> run() {
        try {
            open();
        } catch (const Error& error) {
            halt(error.what());
        }
        while (!isStopping_ && !queue_->isDone()) {
            const Duration now = clock_.elapsed();
            if (const std::optional<std::size_t> position = queue_->next(now)) {
                calls_.spawn(send(*position));
            } else {
                const Duration nap = queue_->wakeAt(now).value_or(now + longestSilence) - now;
                co_await wakeup_.wait(nap);
            }
        }
        co_await calls_.join();
        file_.reset();
        const std::scoped_lock lock(mutex_);
        progress_.state = BatchProgress::State::Ended;
        progress_.elapsed = clock_.elapsed();
        progress_.throttle.clear();
    }

    Task<> send(std::size_t position) {
        const PromptRow& row = rowAt(position);
        try {
            std::unique_ptr<Upstream::Connection> connection = co_await gateway_.connect(longestSilence);
            if (!isStopping_) {
                file_->noteSending(row);
                countSending();
                const Stopwatch sinceSending;
                BatchReply reply = co_await call(row, *connection);
                reply.result.took = sinceSending.elapsed();
                gateway_.recycle(std::move(connection));
                conclude(position, std::move(reply));
            }
        } catch (const NetError& error) {
            halt(unreachable(error));
        } catch (const std::exception& error) {
            halt(error.what());
        }
        wakeup_.notify();
    }

    std::string unreachable(const Error& error) const {
        return fmt::format("Cannot reach the gateway at {} ({}); check that it is running.",
                           gateway_.url().authority(), error.what());
    }

    Task<BatchReply> call(const PromptRow& row, Upstream::Connection& connection) {
        open_.insert(&connection.stream);
        const auto forget = qScopeGuard([&] { open_.erase(&connection.stream); });
        const ChatPrompt& defaults = plan_->order.defaults;
        const ChatPrompt options{.user = row.user,
                                 .service = defaults.service,
                                 .priority = defaults.priority,
                                 .maxCost = defaults.maxCost,
                                 .maxWait = longestQueueing};
        const Headers headers = options.headers();
        const std::string_view json(row.body.begin(), row.body.end());
        bool hasLeft = false;
        try {
            co_await gateway_.post(connection, *row.dialect, "", headers, json, longestSilence);
            hasLeft = true;
            co_await connection.awaitResponse();
            const std::string body = co_await connection.reader.readAll(largestReply);
            co_return BatchReply::of(row, connection.reader.head(), body);
        } catch (const Error& error) {
            if (isAbandoned_) {
                co_return BatchReply::missing(row, "The run was stopped before this row's answer came.");
            }
            if (!hasLeft) {
                co_return BatchReply::halt(unreachable(error));
            }
            co_return BatchReply::missing(row,
                                          fmt::format("It was sent, and no answer came ({}).", error.what()));
        }
    }

    void countSending() {
        const std::scoped_lock lock(mutex_);
        ++progress_.sent;
        ++progress_.inFlight;
        if (!queue_->isPaused()) {
            progress_.throttle.clear();
        }
    }

    void conclude(std::size_t position, BatchReply reply) {
        const bool isThrottle = reply.kind == BatchReply::Kind::Throttle;
        {
            const std::scoped_lock lock(mutex_);
            --progress_.inFlight;
            progress_.throttled += isThrottle || reply.hadToWait ? 1 : 0;
            progress_.throttle = isThrottle ? reply.result.error : progress_.throttle;
        }
        if (reply.kind != BatchReply::Kind::Result) {
            file_->noteEnded(rowAt(position));
            queue_->throttled(position, clock_.elapsed() + reply.retryAfter);
            if (!isThrottle) {
                halt(reply.result.error);
            }
            return;
        }
        file_->add(rowAt(position), reply.result.line(reply.response));
        queue_->ended(position, reply.hadToWait);
        breakdownsInARow_ = reply.isBreakdown ? breakdownsInARow_ + 1 : 0;
        if (breakdownsInARow_ >= mostBreakdownsInARow && !isStopping_) {
            halt(fmt::format("{} calls in a row came to nothing. The last: {}", mostBreakdownsInARow,
                             reply.result.error));
        }
        const std::scoped_lock lock(mutex_);
        unread_.emplace_back(due_[position], std::make_shared<const RowResult>(std::move(reply.result)));
    }

    EventLoop loop_;
    BatchPlanPtr plan_;
    BatchPace pace_;
    Stopwatch clock_;

    // For the loop's thread alone.
    Upstream gateway_;
    Event wakeup_{loop_.executor()};
    TaskGroup whole_{loop_.executor()};
    TaskGroup calls_{loop_.executor()};
    std::optional<ResultsFile> file_;
    std::vector<std::size_t> due_;
    std::optional<BatchQueue> queue_;
    std::set<Stream*> open_;
    int breakdownsInARow_ = 0;
    bool isStopping_ = false;
    bool isAbandoned_ = false;

    std::mutex mutex_;
    BatchProgress progress_;
    std::vector<std::pair<std::size_t, RowResultPtr>> unread_;
};

BatchRun::BatchRun(BatchPlanPtr plan, const BatchPace& pace, const ApiTarget& gateway)
    : sender_(std::make_unique<Sender>(std::move(plan), pace, gateway)) {}

BatchRun::~BatchRun() {
    abandon();
    sender_->join();
}

void BatchRun::cancel() {
    sender_->stop(false);
}

void BatchRun::abandon() {
    sender_->stop(true);
}

BatchProgress BatchRun::poll(BatchResults& results) {
    return sender_->poll(results);
}

} // namespace headgate
