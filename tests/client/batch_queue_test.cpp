#include "core/client/batch_queue.h"
#include "tests/support/check.h"

namespace headgate::test {
namespace {

using Rows = QList<std::size_t>;

Rows takeAll(BatchQueue& queue, Duration now) {
    Rows rows;
    while (const auto row = queue.next(now)) {
        rows.append(*row);
    }
    return rows;
}

} // namespace

class BatchQueueTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void rowsGoInOrderAndNoMoreAtOnceThanAsked() {
        BatchQueue queue({0, 1, 0}, {.concurrency = 2});
        QCOMPARE(takeAll(queue, 0s), (Rows{0, 1}));
        queue.ended(1);
        QCOMPARE(takeAll(queue, 0s), Rows{2});
        queue.ended(0);
        QVERIFY(!queue.isDone());
        queue.ended(2);
        QVERIFY(queue.isDone());
    }

    void aRateSpacesRowsAndSavesNothingUp() {
        BatchQueue queue({0, 0, 0, 0}, {.concurrency = 9, .perMinute = 30});
        QCOMPARE(takeAll(queue, 0s), Rows{0});
        QCOMPARE(queue.wakeAt(0s).value(), Duration(2s));
        QCOMPARE(takeAll(queue, 1999ms), Rows());
        QCOMPARE(takeAll(queue, 2s), Rows{1});
        QCOMPARE(takeAll(queue, 1h), Rows{2});
    }

    void aThrottledLaneWaitsThenWidensWhileOthersGoOn() {
        BatchQueue queue({0, 0, 0, 0, 0, 1}, {.concurrency = 3});
        QCOMPARE(takeAll(queue, 0s), (Rows{0, 1, 2}));
        for (const std::size_t row : Rows{2, 1, 0}) {
            queue.throttled(row, 5s);
        }
        QCOMPARE(takeAll(queue, 1s), Rows{5});
        queue.ended(5);
        QCOMPARE(queue.wakeAt(1s).value(), Duration(5s));
        QCOMPARE(takeAll(queue, 5s), Rows{0});
        queue.ended(0);
        QCOMPARE(takeAll(queue, 5s), (Rows{1, 2}));
    }

    void aLimitOnEveryoneIsNotTriedForEachUser() {
        BatchQueue queue({0, 1, 2, 3}, {.concurrency = 2});
        for (const std::size_t row : takeAll(queue, 0s)) {
            queue.throttled(row, 5s);
        }
        QCOMPARE(takeAll(queue, 4s), Rows());
        QCOMPARE(takeAll(queue, 5s), (Rows{0, 1}));
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::BatchQueueTest)
#include "batch_queue_test.moc"
