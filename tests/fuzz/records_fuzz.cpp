#include "core/ledger/journal.h"
#include "core/ledger/ledger.h"
#include "core/limiter/receipt.h"
#include "core/migration/old_ledger.h"
#include "core/migration/old_records.h"
#include "core/migration/old_subjects.h"
#include "core/queue/writer_report.h"
#include "core/watch/watch_values.h"
#include "tests/fuzz/fuzz.h"

// What is read from Redis. Files are left to files_fuzz.cpp, which is much slower.
namespace headgate::test {
namespace {

template <typename... Records>
void attemptUnpacking(const std::string& input) {
    const auto roundTrip = [&input]<typename Value>(std::type_identity<Value>) {
        const std::string packed = pack(unpack<Value>(input));
        require(pack(unpack<Value>(packed)) == packed, "a record reads as it was written");
    };
    (attempt<Error>([&] { roundTrip(std::type_identity<Records>()); }), ...);
}

} // namespace

void feed(const std::string& input) {
    attempt<Error>([&] { unpackCalls({}, input, {}, 0); });
    attempt<Error>([&] { postingsIn(input); });
    attemptUnpacking<LedgerRecord, WriterReport, UnconfirmedRecord, ReceiptRecord, ClientKey, LineageRecord,
                     Block, StoredItem, AuditRecord, HoldRecord, JournalRecord>(input);
    isWholeSubjectRecord(input);
    HoldToken::parse(input);
    for (const auto convert : {convertKey, convertHold, convertUnconfirmed, convertReceipt, convertLease}) {
        attempt<Error>([&] { convert("id", input); });
    }
    attempt<Error>([&] { oldLedgerRows(input); });
    attempt<Error>([&] {
        for (const auto& [name, record] : convertSubject("u:alice", input, {QDate(2027, 1, 1)})) {
            require(isWholeSubjectRecord(record), "a migrated subject is whole");
        }
    });
    const Reply stored{.type = Reply::Type::Text, .text = input};
    isRecentTime(stored, Instant(1'800'000'000s));
    shownName(input);
}

} // namespace headgate::test
