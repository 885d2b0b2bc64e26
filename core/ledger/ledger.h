#pragma once

#include "core/ledger/postings.h"

namespace headgate {

using LedgerRows = std::vector<LedgerRow>;

/// Accounts as Redis has them; an empty record for one that it has not.
Task<std::vector<AccountUpdate>> fetchAccounts(Workspace& workspace, std::span<const Account> accounts);

/// The ledger together with the calls that have yet to be folded into it. What it reads has every call that
/// had ended when it was opened, and none twice. Unless it says otherwise, its rows have names and not IDs.
class LedgerView {
public:
    static Task<LedgerView> open(Workspace& workspace);

    const Lineage& lineage() const { return rules_->lineage; }

    /// The rows of each account.
    Task<std::vector<LedgerRows>> read(std::vector<Account> accounts) const;

    /// Visits each account that a book has for a period.
    using Visitor = std::function<void(const std::string& name, LedgerRows rows)>;
    Task<> scan(Book book, std::string period, Visitor visit) const;

    /// The same for one page of them. `cursor` is "0" before the first page and after the last. The last page
    /// has those that Redis lacks so far, and so may repeat some.
    Task<> scanPage(Book book, std::string period, std::string& cursor, Visitor visit) const;

    /// The keys of the users who spent most in a period, as of the last fold.
    Task<std::vector<std::string>> topSpenders(std::string period, std::size_t count) const;

    /// Adds the calls up to the number `last` to accounts that were fetched before Redis had any later one.
    /// Their rows keep their IDs.
    Task<> postThrough(std::int64_t last, std::span<const Account> accounts,
                       std::span<AccountUpdate> updates) const;

    /// Adds postings that are in no journal yet to rows that were read.
    void post(std::span<const Posting> postings, std::span<const Account> accounts,
              std::span<LedgerRows> rows) const;

private:
    LedgerView(Workspace& workspace, JournalTail::Reading tail)
        : workspace_(&workspace), rules_(workspace.rules()), tail_(std::move(tail)) {}

    std::vector<std::span<const Posting>> unfolded() const;
    LedgerRows withNames(LedgerRows rows) const;

    Workspace* workspace_;
    RulesPtr rules_;
    JournalTail::Reading tail_;
};

/// A subject's rows for a day or a month.
Task<LedgerRows> readLedger(Workspace& workspace, std::string period, Subject subject);

} // namespace headgate
