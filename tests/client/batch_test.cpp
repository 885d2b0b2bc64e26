#include "core/policy/policy_file.h"
#include "tests/client/batch_rig.h"

namespace headgate::test {

class BatchTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theEstimateCoversWhatIsDueAndNamesWhatWouldBeRefused() {
        BatchRig rig(0);
        rig.order.file = rig.folder.write("p.csv", "prompt,model\nabcd,m\nabcd,both\nabcd,none\n");
        const auto policy =
            std::make_shared<const Policy>(readPolicy(withModels("tiers: {both: [m, n]}")).policy);
        const BatchEstimate estimate = planBatch(rig.order, policy)->estimate.value();
        QCOMPARE(estimate.likely, usd("0.000044")); // Twice 2 tokens in and 10 out, on m.
        QCOMPARE(estimate.most, usd("0.001012"));   // 72 in and 10 out, on m and on n.
        QCOMPARE(estimate.refused, 1);
        CHECK_CONTAINS(estimate.firstRefusal, "Line 4: The policy has no model 'none'");
        QVERIFY(!QFile::exists(rig.order.resultsPath));

        rig.runAll(); // The gateway's policy has no such tier.
        QCOMPARE(rig.statuses(), "answered failed failed");
        QCOMPARE(planBatch(rig.order, policy)->estimate->likely, usd("0.000022"));
        QCOMPARE(rig.results.cost(), rig.redis.today().spent);
    }

    void aThrottledRowWaitsAndGoesLater() {
        BatchRig rig(3, "limits: [{requests: 1, per: second, algorithm: fixed_window}]\nqueue: {batch: 0s}");
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        rig.start(3);
        QTRY_COMPARE(rig.poll().throttled >= 2 && rig.results.count(RowStatus::Answered) == 1, true);
        CHECK_CONTAINS(rig.poll().throttle, "everyone: 1 request per second");
        rig.redis.apply(withModels(""));
        QCOMPARE(rig.finish().problem, "");
        QCOMPARE(rig.statuses(), "answered answered answered");
        QCOMPARE(rig.relay.count(), 3);
    }

    void aSpentBudgetStopsTheRunWhichThenResumes() {
        BatchRig rig(4, "limits: [{usd: 0.00018, per: day}]");
        rig.relay.adjust(
            [](RelayAnswer& answer, const ApiRequest&) { answer.usage.input = 70; }); // All that it holds.
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        CHECK_CONTAINS(rig.runAll().problem, "The budget is spent");
        QCOMPARE(rig.statuses(), "answered answered");
        rig.redis.advance(24h);
        QCOMPARE(rig.runAll().problem, "");
        QCOMPARE(rig.relay.prompts(), "p1, p2, p3, p4");
    }

    void aFailedRowGoesAgainAndAnUnansweredOneOnlyIfAsked() {
        BatchRig rig(3);
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest& request) {
            answer.status = request.prompt == "p1" ? 400 : 200;
            answer.breaksAfter = request.prompt == "p2" ? std::optional(0) : std::nullopt;
        });
        rig.runAll();
        QCOMPARE(rig.statuses(), "failed unanswered answered");
        rig.relay.adjust({});
        rig.runAll();
        QCOMPARE(rig.relay.prompts(), "p1, p2, p3, p1");
        rig.order.resendsUnanswered = true;
        rig.runAll();
        QCOMPARE(rig.relay.prompts(), "p1, p2, p3, p1, p2");
        QCOMPARE(rig.results.count(RowStatus::Answered), 3);
    }

    void whatNoRowCanPassStopsTheRun() {
        BatchRig rig(30);
        rig.target.key = "wrong";
        CHECK_CONTAINS(rig.runAll(5).problem, "key");
        rig.target = {{unusedEndpoint(), "/v1"}, rig.key};
        CHECK_CONTAINS(rig.runAll(5).problem, "Cannot reach the gateway");

        TestRelay redirects;
        redirects.adjust([&](RelayAnswer& answer, const ApiRequest&) {
            answer.status = 307;
            answer.headers.add("location", rig.relay.target().url.text() + "/chat/completions");
        });
        rig.target = redirects.target();
        QVERIFY(!rig.runAll().problem.empty());
        QCOMPARE(rig.relay.count(), 0);
        QCOMPARE(rig.statuses(), "");

        rig.target = {rig.gateway->url(), rig.key};
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.breaksAfter = 0; });
        CHECK_CONTAINS(rig.runAll().problem, "10 calls in a row came to nothing");
        QCOMPARE(rig.relay.count(), 10);
    }

    void givingUpRecordsTheCallsInFlightAndOneRunWritesAtATime() {
        BatchRig rig(3);
        rig.relay.pause();
        rig.start(2);
        QTRY_COMPARE(rig.relay.count(), 2);
        CHECK_CONTAINS(rig.objection(), "Another run is writing it");
        rig.run.reset();
        QCOMPARE(rig.statuses(), "unanswered unanswered");
        rig.relay.release();
    }

    void aTornLastLineIsAnUnansweredRow() {
        BatchRig rig(2);
        rig.runAll();
        const QByteArray whole = rig.folder.read(resultsName);
        rig.folder.write("p.txt", numberedPrompts(3));
        rig.folder.write(resultsName, whole.chopped(40));
        rig.runAll();
        QCOMPARE(rig.statuses(), "answered unanswered answered");
        rig.folder.write(resultsName, "\xEF\xBB\xBF" + whole.chopped(1).replace("\n", "\r\n\r\n"));
        rig.runAll();
        QCOMPARE(planBatch(rig.order, nullptr)->earlier.count(RowStatus::Answered), 3);
        QCOMPARE(rig.relay.prompts(), "p1, p2, p3, p3");
    }

    void resultsOfOtherRequestsAreNeitherUsedNorOverwritten() {
        BatchRig rig(2);
        rig.runAll();
        const QByteArray written = rig.folder.read(resultsName);
        rig.folder.write("p.txt", "p1\nchanged\n");
        CHECK_CONTAINS(rig.objection(), "the row '2', which then had another prompt");
        rig.folder.write("p.txt", "p1\n");
        CHECK_CONTAINS(rig.objection(), "the row '2', which is not in this batch");
        QCOMPARE(rig.folder.read(resultsName), written);

        rig.folder.write(resultsName, QByteArray(written).replace('\n', '\r'));
        CHECK_CONTAINS(rig.objection(), "Line 1 is not a batch's result");
        rig.folder.write(resultsName, "{my notes}");
        CHECK_CONTAINS(rig.objection(), "Line 1 is not a batch's result");
        rig.order.resultsPath = rig.order.file;
        CHECK_CONTAINS(rig.objection(), "cannot go into the file of prompts");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::BatchTest)
#include "batch_test.moc"
