#include "tests/support/check.h"
#include "tests/support/look.h"
#include "tests/support/test_limiter.h"

#include <algorithm>

// What the console charts and lists beyond the live samples, against the ledger's own figures.
namespace headgate::test {
namespace {

using Kind = Subject::Kind;

Money endOf(const ChartLines& spend, const std::optional<std::string>& name = {}) {
    double dollars = 0;
    for (const ChartLine& line : spend) {
        dollars += line.name == name.value_or(line.name) ? line.points.back().value.value_or(0) : 0;
    }
    return Money::fromNanos(std::llround(dollars * 1e9));
}

std::string namesIn(const UserList& list) {
    std::vector<std::string> names;
    for (const UserPtr& user : *list.rows) {
        names.push_back(user->name);
    }
    return joined(names);
}

} // namespace

class ReportsTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;
    std::optional<TestLimiter> limiter_;

    Money ledger(Dimension by, const std::string& name, QDate from, QDate to) {
        Money sum;
        for (const UsageRow& row : redis_->usage({by}, from, to)) {
            sum += name.empty() || row.names.front() == name ? row.totals.spent : Money();
        }
        return sum;
    }

private Q_SLOTS:
    // Twelve users call on 20 February, and every ten minutes around the end of March, in Tokyo's time.
    void initTestCase() {
        redis_.emplace().setTime(at("2027-02-20T03:00:00Z"));
        redis_->apply(withModels(
            "timezone: Asia/Tokyo\nplans: {pro: {}}\nteams: {t: {limits: [{usd: 900, per: month}]}}\n"
            "users: {u1: {plan: pro, team: t}, u2: {plan: pro, limits: [{requests: 9, per: day}]}, idle: "
            "{}}"));
        limiter_.emplace(*redis_);
        for (int round = 0; round < 25; ++round) {
            limiter_->heartbeat();
            for (int user = 0; user < 12; ++user) {
                limiter_->call({fmt::format("u{}", user), (user + round) % 3 == 0 ? "n" : "m",
                                1000 + 37 * user + round, 11});
            }
            redis_->setTime(at("2027-03-31T13:00:07Z") + round * 10min);
        }
    }

    void cleanupTestCase() { limiter_.reset(); }

    void spendOverAnyRangeEqualsTheLedger_data() {
        QTest::addColumn<int>("kind");
        QTest::addColumn<int>("days");
        QTest::addColumn<QDate>("from");
        QTest::addColumn<QDate>("to");
        const auto row = [](const char* name, TimeRange::Kind kind, int days, QDate from, QDate to) {
            QTest::newRow(name) << static_cast<int>(kind) << days << from << to;
        };
        row("today", TimeRange::Kind::Last, 1, {2027, 4, 1}, {2027, 4, 1});
        row("a week", TimeRange::Kind::Last, 7, {2027, 3, 25}, {2027, 4, 1});
        row("this month", TimeRange::Kind::ThisMonth, 0, {2027, 4, 1}, {2027, 4, 30});
        row("last month", TimeRange::Kind::LastMonth, 0, {2027, 3, 1}, {2027, 3, 31});
        row("13 months", TimeRange::Kind::Last, 395, {2026, 4, 1}, {2027, 4, 30});
    }

    void spendOverAnyRangeEqualsTheLedger() {
        QFETCH(const int, kind);
        QFETCH(const int, days);
        QFETCH(const QDate, from);
        QFETCH(const QDate, to);
        const TimeRange range{static_cast<TimeRange::Kind>(kind), days * 24h};
        const ChartLines byModel = chartsOf(redis_->address(), {range}).spend;
        QVERIFY(endOf(byModel, "n") > Money());
        QCOMPARE(endOf(byModel, "n"), ledger(Dimension::Model, "n", from, to));
        QCOMPARE(endOf(byModel), ledger(Dimension::Model, "", from, to));
        const ChartLines byUser = chartsOf(redis_->address(), {range, Grouping::ByUser}).spend;
        QCOMPARE(byUser.size(), 9U);
        QCOMPARE(endOf(byUser, byUser.front().name), ledger(Dimension::User, byUser.front().name, from, to));
        QCOMPARE(endOf(byUser), endOf(byModel));
    }

    void theJournalAndTheLedgerAgreeOnAFilter() {
        const std::map<Subject, Dimension> filters{{{Kind::Model, "n"}, Dimension::Model},
                                                   {{Kind::Plan, "pro"}, Dimension::Plan},
                                                   {{Kind::Team, "t"}, Dimension::Team},
                                                   {user("u3"), Dimension::User}};
        for (const auto& [subject, dimension] : filters) {
            const Money expected = ledger(dimension, subject.name, {2027, 3, 31}, {2027, 4, 1});
            for (const Grouping grouping : {Grouping::ByModel, Grouping::ByUser}) {
                for (const auto& [length, source] :
                     {std::pair(6h, Charts::Source::Journal), {7 * 24h, Charts::Source::Days}}) {
                    const Charts charts =
                        chartsOf(redis_->address(),
                                 {.range = {.length = length}, .grouping = grouping, .subject = subject});
                    QCOMPARE(charts.source, source);
                    QCOMPARE(endOf(charts.spend), expected);
                }
            }
        }
    }

    void aZoomShowsItsOwnStretchOfTime() {
        const TimeRange range{TimeRange::Kind::Fixed, 1h, at("2027-03-31T15:30:00Z")};
        const Charts charts = chartsOf(redis_->address(), {range});
        QCOMPARE(charts.to - charts.from, 1h);
        QVERIFY(charts.requests.front().points.back().at <= range.end &&
                charts.requests.front().points.size() > 5);
        QCOMPARE(charts.marks.at(0).at, at("2027-02-20T03:00:00Z"));
    }

    void refusalsAreChartedByTheirLimit() {
        const Ticket refused = limiter_->admit({"u2"});
        redis_->wait(limiter_->limiter().book(refused.request, Outcome::Refused, "m",
                                              {.limit = refused.verdict.obstacle.text()}));
        const Charts charts = chartsOf(redis_->address(), {.needsJournal = true});
        QCOMPARE(charts.refusals.at(0).name, "user u2: 9 requests per day");
        QVERIFY(charts.refusals.at(0).points.back().value > 0.8);
        const Snapshot listed = look(redis_->address(), CallsQuery{{.outcome = Outcome::Refused}});
        QCOMPARE(listed.result<CallsResult>()->list.calls.size(), 1U);
    }

    void usersAreListedAsTheLedgerHasThem() {
        const auto list = [&](const UserQuery& query) {
            return look(redis_->address(), UsersQuery{query}).result<UsersResult>()->list;
        };
        const UserList lastMonth = list({UserQuery::Period::LastMonth});
        const std::vector<UsageRow> usage = redis_->usage({Dimension::User}, {2027, 3, 1}, {2027, 3, 31});
        QCOMPARE(lastMonth.rows->size(), usage.size() + 1); // And one who has made no call.
        for (auto listed = lastMonth.rows->begin(); const UsageRow& row : usage) {
            QCOMPARE((*listed)->name, row.names.front());
            QVERIFY((*listed++)->totals == row.totals);
        }
        QCOMPARE(namesIn(list({.text = "U1", .order = UserQuery::Order::Name, .descends = false})),
                 "u1, u10, u11");
        QCOMPARE(namesIn(list({.text = "pro", .order = UserQuery::Order::Requests})), "u1, u2");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::ReportsTest)
#include "reports_test.moc"
