#include "core/gateway/hold.h"

#include "core/gateway/stored_input.h"
#include "core/net/log.h"

namespace headgate {

void logOverHold(const std::string& callId, const Bill& bill, Money held) {
    logEvent(Severity::Warning, "over_hold",
             fmt::format("Call {} to {} cost {}, above its hold of {}.", callId, bill.model, bill.cost.text(),
                         held.text()),
             {{"call", callId},
              {"model", bill.model},
              {"usd", bill.cost.decimal()},
              {"held_usd", held.decimal()}});
}

void noteBill(CallStory& story, const ReplyReport& report, const Bill& bill) {
    story.reachedChosenCap = story.chosenCap && report.reachedCap;
    story.variants = report.variants;
    story.fees = bill.fees;
    story.statedCost = report.statedCost;
}

Hold::~Hold() {
    if (call_ == nullptr) {
        return;
    }
    if (!mayBeBilled_) {
        call_->context.limiter.drop(call_->request);
        return;
    }
    Bill bill = billFor({AttemptResult::Stage::Sent}, call_->billBasis());
    bill.model = call_->offer.model;
    call_->story.total = call_->age();
    call_->context.limiter.drop(call_->request, &bill, call_->story);
}

Call* Hold::release() {
    reservation_ = {};
    return std::exchange(call_, nullptr);
}

Task<> Hold::settle(const AttemptResult& result, Bill bill, const RelaySigns& signs) {
    if (call_ == nullptr) {
        co_return;
    }
    Call& call = *call_;
    const ReplyReport& report = result.report;
    const Candidate& candidate = call.candidate();
    bill.model = call.offer.model;
    noteBill(call.story, report, bill);
    call.noteWaitForBooking();
    call.story.total = call.age();

    std::vector<std::string> stored;
    if (bill.outcome != Outcome::Failed && report.usage == bill.usage && bill.usage.input > 0) {
        call.context.estimator.learn(candidate.target, call.demand, call.known, candidate.input, report,
                                     result.took);
        if (call.apiRequest->isStored) {
            stored = storedInputOf(candidate.target, call.demand, call.known, report);
        }
    }
    if (bill.cost > call.held && call.offer.capBinds) {
        logOverHold(call.request.id, bill, call.held);
    }
    call.context.metrics.count(bill.model, bill, call.held, call.story);
    release();
    co_await call.context.limiter.settle(call.request, bill, call.story, signs, std::move(stored));
}

Task<> Hold::giveBack(const RelaySigns& signs) {
    if (Call* call = release()) {
        co_await call->context.limiter.giveBack(call->request, signs);
    }
}

} // namespace headgate
