#include "core/admin/backup_file.h"
#include "core/client/prompt_file.h"
#include "core/client/results_file.h"
#include "core/policy/policy_file.h"
#include "core/policy/price_import.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/scratch_folder.h"

#include <QBuffer>

// Data files: backups, price lists, prompts and results.
namespace headgate::test {

void feed(const std::string& input) {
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
