#include "core/admin/backup_file.h"
#include "core/client/prompt_file.h"
#include "core/client/results_file.h"
#include "core/ledger/journal.h"
#include "core/ledger/ledger.h"
#include "core/limiter/receipt.h"
#include "core/migration/old_ledger.h"
#include "core/migration/old_records.h"
#include "core/migration/old_subjects.h"
#include "core/policy/policy_file.h"
#include "core/policy/price_import.h"
#include "core/queue/writer_report.h"
#include "core/watch/watch_values.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/scratch_folder.h"

#include <QBuffer>

// What is read from Redis and from data files.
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
                     Block, StoredItem, AuditRecord>(input);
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

    QByteArray bytes = QByteArray::fromStdString(input);
    attempt([&] {
        QBuffer file(&bytes);
        file.open(QIODevice::ReadOnly);
        for (BackupReader reader(file); reader.next();) {
        }
    });
    attempt([&] {
        static const Policy starter = readPolicy(starterPolicyText()).policy;
        Policy policy = starter;
        PriceList(input).updateAll(policy);
        require(policy == starter || findPolicyFault(policy).empty(), "imported prices are valid");
    });
    static const ScratchFolder folder;
    for (const char* name : {"prompts.csv", "prompts.txt", "prompts.jsonl"}) {
        attempt([&] { readPromptFile(folder.write(name, bytes), {}); });
    }
    attempt([&] { readResults(folder.path("prompts.jsonl"), {}); });
}

} // namespace headgate::test
