#include "core/admin/operations.h"
#include "core/spend/explore.h"
#include "tests/support/check.h"
#include "tests/support/look.h"
#include "tests/support/program.h"
#include "tests/support/seeded_ledger.h"
#include "tests/support/test_limiter.h"

#include <QJsonArray>

namespace headgate::test {
namespace {

using enum Dimension;

const SpendRow& rowIn(const SpendRow& parent, std::string_view label) {
    const auto found = std::ranges::find(parent.rows, label, &SpendRow::label);
    if (found == parent.rows.end()) {
        throw Error("There is no row for '{}'.", label);
    }
    return *found;
}

Money sumOf(const std::vector<Money>& amounts) {
    return std::ranges::fold_left(amounts, Money(), std::plus());
}

} // namespace

class ExploreTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;
    const QDate today_{2027, 3, 19};

    SpendReport explore(const SpendQuery& query = {}) {
        return redis_->wait(exploreSpend(redis_->workspace(), query));
    }
    void blockFor(const Subject& subject) { redis_->wait(block(redis_->workspace(), {subject}, {})); }

    /// Every five seconds, one call of each.
    void traffic(TestLimiter& limiter, Duration span, const std::vector<Ask>& asks) {
        for (Duration passed{}; passed < span; passed += 5s) {
            limiter.heartbeat();
            redis_->advance(2s);
            for (const Ask& ask : asks) {
                limiter.call(ask);
            }
            redis_->advance(3s);
        }
    }

    /// When the Overview says that the subject's budget runs out.
    std::optional<Instant> runsOutAt(const Subject& subject) {
        const auto overview = look(redis_->address(), OverviewQuery()).result<OverviewResult>();
        for (const BucketStatus& bucket : overview->buckets.own) {
            if (bucket.reading.subject == subject) {
                return bucket.runsOutAt;
            }
        }
        throw Error("{} has no bucket.", subject.text());
    }

private Q_SLOTS:
    void init() { redis_.emplace().setTime(at("2027-03-19T12:00:00Z")); }

    void aRunningMonthIsComparedByItsWholeDays() {
        redis_->apply(spendPolicy());
        seedThreeChanges(*redis_, {2027, 1, 1}, {2027, 3, 12}, today_);
        const SpendReport report = explore();
        QCOMPARE(report.compared.text(today_), "1 to 18 March");
        QCOMPARE(report.earlier.value().text(today_), "1 to 18 February");
        QCOMPARE(report.total.totals, redis_->usage({}, {2027, 3, 1}).front().totals);
        QCOMPARE(sumOf(report.total.bars), report.total.totals.spent);
        QCOMPARE(report.bars.at(0).earlier,
                 redis_->usage({}, {2027, 2, 1}, {2027, 2, 1}).front().totals.spent);
        QCOMPARE(report.savedByCache, usd("1323")); // 11 days of 9 M cached tokens and 8 of 6 M, at $9.
        QCOMPARE(report.note, "");

        // Some of February's days are left only in the top spenders' books.
        QCOMPARE(rowIn(rowIn(report.total, "data"), "nightly-etl").change(), usd("280"));
        QCOMPARE(report.causes.at(0).explanation, "Prompts 78% longer since 12 March");
        QCOMPARE(report.causes.at(0).amount, usd("280"));

        // 13 more days' worth, less the half of today that has passed, at the new level of $64 a day.
        const SpendRow& data = rowIn(report.total, "data");
        QVERIFY(std::abs((data.forecast.value().expected - data.totals.spent).dollars() - 12.5 * 64) < 1);
    }

