#include "core/gateway/admission.h"

#include "core/gateway/routing.h"

#include <QScopeGuard>

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t longestTag = 40;

} // namespace

Task<std::optional<Hold>> Admission::routeAndAdmit() {
    std::unique_ptr<ApiError> refusal;
    try {
        co_await route(call_);
        const CallPlan& plan = call_.plan;
        ticket_.emplace(limiter_.waitingRoom(), Executor::current(),
                        call_.request.rules->lineage.keyOf(call_.request.caller.subject()), plan.priority,
                        std::string(exchange_.request().headers["x-headgate-test"].substr(0, longestTag)));
        // An application's own client waits for the answer to an admission for only so long.
        const Patience patience{plan.patience, call_.request.receipt ? plan.patience : plan.patienceForHolds};
        Hold hold = co_await waitForHold(patience, {});
        if (exchange_.callerLeft()) {
            co_return std::nullopt; // The hold is dropped, at no charge.
        }
        call_.noteWaitSoFar();
        co_return hold;
    } catch (const ApiError& error) {
        refusal = std::make_unique<ApiError>(error);
    }
    co_await call_.refuse(*refusal);
    co_return std::nullopt;
}

Task<Hold> Admission::waitForHold(Patience patience, Arrange arrange) {
    const Stopwatch waiting;
    const Duration waitedBefore = call_.story.waited;
    exchange_.onInterrupt = [this] { ticket_->interrupt(); };
    const auto leave = qScopeGuard([this] {
        exchange_.onInterrupt = nullptr;
        ticket_->leave();
    });
    Duration waitedForHolds{}; // That time does not count against the usual wait.
    for (Duration longest = patience.usual;;) {
        if (!ticket_->isBehindOthers() || waiting.elapsed() >= longest) {
            if (std::optional<Hold> hold = co_await tryAdmit(arrange)) {
                ticket_->leaveAdmitted();
                co_return std::move(*hold);
            }
            const Verdict& verdict = call_.verdict;
            call_.story.limit = verdict.obstacle.text();
            longest = verdict.waitsOnlyForHolds() ? patience.forHolds
                                                  : std::min(patience.usual + waitedForHolds,
                                                             std::max(patience.usual, patience.forHolds));
            if (verdict.kind == Verdict::Kind::TooLarge ||
                verdict.obstacle.wait >= longest - waiting.elapsed() || !ticket_->hasRoom()) {
                throw refusalFor(verdict, call_.plan, call_.offer, call_.demand, limiter_.workspace().now());
            }
            ticket_->join(verdict, call_.request.offers);
        }
        if (!exchange_.callerLeft() && !exchange_.serverIsStopping()) {
            co_await ticket_->wait(longest - waiting.elapsed());
        }
        const Duration earlier = std::exchange(call_.story.waited, waitedBefore + waiting.elapsed());
        waitedForHolds += call_.verdict.waitsOnlyForHolds() ? call_.story.waited - earlier : 0s;
        throwIfOver();
        if (call_.request.rules != limiter_.workspace().rules()) {
            co_await route(call_);
        }
        renewOffers(call_);
    }
}

void Admission::throwIfOver() const {
    if (exchange_.callerLeft()) {
        throw ApiError(499, "caller_left", "The caller left while the call was waiting.");
    }
    if (exchange_.serverIsStopping()) {
        throw ApiError(503, "gateway_stopping",
                       "The gateway is stopping, and has not sent the call; send it again.");
    }
}

// A hold of the admit API is a record in Redis, so it cannot be given during an outage.
bool Admission::goesUnchecked() const {
    return !call_.request.receipt && limiter_.letsCallsThrough();
}

BudgetBoard::Reservation Admission::prepare(const Arrange& arrange) {
    AdmitRequest& request = call_.request;
    request.offers = arrange ? arrange(call_.plan.offers) : call_.plan.offers;
    if (request.offers.empty()) {
        throw ApiError(502, "relay_failed", "No model is left to try.");
    }
    call_.choose(request.offers.front());
    BudgetBoard::Reservation reservation;
    if (call_.demand.isFree) {
        request.offers.clear();
    } else if (call_.offer.wantsBudgets) {
        reservation = call_.context.budgets.reserve(call_.candidate(), call_.held);
    }
    if (request.receipt) {
        request.receipt->askedAt = limiter_.workspace().now();
    }
    return reservation;
}

