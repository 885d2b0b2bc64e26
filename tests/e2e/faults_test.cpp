#include "core/base/words.h"
#include "tests/support/check.h"
#include "tests/support/fault_run.h"

namespace headgate::test {

class FaultsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void throughEveryFaultNoBudgetIsExceededAndEachCallIsBookedOnce() {
        const FaultRunReport report = runWithFaults({});
        QCOMPARE(joined(report.violations), "");
        QCOMPARE(report.faults.size(), 7U);
        QVERIFY(report.answered > 500 && report.refusedByBudgets > 0 && report.unconfirmed > 0);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::FaultsTest)
#include "faults_test.moc"
