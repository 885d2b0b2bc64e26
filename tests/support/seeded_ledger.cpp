#include "tests/support/seeded_ledger.h"

#include "core/limiter/usage_scan.h"

#include <random>
#include <ranges>

namespace headgate::test {

SeededLedger::SeededLedger(TestRedis& redis, QDate today)
    : redis_(redis), policy_(redis.wait(redis.workspace().loadRules())->policy), today_(today) {}

void SeededLedger::add(QDate day, const SeededCalls& calls) {
    if (day_.isValid() && day != day_) {
        write(ofDay_, dayName(day_));
        if (monthName(day) != monthName(day_)) {
            write(ofMonth_, monthName(day_));
        }
    }
    day_ = day;
    const Usage& usage = calls.usage;
    const auto cost = static_cast<double>(policy_->models.find(calls.model)->price.cost(usage).nanos());
    const std::string user = calls.user.key();
    const std::string attribution = pack(
        Attribution{.plan = calls.plan, .team = calls.team, .service = calls.user.service, .tag = calls.tag});
    Posting posting(1, {.day = day,
                        .user = user,
                        .key = calls.key,
                        .attribution = attribution,
                        .model = calls.model,
                        .relay = calls.relay,
                        .bill = {Outcome::Reported, usage.input, usage.output, usage.cached,
                                 Money::fromNanos(std::llround(cost * calls.priceFactor))}});
    posting.totals = Totals().add(posting.totals, calls.count);
    for (const Book book : {Book::Totals, Book::Subjects, Book::Groups}) {
        posting.forEachAccount(book, [&](const std::string& name, Detail detail) {
            ofDay_[book][name].post(posting, detail);
            ofMonth_[book][name].post(posting, detail);
        });
    }
}

void SeededLedger::finish() {
    write(ofDay_, dayName(day_));
    write(ofMonth_, monthName(day_));
}

void SeededLedger::write(Pages& pages, const std::string& period) {
    constexpr std::size_t fieldsPerCommand = 1000;
    Workspace& workspace = redis_.workspace();
    std::vector<std::pair<Money, std::string>> spenders;
    for (auto& [name, update] : pages[Book::Subjects]) {
        if (const Money spent = totalOf(user(""), update.record().rows).spent; spent > Money()) {
            spenders.emplace_back(spent, name);
        }
    }
    std::ranges::sort(spenders, std::greater());
    const auto [first, last] = daysOf(period);
    const qint64 age = first == last ? last.daysTo(today_) : 0;
    Command ranking("ZADD", workspace.key("ranking:" + period));
    for (const auto& [spent, name] : spenders | std::views::take(age <= topDaysKept ? ranksKept : 0)) {
        ranking.words.append_range(std::array{std::to_string(spent.nanos()), name});
        if (age > userDaysKept) {
            pages[Book::TopSpenders][name] = pages[Book::Subjects][name];
        }
    }
    if (age > userDaysKept) {
        pages.erase(Book::Subjects);
    } else if (!spenders.empty()) {
        redis_.wait(workspace.redis().call(std::move(ranking)));
    }
    for (auto& [book, page] : std::exchange(pages, {})) {
        for (auto some : page | std::views::chunk(fieldsPerCommand)) {
            Command command("HSET", workspace.key(Account{book, period}.hash()));
            for (auto& [name, update] : some) {
                command.words.append_range(
                    std::array{Account{book, period, name}.field(), pack(update.record())});
            }
            redis_.wait(workspace.redis().call(std::move(command)));
        }
    }
}

std::string spendPolicy(const std::string& rest) {
    return "models:\n"
           "  large: {price: {input: 10, output: 40, cached_input: 1}}\n"
           "  medium: {price: {input: 2, output: 8, cached_input: 0.5}}\n"
           "  small: {price: {input: 0.2, output: 0.8}}\n"
           "teams: {data: {}, platform: {}, support: {}}\n" +
           rest;
}

void seedThreeChanges(TestRedis& redis, QDate first, QDate changes, QDate last) {
    std::minstd_rand random(20270108);
    SeededLedger ledger(redis, last);
    for (QDate day = first; day <= last; day = day.addDays(1)) {
        const bool hasChanged = day >= changes;
        ledger.add(day, {user("nightly-etl"),
                         "data",
                         "medium",
                         1000,
                         {hasChanged ? 30'000 : 10'000, 500},
                         "jobs",
                         "key-etl",
                         "etl",
                         "east"});
        ledger.add(day, {user("code-review"),
                         "platform",
                         "large",
                         200,
                         {50'000, 1000, hasChanged ? 30'000 : 45'000},
                         "jobs",
                         "key-review",
                         "review",
                         "west"});
        ledger.add(day, {user("support-bot"),
                         "support",
                         hasChanged ? "small" : "medium",
                         2500,
                         {2000, 500},
                         "jobs",
                         "key-bot",
                         "",
                         "east"});
        const auto someCalls = [&random] { return 30 + static_cast<std::int64_t>(random() % 20); };
        for (const char* name : {"ann", "bob", "cy"}) {
            ledger.add(day,
                       {user(name), "platform", "medium", someCalls(), {1777, 333}, "staff", "key-staff"});
        }
        for (const char* name : {"42", "ann"}) {
            ledger.add(day,
                       {user(name, "shop"), "", "small", someCalls(), {911, 77}, "", "key-shop", "chat"});
        }
    }
    ledger.finish();
}

} // namespace headgate::test
