#include "core/ledger/fold.h"

#include "core/ledger/ledger.h"
#include "core/store/linker.h"
#include "core/store/protocol.h"

#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

constexpr std::size_t mostCallsPerFold = 50'000;
constexpr std::size_t accountsPerPart = 500;
constexpr std::size_t mostTagsPerDay = 1000;
constexpr const char* otherTags = "other";

using Entries = std::vector<std::pair<const Posting*, Detail>>;
/// The accounts of one book and period, by name.
using Page = std::unordered_map<std::string, Entries>;

std::vector<std::string> pastLedgers(QDate today) {
    std::vector<std::string> names;
    for (int back = 1; back <= userDaysKept; ++back) {
        names.push_back(Account{Book::Subjects, dayName(today.addDays(-back))}.hash());
    }
    for (int back = 1; back <= totalDaysKept / 30; ++back) {
        names.push_back(Account{Book::Subjects, monthName(today.addMonths(-back))}.hash());
    }
    return names;
}

/// One pass over some of the journal.
class Fold {
public:
    Fold(Workspace& workspace, FoldPart first, std::vector<Posting> postings)
        : workspace_(workspace), part_(std::move(first)), postings_(std::move(postings)) {}

    Task<bool> run() {
        co_await capTags();
        for (const auto& [place, page] : pages()) {
            const auto& [book, period] = place;
            scheduleRetirement({book, period});
            for (const auto& some : page | std::views::chunk(accountsPerPart)) {
                std::vector<Account> accounts;
                for (const std::string& name : some | std::views::keys) {
                    accounts.emplace_back(book, period, name);
                }
                co_await update(accounts, page);
                if (accountsInPart_ >= accountsPerPart && !co_await sendPart()) {
                    co_return false;
                }
            }
        }
        part_.through = part_.skippedTo;
        if (!postings_.empty()) {
            part_.through = std::max(part_.skippedTo, postings_.back().number);
            part_.bookedOn = dayName(std::ranges::max(postings_ | std::views::transform(&Posting::day)));
        }
        co_return co_await sendPart();
    }

private:
    void write(FoldWrite target, std::string words) {
        part_.writes.push_back(std::move(target));
        words_.push_back(std::move(words));
    }

    Task<> capTags() {
        std::map<QDate, std::vector<Posting*>> tagged;
        for (Posting& posting : postings_) {
            if (!posting.tag.empty()) {
                tagged[posting.day].push_back(&posting);
            }
        }
        for (const auto& [day, postings] : tagged) {
            const Reply stored =
                co_await workspace_.redis().call(Command("HGET", workspace_.key("tags"), dayName(day)));
            std::set<std::string> tags;
            if (!stored.isNil()) {
                tags.insert_range(unpack<std::vector<std::string>>(stored.text));
            }
            const std::size_t known = tags.size();
            for (Posting* posting : postings) {
                if (tags.size() < mostTagsPerDay) {
                    tags.insert(posting->tag);
                } else if (!tags.contains(posting->tag)) {
                    posting->tag = otherTags;
                }
            }
            if (tags.size() > known) {
                write({"tags"}, pack(dayName(day), pack(std::vector(std::from_range, tags))));
            }
        }
    }

    std::map<std::pair<Book, std::string>, Page> pages() const {
        std::map<std::pair<Book, QDate>, Page> days;
        for (const Book book : {Book::Totals, Book::Subjects, Book::Groups, Book::Utc}) {
            for (const Posting& posting : postings_) {
                Page& page = days[{book, posting.dayIn(book)}];
                posting.forEachAccount(book, [&](const std::string& name, Detail detail) {
                    page[name].emplace_back(&posting, detail);
                });
            }
        }
        std::map<std::pair<Book, std::string>, Page> all;
        for (auto& [place, page] : days) {
            const auto& [book, day] = place;
            if (book != Book::Utc) {
                Page& month = all[{book, monthName(day)}];
                for (const auto& [name, entries] : page) {
                    month[name].append_range(entries);
                }
            }
            all[{book, dayName(day)}] = std::move(page);
        }
        return all;
    }

    // A period's groups go with its totals.
    void scheduleRetirement(const Account& account) {
        if (account.book == Book::Groups) {
            return;
        }
        const auto [first, last] = daysOf(account.period);
        const bool isUsersDay = account.book == Book::Subjects && first == last;
        const Instant due = workspace_.rules()->calendar.startOf(last.addDays(1)) +
                            (isUsersDay ? userDaysKept : totalDaysKept) * 24h;
        const std::string entry =
            account.book == Book::Subjects ? account.hash() : account.hash() + ':' + account.period;
        write({"retire", true}, pack(std::to_string(countOf(due)), entry));
    }

