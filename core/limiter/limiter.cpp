#include "core/limiter/limiter.h"

#include "core/limiter/inspection.h"
#include "core/limiter/openings.h"
#include "core/net/log.h"
#include "core/store/rights.h"

#include <QRandomGenerator>
#include <QSysInfo>

#include <ranges>

namespace headgate {
namespace {

constexpr Duration longSilence = 10s; // Other gateways drop the tickets of one that has let its lease lapse.
constexpr std::size_t mostBookingsKept = 200'000;

} // namespace

Limiter::Limiter(const Executor& executor, WorkspaceAddress address, const std::string& writer,
                 const LimiterOptions& options)
    : workspace_(std::move(address), options.redisTimeout), waitingRoom_([this] { return workspace_.now(); },
                                                                         [this] {
                                                                             runs_.sendTickets();
                                                                             wakeups_.listenIfNeeded();
                                                                         }),
      runs_(executor, workspace_, writer, waitingRoom_, [this] { return report(); }),
      wakeups_(executor, workspace_, writer, waitingRoom_),
      keys_(executor, workspace_, options.redisTimeout, options.onOutage == OnOutage::Allow),
      onOutage_(options.onOutage), callIdPrefix_(writer + "-"),
      report_{.version = HEADGATE_VERSION,
              .host = QSysInfo::machineHostName().toStdString(),
              .relays = options.relays},
      nextBeat_(executor), beating_(executor), housekeeping_(executor) {
    if (options.keepsHouse) {
        housekeeper_.emplace(workspace_.address(), options.redisTimeout, writer);
    }
}

bool Limiter::letsCallsThrough() const {
    return allowsOutage() && runs_.redisIsAway() && runs_.backlog() < mostBookingsKept;
}

std::string Limiter::report() {
    waitingRoom_.addTo(report_);
    report_.inFlight = std::ssize(holds_);
    return pack(report_);
}

std::string Limiter::newGatewayId() {
    return fmt::format("{:012x}", QRandomGenerator::system()->generate64() >> 16U);
}

std::string Limiter::newCallId() {
    return fmt::format("{}{:x}", callIdPrefix_, ++calls_);
}

Task<> Limiter::start() {
    co_await workspace_.loadRules();
    if (const std::vector<std::string> lacking = co_await missingRights(workspace_, Role::Gateway);
        !lacking.empty()) {
        throw RedisDenied("This Redis user lacks rights that a gateway needs; give it {}.",
                          joined(lacking, " "));
    }
    co_await heartbeat();
    beating_.spawn(keepBeating());
}

Task<std::size_t> Limiter::stop(Duration grace) {
    const Stopwatch stopping;
    stopping_ = true;
    nextBeat_.notify();
    co_await beating_.join();
    co_await wakeups_.stop();
    co_await keys_.stop();
    co_await housekeeping_.join();
    if (housekeeper_) {
        co_await housekeeper_->stop(runs_.redisIsAway());
    }
    const std::size_t ownSteps = workspace_.rules() ? 1 : 0;
    if (ownSteps > 0) {
        runs_.enqueue({{Action::Leave}});
    }
    const std::size_t unsent = co_await runs_.close(grace - stopping.elapsed(), ownSteps);
    const std::size_t dropped = unsent - std::min(unsent, ownSteps);
    if (dropped > 0) {
        logEvent(Severity::Error, "bookings_dropped",
                 fmt::format("Redis was away, so up to {} calls were not booked. Those that have holds will "
                             "be booked as unconfirmed.",
                             dropped),
                 {{"calls", std::to_string(dropped)}});
    }
    co_return dropped;
}

Task<> Limiter::keepBeating() {
    while (true) {
        // Just after each second of Redis's clock, so that the samples are evenly spaced.
        co_await nextBeat_.wait(1s + 5ms - workspace_.now().time_since_epoch() % 1s);
        if (stopping_) {
            co_return;
        }
        try {
            busiestUsers_ = activity_.tick();
            report_.callsPerMinute = activity_.callsPerMinute();
            co_await renewLease();
        } catch (const RedisUnreachable&) {
            continue; // The run queue has logged why, and the next beat tries again.
        } catch (const Error&) {
            // Redis may be full, and then housekeeping can make room.
        }
        if (housekeeper_ && housekeeping_.size() == 0) {
            housekeeping_.spawn(keepHouse());
        }
    }
}

Task<> Limiter::keepHouse() {
    try {
        co_await housekeeper_->offer(report_.callsPerMinute, busiestUsers_);
    } catch (const Error& error) {
        if (!runs_.isFailing()) {
            logEvent(Severity::Warning, "housekeeping_failed", error.what());
        }
    }
}

Task<> Limiter::renewLease() {
    co_await runs_.query({Action::Heartbeat});
    co_await followRules();
}

Task<> Limiter::heartbeat() {
    co_await renewLease();
    if (housekeeper_) {
        co_await housekeeper_->offer(report_.callsPerMinute, busiestUsers_);
    }
}

Task<> Limiter::followRules() {
    if (workspace_.rulesAreStale()) {
        co_await workspace_.loadRules();
    }
    co_await keys_.tick();
    const Instant previous = std::exchange(lastBeatAt_, workspace_.now());
    if (lastBeatAt_ - previous > longSilence) {
        waitingRoom_.resendTickets();
    }
    if (std::exchange(rulesAnnounced_, workspace_.rules()) != workspace_.rules()) {
        waitingRoom_.wakeAll();
        if (onNewRules) {
            onNewRules(*rulesAnnounced_);
        }
    } else if (previous.time_since_epoch() / 1min != lastBeatAt_.time_since_epoch() / 1min ||
               lastBeatAt_ - previous > longSilence) {
        waitingRoom_.wakeQueues(); // A schedule or a period may have turned.
    } else {
        waitingRoom_.wakeQueuesThatAreDue();
    }
    wakeups_.listenIfNeeded();
}

// While Redis is away, waiting for it would only hold the caller's answer up.
Task<> Limiter::commit(RunQueue::Booking booking) {
    if (letsCallsThrough()) {
        runs_.enqueue(std::move(booking));
    } else {
        co_await runs_.commit(std::move(booking));
    }
}

Task<> Limiter::refreshBudgetUsed(const AdmitRequest& request) {
    const PolicyPtr policy = request.rules->policy;
    for (const Inspection inspection =
             co_await inspectScopes(workspace_, policy, scopesOf(*policy, request.caller));
         const SubjectReading& reading : inspection.subjects) {
        budgetShares_.note(*request.rules, reading.subject, toMillionths(reading.budgetUsed));
    }
}

Task<Verdict> Limiter::admit(const AdmitRequest& request, const WaitingRoom::Ticket* ticket) {
    Admit admit(request, ticket);
    for (int round = 0; round < mostOpeningRounds; ++round) {
        auto [verdict, hold] = co_await runs_.admit(admit);
        if (verdict.kind == Verdict::Kind::Unopened) {
            admit.openings = co_await openingsFor(workspace_, std::move(verdict.unopened));
            continue;
        }
        for (const auto& [party, share] : std::views::zip(admit.callers(), verdict.budgetsUsed)) {
            budgetShares_.note(*request.rules, party.subject, share);
        }
        if (!hold.records.empty() && !request.receipt) {
            holds_.insert_or_assign(request.id, std::move(hold));
        }
        co_return admit.verdictOf(verdict);
    }
    throw Error("The totals in Redis keep changing; send the call again.");
}

std::optional<HoldRecord> Limiter::takeHold(const std::string& id) {
    auto hold = holds_.extract(id);
    return hold ? std::optional(std::move(hold.mapped())) : std::nullopt;
}

RunQueue::Booking Limiter::settlement(const AdmitRequest& request, const Bill& bill, const CallStory& story,
                                      const RelaySigns& signs, std::vector<std::string> stored) {
    activity_.note(request.caller);
    auto step = std::make_unique<SettleStep>(request.id, step::recordOf(bill), pack(story), signs,
                                             std::move(stored), request.isUnchecked);
    if (std::optional<HoldRecord> hold = takeHold(request.id)) {
        step->admission = {std::move(*hold)};
    } else if (const auto offer = std::ranges::find(request.offers, bill.model, &Offer::model);
               request.isUnchecked && offer != request.offers.end()) {
        step->admission = Admit(request).lateAdmission(
            static_cast<std::size_t>(offer - request.offers.begin()), workspace_.now() - story.took);
    }
    return {{Action::Settle, pack(*step)}, std::move(step)};
}

Task<> Limiter::settle(const AdmitRequest& request, const Bill& bill, const CallStory& story,
                       const RelaySigns& signs, std::vector<std::string> stored) {
    return commit(settlement(request, bill, story, signs, std::move(stored)));
}

Task<> Limiter::giveBack(const AdmitRequest& request, const RelaySigns& signs) {
    holds_.erase(request.id);
    return commit(
        {{Action::Settle, pack(SettleStep{.id = request.id, .bill = {Outcome::Failed}, .signs = signs})}});
}

void Limiter::drop(const AdmitRequest& request, const Bill* bill, const CallStory& story) {
    if (bill != nullptr) {
        runs_.enqueue(settlement(request, *bill, story, {}, {}));
        return;
    }
    holds_.erase(request.id);
    runs_.enqueue({step::cancel(request)});
}

Task<> Limiter::book(const AdmitRequest& request, Outcome outcome, const std::string& model,
                     const CallStory& story) {
    activity_.note(request.caller);
    const Instant now = workspace_.now();
    return commit({step::book(request, outcome, model, story, now, workspace_.dayAt(now))});
}

Task<std::optional<Money>> Limiter::settleReceipt(const step::Settlement& settlement) {
    const bool canWait = settlement.restored && runs_.backlog() < mostBookingsKept;
    try {
        if (!canWait || !runs_.redisIsAway()) {
            const auto result = unpack<ReceiptResult>(co_await runs_.query(step::settleReceipt(settlement)));
            if (result.hold) {
                runs_.retainForRecovery(step::settleReceipt(settlement, &result));
            }
            co_return result.cost;
        }
    } catch (const RedisError&) {
        if (!canWait) {
            throw;
        }
    }
    runs_.enqueue({step::settleReceipt(settlement)});
    co_return settlement.bill.cost;
}

void Limiter::slowDown(const std::string& model, Duration interval, Duration lasts, Duration pause) {
    const std::string subject = workspace_.rules()->lineage.keyOf({Subject::Kind::Model, model});
    runs_.sendBestEffort({Action::Hint, pack(HintStep{subject, interval, lasts, pause})});
}

} // namespace headgate
