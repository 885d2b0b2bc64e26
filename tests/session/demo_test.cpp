#include "core/demo/demo.h"
#include "core/ledger/history.h"
#include "core/ledger/journal.h"
#include "core/limiter/inspection.h"
#include "tests/support/check.h"
#include "tests/support/test_redis.h"

namespace headgate::test {

class DemoTest : public QObject {
    Q_OBJECT

    Totals usedBy(const Subject& subject, const std::string& period) {
        return totalOf(subject, redis_.wait(readLedger(redis_.workspace(), period, subject)));
    }

    Totals sumOf(Book book, const std::string& hash, const std::function<bool(const LedgerRow&)>& counts) {
        Totals sum;
        redis_.wait(redis_.workspace().scan(hash, [&](const std::string&, const std::string& record) {
            for (const LedgerRow& row : unpack<LedgerRecord>(record).rows) {
                sum.add((book != Book::Subjects || row.plan) && counts(row) ? row.totals : Totals());
            }
        }));
        return sum;
    }

    Totals sumOf(Book book, const std::string& hash) {
        return sumOf(book, hash, [](const LedgerRow&) { return true; });
    }

    std::string daysAgo(int days) const { return dayName(today_.addDays(-days)); }

    TestRedis redis_;
    std::optional<Demo> demo_;
    QDate today_;

private Q_SLOTS:
    void initTestCase() {
        demo_.emplace(redis_.address());
        today_ = redis_.wait(redis_.workspace().loadRules())->calendar.dateAt(systemNow());
    }

    void everyBookHasTheSameDays() {
        for (const int days : {2, 30, 40, 90}) {
            const Totals all = usedBy({}, daysAgo(days));
            QVERIFY(all.spent > Money::fromDollars(100) && all.fees > Money() && all.estimated > Money());
            QVERIFY(sumOf(Book::Groups, "groups:" + daysAgo(days)) == all);
            QVERIFY(sumOf(Book::Subjects, (days > userDaysKept ? "top:" : "ledger:") + daysAgo(days)) == all);
        }
        const QDate first = today_.addDays(1 - today_.day()).addMonths(-2);
        Totals days;
        for (QDate day = first; day.month() == first.month(); day = day.addDays(1)) {
            days.add(usedBy({}, dayName(day)));
        }
        QVERIFY(usedBy({}, monthName(first)) == days);
    }

    void theChartsSamplesEndEachDayOnItsLedger() {
        const Instant midnight = redis_.workspace().rules()->calendar.startOf(today_.addDays(-2));
        const std::vector<Sample> samples =
            redis_.wait(readSamples(redis_.workspace(), resolutions.back(), midnight - 2h, midnight - 1us));
        QVERIFY(!samples.empty() && samples.back().usersAddUp());
        QCOMPARE(samples.back().today.spent, usedBy({}, daysAgo(3)).spent);
    }

    void weekendsAreQuieter() {
        const Subject platform{Subject::Kind::Team, "platform"};
        const int sunday = today_.dayOfWeek() + 7;
        QVERIFY(2 * usedBy(platform, daysAgo(sunday)).requests <
                usedBy(platform, daysAgo(sunday - 1)).requests);
    }

    void budgetsCountThePastAndHaveRoom() {
        const Subject data{Subject::Kind::Team, "data"};
        const Money before = usedBy(data, monthName(today_)).spent;
        const BucketReading budget =
            redis_.wait(inspect(redis_.workspace(), {data})).subjects.at(0).buckets.at(0);
        QVERIFY(budget.used.money() >= before &&
                budget.used.money() <= usedBy(data, monthName(today_)).spent);
        QVERIFY(budget.fill() > 0);
    }

    void aCallInTheJournalCostsWhatItsKindDidBefore() {
        const Instant live = systemNow() - 1s;
        const auto hasLiveCall = [&] {
            return std::ranges::any_of(redis_.wait(recentCalls(redis_.workspace(), 100)),
                                       [&](const CallRecord& call) {
                                           return call.admittedAt > live && call.outcome == Outcome::Reported;
                                       });
        };
        QTRY_VERIFY_WITH_TIMEOUT(hasLiveCall(), 30'000);
        std::map<std::pair<std::string, std::string>, Totals> usual;
        for (const CallRecord& call : redis_.wait(recentCalls(redis_.workspace(), 1000))) {
            Totals& before = usual[{call.tag, call.model}];
            if (before.requests == 0) {
                before = sumOf(Book::Groups, "groups:" + daysAgo(2), [&](const LedgerRow& row) {
                    return row.tag == call.tag && row.model == call.model;
                });
            }
            if (call.outcome == Outcome::Reported && before.requests > 0) {
                const double ratio =
                    call.cost.dollars() * static_cast<double>(before.requests) / before.spent.dollars();
                QVERIFY2(ratio > 0.7 && ratio < 1.3, call.tag.c_str());
                QVERIFY(!call.key.empty() && !call.team.empty() && call.relay != defaultRelay);
            }
        }
        QVERIFY(std::ranges::count_if(usual, [](const auto& kind) { return kind.second.requests > 0; }) >= 5);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::DemoTest)
#include "demo_test.moc"
