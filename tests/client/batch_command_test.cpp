#include "tests/client/batch_rig.h"
#include "tests/support/program.h"

#include <csignal>

namespace headgate::test {
namespace {

std::unique_ptr<Program> batchCommand(const BatchRig& rig, const QStringList& more = {}) {
    return std::make_unique<Program>(HEADGATECTL,
                                     QStringList{"batch", rig.order.file, "--model", "m", "--max-tokens",
                                                 "10", "--redis", rig.redis.url().c_str(), "--gateway",
                                                 rig.target.url.text().c_str()} +
                                         more,
                                     Environment{{"HEADGATE_KEY", rig.key.c_str()}});
}

TestRelay::Adjust onlyFor(const std::string& prompt, const std::function<void(RelayAnswer&)>& change) {
    return [=](RelayAnswer& answer, const ApiRequest& request) {
        if (request.prompt == prompt) {
            change(answer);
        }
    };
}

} // namespace

class BatchCommandTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aKilledRunsCallsAreNotSentAgain() {
        BatchRig rig(4);
        rig.relay.adjust(onlyFor("p2", [](RelayAnswer& answer) { answer.pausesAfter = 0; }));
        const auto killed = batchCommand(rig, {"--concurrency", "1"});
        QTRY_COMPARE(rig.relay.count(), 2);
        killed->process().kill();
        killed->finish();
        rig.relay.release();
        rig.folder.write(resultsName, rig.folder.read(resultsName) + "{\"i");

        const Finished resumed = batchCommand(rig, {"--concurrency", "1"})->finish();
        QCOMPARE(resumed.status, 1);
        CHECK_CONTAINS(resumed.err, "Row 2: The run ended after this row was sent");
        QCOMPARE(rig.relay.prompts(), "p1, p2, p3, p4");
        QCOMPARE(rig.statuses(), "answered unanswered answered answered");
        QVERIFY(!QFile::exists(rig.order.resultsPath + ".sent"));
        QCOMPARE(batchCommand(rig, {"--resend-unanswered"})->finish().status, 0);
        QCOMPARE(rig.relay.count(), 5);
    }

    void resultsOfOtherRequestsAreRefusedAndLeftAlone() {
        BatchRig rig(2);
        rig.runAll();
        const QByteArray written = rig.folder.read(resultsName);
        rig.folder.write("p.txt", "p1\n");
        QCOMPARE(batchCommand(rig)->finish().status, 2);
        QCOMPARE(rig.folder.read(resultsName), written);
    }

    void theCommandEstimatesStopsOnASignalAndPrintsCsv() {
        BatchRig rig(0);
        rig.order.file = rig.folder.write("p.csv", "id,prompt\n=1+1,p1\nb,p2\n");
        const Finished estimated = batchCommand(rig, {"--estimate", "--json"})->finish();
        QCOMPARE(QJsonDocument::fromJson(estimated.out.toUtf8())["most_usd"], "0.00018");
        QCOMPARE(rig.relay.count(), 0);

        rig.relay.pause();
        const auto interrupted = batchCommand(rig, {"--concurrency", "1"});
        QTRY_COMPARE(rig.relay.count(), 1);
        ::kill(static_cast<pid_t>(interrupted->process().processId()), SIGINT);
        QByteArray said;
        QTRY_VERIFY(said.append(interrupted->process().readAllStandardError()).contains("Stopping once"));
        rig.relay.release();
        CHECK_CONTAINS(said + interrupted->finish().err, "Cancelled. The same command resumes");
        QCOMPARE(rig.statuses(), "answered");

        const Finished resumed = batchCommand(rig, {"--csv"})->finish();
        QCOMPARE(resumed.status, 0);
        CHECK_CONTAINS(resumed.out, "\r\n'=1+1,answered,m,\"This reply is simulated");
        QCOMPARE(rig.relay.prompts(), "p1, p2");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::BatchCommandTest)
#include "batch_command_test.moc"
