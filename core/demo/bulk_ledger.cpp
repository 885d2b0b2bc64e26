#include "core/demo/bulk_ledger.h"

#include "core/admin/edits.h"
#include <ranges>

namespace headgate {
namespace {

using Accounts = std::map<Account, AccountUpdate>;

Accounts accountsFor(const std::vector<Posting>& postings) {
    Accounts accounts;
    std::map<QDate, std::vector<std::string>> periodsByDay;
    for (const Posting& posting : postings) {
        for (const Book book : {Book::Totals, Book::Subjects, Book::Groups, Book::Utc}) {
            const QDate day = posting.dayIn(book);
            std::vector<std::string>& periods = periodsByDay[day];
            if (periods.empty()) {
                periods = {dayName(day), monthName(day)};
            }
            posting.forEachAccount(book, [&](const std::string& name, Detail detail) {
                for (const std::string& period : std::span(periods).first(book == Book::Utc ? 1 : 2)) {
                    accounts[{book, period, name}].post(posting, detail);
                }
            });
        }
    }
    return accounts;
}

std::vector<Command> commandsFor(const Workspace& workspace, Accounts accounts, QDate today) {
    std::map<std::string, Command> byKey;
    const auto add = [&](const char* verb, const std::string& key, std::string first, std::string second) {
        Command& command = byKey.try_emplace(key, verb, workspace.key(key)).first->second;
        command.words.push_back(std::move(first));
        command.words.push_back(std::move(second));
    };
    const std::string oldestUsersDay = dayName(today.addDays(-userDaysKept));
    for (auto& [account, update] : accounts) {
        const LedgerRecord& record = update.record();
        const bool isSubjects = account.book == Book::Subjects;
        const bool isCaller = isSubjects && record.rows.front().plan;
        const bool isOldDay =
            account.period.size() == oldestUsersDay.size() && account.period < oldestUsersDay;
        if (isSubjects && isOldDay) {
            if (isCaller) {
                add("HSET", Account{Book::TopSpenders, account.period}.hash(), account.name, pack(record));
            }
            continue;
        }
        add("HSET", account.hash(), account.field(), pack(record));
        if (isCaller) {
            add("ZADD", "ranking:" + account.period,
                std::to_string(totalOf({Subject::Kind::User}, record.rows).spent.nanos()), account.name);
        }
    }
    return {std::from_range, byKey | std::views::values | std::views::as_rvalue};
}

} // namespace

Task<> writeBulkLedger(Workspace& workspace, const std::vector<Posting>& postings, QDate today) {
    co_await workspace.redis().pipeline(commandsFor(workspace, accountsFor(postings), today));
    // As after a restore, each subject's record takes its totals from the ledger.
    const AuditRecord note{.author = "the Demo", .summary = "Loaded three months of simulated usage"};
    const std::vector<std::string> noKeys;
    co_await swapIn(workspace, std::string(), noKeys, noKeys, note);
}

} // namespace headgate
