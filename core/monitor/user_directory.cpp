#include "core/monitor/user_directory.h"

#include <boost/algorithm/string/predicate.hpp>

#include "core/limiter/inspection.h"
#include <algorithm>
#include <ranges>

namespace headgate {
namespace {

using Order = UserQuery::Order;

constexpr int pagesPerTurn = 8;
constexpr Duration directoryReadInterval = 1s;
constexpr Duration arrangeInterval = 5s;
constexpr std::int64_t usersPerArrangeInterval = 100'000;
constexpr Duration scanIsFreshFor = 30s;
constexpr std::size_t topUsersKeptFresh = 50;
constexpr std::size_t fewEnoughToRescan = 1000;

std::string periodOf(UserQuery::Period period, QDate today) {
    if (period == UserQuery::Period::Today) {
        return dayName(today);
    }
    return monthName(period == UserQuery::Period::ThisMonth ? today : today.addMonths(-1));
}

std::weak_ordering compare(const UserRow& one, const UserRow& other, Order order) {
    switch (order) {
    case Order::Plan:
        return one.plan <=> other.plan;
    case Order::Team:
        return one.team <=> other.team;
    case Order::Requests:
        return one.totals.requests + one.forOthers.requests <=>
               other.totals.requests + other.forOthers.requests;
    case Order::Refused:
        return one.totals.refused + one.forOthers.refused <=> other.totals.refused + other.forOthers.refused;
    case Order::Tokens:
        return one.totals.tokens() + one.forOthers.tokens() <=>
               other.totals.tokens() + other.forOthers.tokens();
    case Order::Spend:
        return one.totals.spent + one.forOthers.spent <=> other.totals.spent + other.forOthers.spent;
    case Order::Name:
        break;
    }
    return one.name <=> other.name;
}

} // namespace

void UserDirectory::startOver(const Policy& policy, const std::string& period) {
    period_ = period;
    users_.clear();
    moved_.clear();
    for (const auto& entry : policy.users) {
        const Caller listed = callerFor(policy, entry.first);
        users_[listed.user] = std::make_shared<const UserRow>(listed.user, listed.plan, listed.team);
    }
    scannedAt_ = readAt_ = {};
    cursor_.reset();
}

void UserDirectory::note(const Subject& subject, LedgerRows rows) {
    if (subject.kind != Subject::Kind::User || rows.empty()) {
        return;
    }
    UserRow user{subject.qualifiedName()};
    bool hasMoved = false;
    for (const LedgerRow& row : rows) {
        (row.plan ? user.totals : user.forOthers).add(row.totals);
        if (row.plan) {
            hasMoved = hasMoved || (!user.plan.empty() && user.plan != *row.plan);
            user.plan = *row.plan;
            user.team = row.team.value_or("");
        }
    }
    user.byModel = std::move(rows);
    if (hasMoved) {
        moved_.push_back(subject);
    }
    if (const User* listed = entryOf(*policy_, subject)) {
        user.plan = listed->plan.empty() ? user.plan : listed->plan;
        user.team = listed->team.empty() ? user.team : listed->team;
    }
    users_[subject.qualifiedName()] = std::make_shared<const UserRow>(std::move(user));
}

// The ledger does not tell which of a user's plans was the last, but the user's record does.
Task<> UserDirectory::readPlansOfMoved(Workspace& workspace) {
    const std::vector<Subject> moved = std::exchange(moved_, {});
    for (const Subject& subject : moved) {
        const Caller caller = co_await standInFor(workspace, *policy_, subject);
        UserRow user = *users_.at(subject.qualifiedName());
        if (std::ranges::contains(user.byModel, caller.plan, &LedgerRow::plan)) {
            user.plan = caller.plan;
            users_[subject.qualifiedName()] = std::make_shared<const UserRow>(std::move(user));
        }
    }
}

Task<> UserDirectory::scanSome(Workspace& workspace) {
    const LedgerView ledger = co_await LedgerView::open(workspace);
    const LedgerView::Visitor visit = [&](const std::string& key, LedgerRows rows) {
        note(ledger.lineage().subjectOf(key), std::move(rows));
        ++scanned_;
    };
    for (int page = 0; page < pagesPerTurn && cursor_; ++page) {
        co_await ledger.scanPage(Book::Subjects, period_, *cursor_, visit);
        if (cursor_ == "0") {
            cursor_.reset();
        }
    }
    list_.progress.reset();
    if (cursor_) {
        const Reply size = co_await workspace.redis().call(
            Command("HLEN", workspace.key(Account{Book::Subjects, period_}.hash())));
        list_.progress = std::min(static_cast<double>(scanned_) / static_cast<double>(size.integer + 1), 1.0);
    }
}

Task<> UserDirectory::readAgain(Workspace& workspace, std::vector<std::string> keys) {
    const LedgerView ledger = co_await LedgerView::open(workspace);
    keys.append_range(co_await ledger.topSpenders(period_, topUsersKeptFresh));
    std::vector<Account> accounts;
    for (const std::string& key : keys) {
        accounts.emplace_back(Book::Subjects, period_, key);
    }
    accounts.emplace_back(Book::Totals, period_);
    std::vector<LedgerRows> read = co_await ledger.read(std::move(accounts));
    list_.spentByAll = totalOf({}, read.back()).spent;
    for (const auto& [key, rows] : std::views::zip(keys, read)) {
        note(ledger.lineage().subjectOf(key), std::move(rows));
    }
}

void UserDirectory::arrange(const UserQuery& query) {
    std::vector<UserPtr> rows;
    for (const auto& [name, user] : users_) {
        if (query.text.empty() || boost::icontains(name, query.text) ||
            boost::iequals(user->plan, query.text) || boost::iequals(user->team, query.text)) {
            rows.push_back(user);
        }
    }
    std::ranges::sort(rows, [&](const UserPtr& one, const UserPtr& other) {
        const std::weak_ordering order = compare(*one, *other, query.order);
        return std::is_eq(order) ? one->name < other->name : std::is_gt(order) == query.descends;
    });
    list_.rows = std::make_shared<const std::vector<UserPtr>>(std::move(rows));
    list_.known = std::ssize(users_);
}

Task<UserList> UserDirectory::read(Workspace& workspace, RulesPtr rules, const UserQuery& query,
                                   const UsersOnScreen& onScreen) {
    const Instant now = workspace.now();
    const std::string period = periodOf(query.period, rules->calendar.dateAt(now));
    const bool isNew = std::exchange(policy_, rules->policy) != rules->policy || period != period_;
    const bool isAskedAnew = std::exchange(query_, query) != query || isNew || now - readAt_ > scanIsFreshFor;
    if (isNew) {
        startOver(*policy_, period);
    }
    const bool mayMove =
        !onScreen.holdStill &&
        std::chrono::abs(now - arrangedAt_) >= arrangeInterval * (1 + list_.known / usersPerArrangeInterval);
    const bool isFew = users_.size() <= fewEnoughToRescan;
    if (!cursor_ && ((isAskedAnew && (isFew || now - scannedAt_ > scanIsFreshFor)) || (mayMove && isFew))) {
        cursor_ = "0";
        scanned_ = 0;
        scannedAt_ = now;
    }
    const bool scans = cursor_.has_value();
    if (scans) {
        co_await scanSome(workspace);
    }
    if (isAskedAnew || std::chrono::abs(now - readAt_) >= directoryReadInterval) {
        std::vector<std::string> keys;
        for (const std::string& name : onScreen.names) {
            keys.push_back(rules->lineage.keyOf(Subject::ofUser(name)));
        }
        co_await readAgain(workspace, std::move(keys));
        readAt_ = now;
    }
    co_await readPlansOfMoved(workspace);
    // Sorting only as the list doubles keeps the whole of a long scan within the cost of two sorts.
    const bool hasDoubled = !onScreen.holdStill && std::ssize(users_) >= 2 * list_.known;
    if (isAskedAnew || (scans ? !cursor_ || hasDoubled : mayMove)) {
        arrange(query);
        arrangedAt_ = now;
    }
    list_.fresh.clear();
    for (const std::string& name : onScreen.names) {
        if (const auto found = users_.find(name); found != users_.end()) {
            list_.fresh.insert(*found);
        }
    }
    co_return list_;
}

} // namespace headgate
