#pragma once

#include "core/ledger/journal.h"
#include "core/limiter/admit_request.h"
#include "core/store/run_protocol.h"

// The steps of a run, other than admissions.
namespace headgate::step {

BillRecord recordOf(const Bill& bill);

/// The journal's record of a call that ends. It points into its arguments.
JournalRecord journalRecordOf(std::string_view id, const HoldRecord& hold, const BillRecord& bill,
                              std::string_view story);

Step cancel(const AdmitRequest& request);

/// For a call that ended without a hold. `model` is empty if it named no known one.
Step book(const AdmitRequest& request, Outcome outcome, const std::string& model, const CallStory& story,
          Instant now, QDate day);

/// The admission of a hold as its token tells it, in case Redis has lost that.
struct RestoredAdmission {
    ReceiptRecord receipt;
    LateAdmission admission;
};
RestoredAdmission restoreAdmission(const AdmitRequest& request);

struct Settlement {
    std::string name;
    Bill bill;
    CallStory story;
    std::optional<RestoredAdmission> restored; ///< Only if Redis could not show the receipt.
};

/// `first` is what Redis answered, if this is to make up for its losing that settlement.
Step settleReceipt(const Settlement& settlement, const ReceiptResult* first = nullptr);

} // namespace headgate::step
