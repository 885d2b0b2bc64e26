#include "core/policy/policy_file.h"
#include "core/session/reviewer.h"
#include "tests/support/check.h"
#include "tests/support/redis_process.h"
#include "tests/support/test_gateway.h"

namespace headgate::test {
namespace {

using Stage = Review::Stage;

std::string allowing(int requests) {
    return withModels(fmt::format("limits: [{{requests: {}, per: hour}}]", requests));
}

PolicyPtr policyAllowing(int requests) {
    return std::make_shared<const Policy>(readPolicy(allowing(requests)).policy);
}

/// Three calls under a limit of 100 an hour.
struct Rig : TestGateway {
    Rig() : TestGateway(allowing(100)) {
        for (int call = 0; call < 3; ++call) {
            send();
        }
    }

    Reviewer::Order orderFor(PolicyPtr draft) const {
        return {policyAllowing(100), std::move(draft), redis.address(), 1h};
    }
};

const Review& finished(const Reviewer& reviewer) {
    await("the review ends", [&] { return reviewer.review().stage == Stage::Done; });
    return reviewer.review();
}

} // namespace

class ReviewerTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aDraftIsComparedWarnedOfAndReplayed() {
        const Rig rig;
        Reviewer reviewer;
        std::vector<Stage> stages;
        connect(&reviewer, &Reviewer::changed, [&] { stages.push_back(reviewer.review().stage); });
        reviewer.start(rig.orderFor(policyAllowing(1)));

        const Review& review = finished(reviewer);
        CHECK_CONTAINS(summary(review.changes), "100 → 1");
        QVERIFY(review.canOnlyWatch);
        CHECK_CONTAINS(review.cutOffs.at(0), "This cuts off everyone at once");
        QCOMPARE(review.replay.value().totals.after.refused, 2);
        stages.erase(std::ranges::unique(stages).begin(), stages.end());
        QCOMPARE(stages, (std::vector{Stage::Checking, Stage::Checked, Stage::Replaying, Stage::Done}));
    }

    void aFaultyDraftIsNotReplayed() {
        const Rig rig;
        Policy draft = *policyAllowing(100);
        draft.users["bob"].plan = "none";
        Reviewer reviewer;
        reviewer.start(rig.orderFor(std::make_shared<const Policy>(draft)));
        CHECK_CONTAINS(finished(reviewer).fault, "There is no plan 'none'");
        QCOMPARE(reviewer.review().fault, findFaultIn(writePolicy(draft)));
        QVERIFY(!reviewer.review().replay);
    }

    void onlyTheNewestDraftIsReported() {
        const Rig rig;
        Reviewer reviewer;
        reviewer.start(rig.orderFor(policyAllowing(1)));
        await("the replay begins", [&] { return reviewer.review().stage >= Stage::Replaying; });
        for (int requests = 20; requests >= 2; --requests) {
            reviewer.start(rig.orderFor(policyAllowing(requests)));
        }
        std::set<std::string> reported;
        connect(&reviewer, &Reviewer::changed,
                [&] { reported.insert(reviewer.review().changes.at(0).after); });
        QCOMPARE(finished(reviewer).replay.value().totals.after.refused, 1);
        QCOMPARE(reported, std::set<std::string>{"2"});
    }

    void aResetDropsTheWorkUnderWayAndTheRecording() {
        const Rig rig;
        Reviewer reviewer;
        reviewer.start(rig.orderFor(policyAllowing(1)));
        await("the replay begins", [&] { return reviewer.review().stage >= Stage::Replaying; });
        reviewer.reset();
        QVERIFY(reviewer.review().changes.empty());

        rig.send();
        reviewer.start(rig.orderFor(policyAllowing(2)));
        QCOMPARE(finished(reviewer).replay.value().calls, 4);
    }

    void withoutRedisTheDraftIsStillChecked() {
        Reviewer reviewer;
        reviewer.start({policyAllowing(100), policyAllowing(1), WorkspaceAddress{{unusedEndpoint()}}, 1h});
        CHECK_CONTAINS(finished(reviewer).replayFailure, "Redis");
        QCOMPARE(reviewer.review().changes.size(), 1U);
        QCOMPARE(reviewer.review().fault, "");
    }

    void aReviewerThatEndsInAReplayReportsNoMore() {
        const Rig rig;
        Stage last = Stage::Checking;
        auto reviewer = std::make_unique<Reviewer>();
        QEventLoop untilReplaying;
        connect(reviewer.get(), &Reviewer::changed, [&] {
            last = reviewer->review().stage;
            if (last >= Stage::Replaying) {
                untilReplaying.quit();
            }
        });
        reviewer->start(rig.orderFor(policyAllowing(1)));
        untilReplaying.exec();
        const Stage reached = last;
        reviewer = nullptr;
        QCoreApplication::processEvents();
        QCOMPARE(last, reached);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::ReviewerTest)
#include "reviewer_test.moc"