    Task<> update(const std::vector<Account>& accounts, const Page& page) {
        std::vector<AccountUpdate> updates = co_await fetchAccounts(workspace_, accounts);
        Packer words;
        std::vector<std::pair<Money, std::string_view>> spenders;
        bool hasFallen = false;
        for (const auto& [account, update] : std::views::zip(accounts, updates)) {
            bool hasOwnCalls = false;
            for (const auto& [posting, detail] : page.at(account.name)) {
                update.post(*posting, detail);
                hasOwnCalls = hasOwnCalls || detail == Detail::User;
                hasFallen = hasFallen || posting->totals.spent < Money();
            }
            LedgerRecord& record = update.record();
            record.through = std::max(record.through, postings_.back().number);
            words << account.field() << pack(record);
            if (hasOwnCalls) {
                spenders.emplace_back(totalOf({Subject::Kind::User}, record.rows).spent, account.name);
            }
        }
        write({accounts.front().hash()}, words.take());
        accountsInPart_ += accounts.size();
        if (!spenders.empty()) {
            co_await rank("ranking:" + accounts.front().period, std::move(spenders), hasFallen);
        }
    }

    // A user far below the top is not moved, which would cost time, and a quarter of that user's memory.
    Task<> rank(std::string ranking, std::vector<std::pair<Money, std::string_view>> spenders,
                bool hasFallen) {
        const std::string place = std::to_string(ranksKept - 1);
        const Reply last = co_await workspace_.redis().call(
            Command("ZREVRANGE", workspace_.key(ranking), place, place, "WITHSCORES"));
        const double floor = last.items.empty() || hasFallen ? -1 : std::stod(last.items.at(1).text);
        Packer words;
        for (const auto& [spent, user] : spenders) {
            if (static_cast<double>(spent.nanos()) > floor) {
                words << std::to_string(spent.nanos()) << user;
            }
        }
        if (std::string packed = words.take(); !packed.empty()) {
            write({std::move(ranking), true}, std::move(packed));
        }
    }

    Task<bool> sendPart() {
        static const Script script = linkScript("fold");
        std::set<std::string> keys{"totals", "retire"};
        keys.insert_range(part_.ledgersToCheck);
        keys.insert_range(part_.writes | std::views::transform(&FoldWrite::key));
        ScriptOrder order{.fields = pack(part_),
                          .keys = std::vector(std::from_range, keys),
                          .attachments = std::exchange(words_, {})};
        const ScriptReply reply = co_await workspace_.run(script, std::move(order));
        part_ = {.term = part_.term, .after = part_.after, .skippedTo = part_.skippedTo};
        accountsInPart_ = 0;
        co_return reply.status == ScriptReply::Status::Done;
    }

    Workspace& workspace_;
    FoldPart part_;
    std::vector<std::string> words_; ///< For each of its writes.
    std::vector<Posting> postings_;
    std::size_t accountsInPart_ = 0;
};

} // namespace

Task<bool> foldJournal(Workspace& workspace, std::int64_t term, bool checksPast) {
    const Reply meta =
        co_await workspace.redis().call(Command("HMGET", workspace.key("meta"), "folded", "calls"));
    std::int64_t folded = meta.items.at(0).number();
    const std::int64_t calls = meta.items.at(1).number();
    do {
        FoldPart first{.term = term, .after = folded, .isFirst = true};
        if (std::exchange(checksPast, false)) {
            first.ledgersToCheck = pastLedgers(workspace.minute().day);
        }
        std::vector<Posting> postings;
        while (folded < calls && postings.size() < mostCallsPerFold) {
            std::vector<Posting> more = co_await postingsAfter(workspace, folded);
            const std::int64_t skippedTo = more.empty() ? calls : more.front().number - 1;
            first.skippedTo = skippedTo > folded ? skippedTo : first.skippedTo;
            folded = more.empty() ? calls : more.back().number;
            if (postings.empty()) {
                postings = std::move(more);
            } else {
                postings.append_range(more | std::views::as_rvalue);
            }
        }
        if (Fold fold(workspace, std::move(first), std::move(postings)); !co_await fold.run()) {
            co_return false;
        }
    } while (folded < calls);
    co_return true;
}

} // namespace headgate
