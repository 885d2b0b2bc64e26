#pragma once

#include "core/ledger/totals.h"
#include "core/store/records.h"

#include <unordered_map>

// The ledger is a set of accounts, to which the journal's calls are posted. Names are IDs here (see Lineage).
namespace headgate {

enum class Book {
    Totals,   ///< Everyone's calls, by model.
    Subjects, ///< An account for each user, plan, team and route, named by its key.
    Groups,   ///< An account for each team and tag, by all but user and key.
    Utc,      ///< By relay and model, in the days of providers' exports.
    /// What is left of the subjects' old days. Nothing is posted to it.
    TopSpenders,
};

struct Account {
    Book book = Book::Totals;
    std::string period; ///< A day's name or a month's.
    std::string name;   ///< Empty in the books that have one account for a period.

    /// Its hash in Redis, and its field there.
    std::string hash() const;
    const std::string& field() const { return book == Book::Totals || book == Book::Utc ? period : name; }

    auto operator<=>(const Account&) const = default;
};

/// A model's rows are among everyone's.
Account accountOf(const Lineage& lineage, std::string period, const Subject& subject);

inline std::string routeAccountName(std::string_view routeText) {
    return "r:" + std::string(routeText);
}

inline std::string groupAccountName(const std::string& team, const std::string& tag) {
    return team + '\n' + tag;
}

/// The first and the last day of a period.
std::pair<QDate, QDate> daysOf(const std::string& period);

BOOST_DESCRIBE_STRUCT(Totals, (),
                      (requests, refused, failed, input, output, cached, spent, estimated, unconfirmed,
                       cacheWrite, reasoning, fees))
BOOST_DESCRIBE_STRUCT(LedgerRow, (), (model, plan, team, totals, service, key, tag, relay, isTest))

/// An account as Redis has it.
struct LedgerRecord {
    /// The number of the last call that it includes. It also includes all up to the workspace's `folded`.
    std::int64_t through = 0;
    std::vector<LedgerRow> rows;
};
BOOST_DESCRIBE_STRUCT(LedgerRecord, (), (through, rows))

/// What an account tells apart, besides the model.
enum class Detail { None, Key, User, Group, Relay };

/// What one record of the journal adds to the ledger.
struct Posting {
    Posting(std::int64_t callNumber, const JournalRecord& record);

    /// Calls `visit` with the name and the detail of each of its accounts in a book.
    template <typename Visitor>
    void forEachAccount(Book book, Visitor visit) const {
        if (book == Book::Subjects) {
            visit(user, Detail::User);
            for (std::size_t index = 0; index < shared.size(); ++index) {
                visit(shared[index], index == 0 && !service.empty() ? Detail::Key : Detail::None);
            }
        } else if (book == Book::Groups) {
            visit(groupAccountName(team, tag), Detail::Group);
        } else {
            visit(std::string(), book == Book::Utc ? Detail::Relay : Detail::None);
        }
    }

    QDate dayIn(Book book) const { return book == Book::Utc ? utcDay : day; }

    std::int64_t number;
    QDate day;
    QDate utcDay;
    std::string user; ///< The subject's key.
    /// The names of its other accounts among the subjects; the service's comes first.
    std::vector<std::string> shared;
    std::string model;
    std::string plan;
    std::string team;
    std::string service;
    std::string key;
    std::string tag;
    std::string relay;
    bool isTest = false;
    Totals totals;
};

/// Adds postings to a record.
class AccountUpdate {
public:
    explicit AccountUpdate(LedgerRecord record = {}) : record_(std::move(record)) {}

    /// Does nothing if the record has the call already.
    void post(const Posting& posting, Detail detail);

    LedgerRecord& record() { return record_; }

private:
    LedgerRecord record_;
    std::unordered_multimap<std::size_t, std::size_t> byModel_; ///< Rows by a hash, once they are many.
};

} // namespace headgate
