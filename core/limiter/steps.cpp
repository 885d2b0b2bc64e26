#include "core/limiter/steps.h"

#include "core/limiter/admit.h"
#include "core/limiter/receipt.h"

namespace headgate::step {

BillRecord recordOf(const Bill& bill) {
    const Usage& usage = bill.usage;
    return {bill.outcome, usage.input,      usage.output,    usage.cached,
            bill.cost,    usage.cacheWrite, usage.reasoning, bill.fees};
}

JournalRecord journalRecordOf(std::string_view id, const HoldRecord& hold, const BillRecord& bill,
                              std::string_view story) {
    return {.id = id,
            .admittedAt = hold.admittedAt,
            .day = hold.day,
            .user = hold.records.front(),
            .key = hold.key,
            .attribution = hold.attribution,
            .model = hold.model,
            .relay = hold.relay,
            .bill = bill,
            .held = hold.heldUsd,
            .story = story};
}

Step cancel(const AdmitRequest& request) {
    return {Action::Cancel, pack(CancelStep{request.id, request.receipt.transform([](const auto& receipt) {
                                                return receipt.name;
                                            })})};
}

Step book(const AdmitRequest& request, Outcome outcome, const std::string& model, const CallStory& story,
          Instant now, QDate day) {
    AdmitRequest holdingNothing = request;
    holdingNothing.offers = {{model}};
    const HoldRecord hold = Admit(holdingNothing).holdFor(0, now, day);
    return {Action::Book,
            pack(BookStep{outcome == Outcome::Refused ? std::vector<std::string>() : hold.records, day,
                          pack(journalRecordOf(request.id, hold, {outcome}, pack(story)))})};
}

RestoredAdmission restoreAdmission(const AdmitRequest& request) {
    const AdmitRequest::WithReceipt& receipt = *request.receipt;
    LateAdmission admission = Admit(request).lateAdmission(0, receipt.askedAt);
    return {{.callId = request.id,
             .owner = request.rules->lineage.idOf(Subject::Kind::User, receipt.owner),
             .model = admission.hold.model,
             .quote = Quote::of(request, request.offers.front()).packed(),
             .endsAt = receipt.askedAt + receipt.lifetime},
            std::move(admission)};
}

Step settleReceipt(const Settlement& settlement, const ReceiptResult* first) {
    SettleReceiptStep step{settlement.name, recordOf(settlement.bill), pack(settlement.story)};
    if (settlement.restored) {
        step.restoredReceipt = settlement.restored->receipt;
        step.admission = settlement.restored->admission;
    }
    if (first != nullptr && !step.admission) {
        step.admission = {*first->hold};
    }
    step.callId = first == nullptr ? "" : first->callId;
    return {Action::SettleReceipt, pack(step)};
}

} // namespace headgate::step
