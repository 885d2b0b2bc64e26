#include "core/ledger/ledger.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

namespace headgate {
namespace {

using Stretches = std::span<const std::span<const Posting>>;

constexpr std::size_t accountsPerRead = 1000;

template <typename Visitor>
void forEachPosting(Stretches stretches, Book book, const std::string& period, Visitor visit) {
    const auto [first, last] = daysOf(period);
    for (const Posting& posting : stretches | std::views::join) {
        if (const QDate day = posting.dayIn(book); day >= first && day <= last) {
            posting.forEachAccount(
                book, [&](const std::string& name, Detail detail) { visit(posting, name, detail); });
        }
    }
}

void postAll(Stretches stretches, std::span<const Account> accounts, std::span<AccountUpdate> updates) {
    if (stretches.empty()) {
        return;
    }
    std::map<std::pair<Book, std::string>, std::unordered_multimap<std::string_view, AccountUpdate*>> wanted;
    for (const auto& [account, update] : std::views::zip(accounts, updates)) {
        wanted[{account.book, account.period}].emplace(account.name, &update);
    }
    for (const auto& [page, byName] : wanted) {
        forEachPosting(stretches, page.first, page.second,
                       [&](const Posting& posting, const std::string& name, Detail detail) {
                           for (auto [entry, end] = byName.equal_range(name); entry != end; ++entry) {
                               entry->second->post(posting, detail);
                           }
                       });
    }
}

} // namespace

Task<std::vector<AccountUpdate>> fetchAccounts(Workspace& workspace, std::span<const Account> accounts) {
    std::vector<Command> commands;
    for (const Account* previous = nullptr; const Account& account : accounts) {
        if (previous == nullptr || previous->book != account.book || previous->period != account.period ||
            commands.back().words.size() > accountsPerRead) {
            commands.emplace_back("HMGET", workspace.key(account.hash()));
        }
        commands.back().words.push_back(account.field());
        previous = &account;
    }
    std::vector<AccountUpdate> updates;
    if (commands.empty()) {
        co_return updates;
    }
    updates.reserve(accounts.size());
    for (const Reply& records : co_await workspace.redis().pipeline(std::move(commands))) {
        throwIfError(records, workspace.address().redis.where());
        for (const Reply& record : records.items) {
            updates.emplace_back(record.isNil() ? LedgerRecord() : unpack<LedgerRecord>(record.text));
        }
    }
    co_return updates;
}

Task<LedgerView> LedgerView::open(Workspace& workspace) {
    if (!workspace.rules()) {
        co_await workspace.loadRules();
    }
    co_return LedgerView(workspace, co_await JournalTail::read(workspace));
}

std::vector<std::span<const Posting>> LedgerView::unfolded() const {
    std::vector<std::span<const Posting>> stretches;
    for (const Postings& postings : tail_.stretches) {
        stretches.emplace_back(std::ranges::upper_bound(*postings, tail_.folded, {}, &Posting::number),
                               postings->end());
    }
    return stretches;
}

LedgerRows LedgerView::withNames(LedgerRows rows) const {
    using Kind = Subject::Kind;
    if (lineage().aliases().empty()) {
        return rows;
    }
    for (LedgerRow& row : rows) {
        row.model = lineage().nameOf(Kind::Model, row.model);
        row.service = lineage().nameOf(Kind::User, row.service);
        row.plan =
            row.plan.transform([this](const std::string& id) { return lineage().nameOf(Kind::Plan, id); });
        row.team =
            row.team.transform([this](const std::string& id) { return lineage().nameOf(Kind::Team, id); });
    }
    return rows;
}

Task<std::vector<LedgerRows>> LedgerView::read(std::vector<Account> accounts) const {
    std::vector<AccountUpdate> updates = co_await fetchAccounts(*workspace_, accounts);
    postAll(unfolded(), accounts, updates);
    std::vector<LedgerRows> rows;
    rows.reserve(updates.size());
    for (AccountUpdate& update : updates) {
        rows.push_back(withNames(std::move(update.record().rows)));
    }
    co_return rows;
}

Task<> LedgerView::scanPage(Book book, std::string period, std::string& cursor, Visitor visit) const {
    const Reply page =
        co_await workspace_->redis().call(Command("HSCAN", workspace_->key(Account{book, period}.hash()),
                                                  cursor, "COUNT", std::to_string(accountsPerRead)));
    std::vector<Account> accounts;
    std::vector<AccountUpdate> updates;
    for (const auto& pair : page.items.at(1).items | std::views::chunk(2)) {
        accounts.emplace_back(book, period, pair[0].text);
        updates.emplace_back(unpack<LedgerRecord>(pair[1].text));
    }
    if (page.items.at(0).text == "0") {
        std::unordered_set<std::string> others;
        forEachPosting(unfolded(), book, period,
                       [&](const Posting&, const std::string& name, Detail) { others.insert(name); });
        for (const Account& account : accounts) {
            others.erase(account.name);
        }
        const std::size_t scanned = accounts.size();
        for (const std::string& name : others) {
            accounts.emplace_back(book, period, name);
        }
        updates.append_range(co_await fetchAccounts(*workspace_, std::span(accounts).subspan(scanned)) |
                             std::views::as_rvalue);
    }
    cursor = page.items.at(0).text;
    postAll(unfolded(), accounts, updates);
    for (const auto& [account, update] : std::views::zip(accounts, updates)) {
        visit(account.name, withNames(std::move(update.record().rows)));
    }
}

Task<> LedgerView::scan(Book book, std::string period, Visitor visit) const {
    std::unordered_set<std::string> seen;
    const Visitor visitOnce = [&](const std::string& name, LedgerRows rows) {
        if (seen.insert(name).second) {
            visit(name, std::move(rows));
        }
    };
    std::string cursor = "0";
    do {
        co_await scanPage(book, period, cursor, visitOnce);
    } while (cursor != "0");
}

// While the ranking is short, as in a period's first second, the tail fills it up.
Task<std::vector<std::string>> LedgerView::topSpenders(std::string period, std::size_t count) const {
    const Reply top = co_await workspace_->redis().call(
        Command("ZREVRANGE", workspace_->key("ranking:" + period), "0", std::to_string(count - 1)));
    auto keys = top.items | std::views::transform(&Reply::text) | std::ranges::to<std::vector>();
    if (keys.size() == count) {
        co_return keys;
    }
    std::map<std::string_view, Money> spent;
    forEachPosting(unfolded(), Book::Totals, period, [&](const Posting& posting, const std::string&, Detail) {
        spent[posting.user] += posting.totals.spent;
    });
    std::vector<std::pair<std::string_view, Money>> newcomers(std::from_range, spent);
    std::ranges::stable_sort(newcomers, std::greater(), [](const auto& entry) { return entry.second; });
    for (const std::string_view key : newcomers | std::views::keys) {
        if (keys.size() < count && !std::ranges::contains(keys, key)) {
            keys.emplace_back(key);
        }
    }
    co_return keys;
}

Task<> LedgerView::postThrough(std::int64_t last, std::span<const Account> accounts,
                               std::span<AccountUpdate> updates) const {
    postAll(unfolded(), accounts, updates);
    for (std::int64_t reached = tail_.calls; reached < last;) {
        const std::vector<Posting> later = co_await postingsAfter(*workspace_, reached);
        reached = later.empty() ? last : later.back().number;
        const std::span stretch(later.begin(), std::ranges::upper_bound(later, last, {}, &Posting::number));
        postAll({&stretch, 1}, accounts, updates);
    }
}

void LedgerView::post(std::span<const Posting> postings, std::span<const Account> accounts,
                      std::span<LedgerRows> rows) const {
    if (postings.empty()) {
        return;
    }
    std::vector<AccountUpdate> updates(accounts.size());
    postAll({&postings, 1}, accounts, updates);
    for (const auto& [known, update] : std::views::zip(rows, updates)) {
        known.append_range(withNames(std::move(update.record().rows)));
    }
}

Task<LedgerRows> readLedger(Workspace& workspace, std::string period, Subject subject) {
    const LedgerView ledger = co_await LedgerView::open(workspace);
    std::vector<LedgerRows> rows =
        co_await ledger.read({accountOf(ledger.lineage(), std::move(period), subject)});
    co_return std::move(rows.front());
}

} // namespace headgate