    void filtersNarrowEverything() {
        redis_->apply(spendPolicy());
        seedThreeChanges(*redis_, {2027, 1, 1}, {2027, 2, 1}, today_);
        const SpendReport review = explore({"last month", "previous", {Model}, {{Tag, "review"}}});
        QCOMPARE(review.total.totals.spent, usd("1512"));
        QCOMPARE(review.causes.at(0).title, "Team platform on large");

        const SpendReport bot = explore({"last month", "previous", {Model}, {{User, "support-bot"}}});
        QCOMPARE(rowIn(bot.total, "only earlier").change(), Money::fromDollars(-620));

        const SpendReport customer = explore(narrowed({}, {{User, user("ann", "shop").qualifiedName()}}));
        QCOMPARE(customer.query.by, (std::vector{Model, Key}));
        QCOMPARE(rowIn(rowIn(customer.total, "small"), "key-shop").totals, customer.total.totals);
        QCOMPARE(explore({.filters = {{Team, "nobody"}}}).total.totals, Totals());

        const auto refusal = [this](const SpendQuery& query) {
            return failureOf<BadInput>([&] { explore(query); });
        };
        CHECK_CONTAINS(refusal({.filters = {{Tag, "etl"}}}), "does not pair users");
        CHECK_CONTAINS(refusal({"2025-01"}), "keeps 13 months");
        CHECK_CONTAINS(refusal({"2027-04"}), "too far ahead");
        CHECK_CONTAINS(refusal({.by = {Team, Team}}), "two different");
        QVERIFY(!explore({"last 12 months"}).earlier);
        QCOMPARE(sumOf(explore({"this year"}).total.bars),
                 redis_->usage({}, {2027, 1, 1}).front().totals.spent);
    }

    void rowsThatAreNotShownStillAddUp() {
        redis_->apply(spendPolicy());
        SeededLedger ledger(*redis_, today_);
        for (const QDate day : {QDate(2027, 2, 2), QDate(2027, 3, 2)}) {
            for (int index = 0; index < 1100; ++index) {
                ledger.add(day, {user(std::to_string(index)),
                                 "data",
                                 "small",
                                 day.month() == 2 ? 1100 - index : 1 + index,
                                 {1000}});
            }
        }
        ledger.finish();
        const SpendReport report = explore();
        const SpendRow& data = rowIn(report.total, "data");
        QCOMPARE(data.rows.back().label, "1,050 more");
        Totals sum;
        for (const SpendRow& row : data.rows) {
            sum.add(row.totals);
        }
        QCOMPARE(sum, report.total.totals);
        QVERIFY(!rowIn(data, "1099").earlier); // The user was not among that day's top spenders.

        const SpendReport old = explore({"2027-02-02"});
        QCOMPARE(old.total.totals.requests, 1100 * 1101 / 2);
        CHECK_CONTAINS(old.note, "top spenders");
    }

