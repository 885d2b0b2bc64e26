#pragma once

#include "tests/support/test_redis.h"

namespace headgate::test {

/// So many calls of one day that are all alike.
struct SeededCalls {
    Subject user;
    std::string team;
    std::string model;
    std::int64_t count = 1;
    Usage usage;
    std::string plan;
    std::string key;
    std::string tag;
    std::string relay;
    double priceFactor = 1; ///< Beside the policy's price.
};

/// Writes months of history into an empty ledger, through the ledger's own postings but without a journal.
/// Users' days are thinned out as the sweep would have done by `today`.
class SeededLedger {
public:
    SeededLedger(TestRedis& redis, QDate today);

    /// Days must come in order.
    void add(QDate day, const SeededCalls& calls);
    void finish();

private:
    using Page = std::unordered_map<std::string, AccountUpdate>;
    using Pages = std::map<Book, Page>;

    void write(Pages& pages, const std::string& period);

    TestRedis& redis_;
    PolicyPtr policy_;
    QDate today_;
    QDate day_;
    Pages ofDay_;
    Pages ofMonth_;
};

/// Three models with cheap cache reads, and the teams data, platform and support.
std::string spendPolicy(const std::string& rest = {});

/// Steady work by eight users from `first` to `last`. From the day `changes` on, nightly-etl's prompts are
/// three times as long, code-review reads less from the cache, and support-bot calls a cheaper model.
void seedThreeChanges(TestRedis& redis, QDate first, QDate changes, QDate last);

/// What each of those three adds to a day.
constexpr std::array<Money, 3> threeChangesADay{Money::fromDollars(40), Money::fromDollars(27),
                                                Money::fromDollars(-18)};

} // namespace headgate::test