// Sends the admission to Redis. A refused one is sent again if the rules were old, or if the reported budgets
// or a count of the input make the hold smaller.
Task<std::optional<Hold>> Admission::tryAdmit(const Arrange& arrange) {
    AdmitRequest& request = call_.request;
    Verdict& verdict = call_.verdict;
    while (true) {
        BudgetBoard::Reservation reservation = prepare(arrange);
        request.isUnchecked = goesUnchecked();
        try {
            verdict = {.kind = Verdict::Kind::Admitted};
            if (!request.isUnchecked) {
                const Stopwatch admitting;
                verdict = co_await limiter_.admit(request, &*ticket_);
                call_.redisRoundTrip = admitting.elapsed();
            }
        } catch (const RedisError&) {
            if (request.isUnchecked = goesUnchecked(); !request.isUnchecked) {
                throw;
            }
        }
        call_.context.budgets.note(verdict.budgets, request.rules->stamp, limiter_.workspace().now());

        if (verdict.kind == Verdict::Kind::Reroute) {
            reservation = {};
            co_await route(call_);
            continue;
        }
        request.budgetGuess.reset(); // A call keeps its route while it waits.
        if (verdict.kind == Verdict::Kind::Admitted || verdict.kind == Verdict::Kind::Repeated) {
            co_return open(std::move(reservation));
        }
        reservation = {};
        if (verdict.kind == Verdict::Kind::KeyExpired) {
            throw ApiError::expiredKey();
        }
        if (verdict.kind == Verdict::Kind::StaleRules) {
            co_await limiter_.workspace().loadRules();
            co_await route(call_);
            continue;
        }
        call_.choose(request.offers.at(verdict.offer));
        if (verdict.budgets.empty()) {
            co_return std::nullopt;
        }
        co_await countInput(call_, call_.offer.model);
        if (!offersHaveShrunk()) {
            co_return std::nullopt;
        }
    }
}

bool Admission::offersHaveShrunk() {
    renewOffers(call_);
    const std::vector<Offer>& sent = call_.request.offers;
    return std::ranges::any_of(call_.plan.offers, [&](const Offer& offer) {
        const auto before = std::ranges::find(sent, offer.model, &Offer::model);
        return before != sent.end() && offer.mostCost() < before->mostCost();
    });
}

Hold Admission::open(BudgetBoard::Reservation reservation) {
    const Verdict& verdict = call_.verdict;
    if (verdict.offer > 0) {
        call_.choose(call_.request.offers.at(verdict.offer));
        reservation = call_.context.budgets.reserve(call_.candidate(), call_.held);
    }
    reservation.confirm();
    call_.story.limitsChecked = verdict.limitsChecked;

    // The gateway's own cap may have been sized from a fuller budget than Redis has now reported.
    if (!call_.demand.cap && !call_.request.receipt && !verdict.budgets.empty()) {
        Candidate candidate = call_.candidate();
        candidate.take(verdict.budgets);
        const std::optional<Offer> fitting = offerFor(candidate, call_.demand, call_.plan.holdRules);
        if (fitting && fitting->cap < call_.offer.cap) {
            call_.lowerCap(fitting->cap, fitting->capReason);
        }
    }
    return {call_, std::move(reservation)};
}

Task<std::optional<Hold>> Admission::readmit(const Retries& retries) {
    const auto arranged = [this, &retries](bool withFailed) -> Arrange {
        return [this, &retries, withFailed](const std::vector<Offer>& offers) {
            return retries.arrange(offers, call_.policy(), withFailed);
        };
    };
    const auto timeLeft = [&] {
        return std::min(retries.timeLeft().value_or(0s),
                        call_.story.maxWait.value_or(Retries::longest) - call_.story.waited);
    };
    const auto isOver = [this] { return exchange_.callerLeft() || exchange_.serverIsStopping(); };
    call_.request.firstTried = call_.request.firstTried.value_or(call_.offer.model);

    // First a model that has not been tried, if one is free now; then any, after a rest.
    for (const bool withFailed : {false, true}) {
        if (withFailed) {
            const Duration backoff = retries.backoff();
            if (backoff >= timeLeft() || arranged(true)(call_.plan.offers).empty() || isOver()) {
                break;
            }
            const Stopwatch resting;
            exchange_.onInterrupt = [this] { ticket_->interrupt(); };
            co_await ticket_->rest(backoff);
            exchange_.onInterrupt = nullptr;
            call_.story.waited += resting.elapsed();
            if (isOver()) {
                break;
            }
        }
        const Patience patience{withFailed ? timeLeft() : 0s, withFailed ? timeLeft() : 0s};
        try {
            renewOffers(call_);
            Hold hold = co_await waitForHold(patience, arranged(withFailed));
            call_.story.setbacks.push_back(fmt::format("{}: {}", retries.lastModel(), call_.story.status));
            co_return hold;
        } catch (const Error&) {
            // The caller gets the relay's own error, which is the cause.
        }
    }
    co_return std::nullopt;
}

} // namespace headgate