    void aDayIsShownByTheHourWithItsLatestCalls() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        for (const TokenCount input : {1000, 3000, 2000}) {
            redis_->advance(1h);
            limiter.heartbeat();
            redis_->advance(1s);
            limiter.call({.input = input});
        }
        const SpendReport report = explore({"today", "previous", {Model}});
        QCOMPARE(report.bars.size(), 24U);
        for (const SpendRow* row : {&report.total, &rowIn(report.total, "m")}) {
            QCOMPARE(std::vector(row->bars.begin() + 12, row->bars.begin() + 17),
                     (std::vector{usd("0"), usd("0.001"), usd("0.003"), usd("0.002"), usd("0")}));
        }
        QCOMPARE(explore().noForecast, "Too little history: 0 of 7 whole days");
    }

    void theForecastFollowsABlockWithinAMinute() {
        redis_->apply(
            withModels("limits: [{usd: 30, per: day}]\nalerts: [{when: budget_runs_out_within, value: 8h}]"));
        TestLimiter limiter(*redis_);
        const Ask steady{"alice", "m", 3000};
        traffic(limiter, 5min, {steady, {"runaway", "m", 2000}});
        QVERIFY(runsOutAt({}) < at("2027-03-19T20:30:00Z"));
        traffic(limiter, 5min, {steady, {"runaway", "m", 2400}});
        QCOMPARE(look(redis_->address()).status->alerts.size(), 1U);

        blockFor(user("runaway"));
        traffic(limiter, 55s, {steady});
        QVERIFY(!runsOutAt({}));
        QCOMPARE(look(redis_->address()).status->alerts.size(), 0U);
    }

    void theForecastFollowsAnIdleTeamWithinAMinute() {
        redis_->apply(withModels("teams: {t: {limits: [{usd: 5, per: day}]}}\nusers: {bob: {team: t}}"));
        const Subject team{Subject::Kind::Team, "t"};
        TestLimiter limiter(*redis_);
        traffic(limiter, 4min, {{"bob", "m", 5000}, {"alice", "m", 1000}});
        QVERIFY(runsOutAt(team));
        traffic(limiter, 55s, {{"alice", "m", 1000}});
        QVERIFY(!runsOutAt(team));
        traffic(limiter, 1min, {{"bob", "m", 5000}});
        QVERIFY(runsOutAt(team));
    }

    // Seeded days draw on no bucket, so all $1,100 are left, for days of $121.
    void aMonthlyBudgetRunsOutAlikeEverywhereUntilItsSpenderIsBlocked() {
        redis_->apply(spendPolicy(
            "limits: [{usd: 1100, per: month}]\nalerts: [{when: budget_runs_out_within, value: 10d}]"));
        seedThreeChanges(*redis_, {2027, 1, 1}, {2027, 3, 12}, today_);
        TestLimiter(*redis_).call({"ann", "small", 1000});
        const SpendReport before = explore();
        const Instant runsOut = before.total.budget.value().runsOutAt.value();
        QCOMPARE(runsOutAt({}), runsOut);
        QCOMPARE(instantText(runsOut).substr(0, 10), "2027-03-28");
        CHECK_CONTAINS(look(redis_->address()).status->alerts.at(0).message, "on 28 March");

        blockFor(user("nightly-etl"));
        const SpendReport after = explore();
        QVERIFY(!runsOutAt({}) && !after.total.budget.value().runsOutAt);
        const SpendRow& data = rowIn(after.total, "data");
        QCOMPARE(data.forecast.value().expected, data.totals.spent);
        QVERIFY(std::abs((before.total.forecast->expected - after.total.forecast->expected).dollars() -
                         12.5 * 64) < 20);
    }

    void theCommandPrintsTheSameReport() {
        redis_.emplace();
        redis_->apply(spendPolicy());
        const QDate today = QDateTime::currentDateTimeUtc().date();
        const DaySpan lastWeek = DaySpan::parse("last week", today);
        seedThreeChanges(*redis_, today.addDays(-30), lastWeek.first, today);
        const auto spend = [this](const QStringList& arguments) {
            return ctl(QStringList{"spend", "--redis", redis_->url().c_str()} + arguments);
        };
        const QJsonObject report =
            QJsonDocument::fromJson(spend({"last week", "--by", "team,user", "--json"}).out.toUtf8())
                .object();
        QCOMPARE(report["usd"].toString().toStdString(),
                 redis_->usage({}, lastWeek.first, lastWeek.last).front().totals.spent.decimal());
        QCOMPARE(report["causes"][0]["user"], "nightly-etl");
        QCOMPARE(report["causes"][0]["usd"], "280");
        QCOMPARE(report["rows"][0]["rows"][0]["change_usd"], "280");
        CHECK_CONTAINS(spend({"last week"}).out, "-$126  support-bot: Calls moved from medium to small");
        CHECK_CONTAINS(spend({}).out, "Forecast for");
        CHECK_CONTAINS(spend({"last week", "--by", "model", "--team", "support", "--csv"}).out,
                       "small,14,14,");
        CHECK_CONTAINS(spend({"last week", "--csv"}).out, "support,14,-126,");
        CHECK_CONTAINS(spend({"--by", "user", "--user", "ann", "--service", "shop"}).out, "ann of shop");
        CHECK_CONTAINS(spend({"soon"}).err, "'soon' is not a period");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::ExploreTest)
#include "explore_test.moc"
