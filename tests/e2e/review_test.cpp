#include "core/monitor/trial.h"
#include "tests/support/check.h"
#include "tests/support/program.h"
#include "tests/support/test_gateway.h"

#include <QJsonObject>

// What headgatectl says of an edit before and after it is made.
namespace headgate::test {
namespace {

Finished policy(const TestRedis& redis, const QStringList& arguments, const std::string& input = {}) {
    return ctl(QStringList{"policy"} + arguments, {{"HEADGATE_REDIS_URL", redis.url().c_str()}},
               input.c_str());
}

std::string allowing(int requests) {
    return withModels(fmt::format("limits: [{{requests: {}, per: hour}}]", requests));
}

} // namespace

class ReviewTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void diffAndReplayTellWhatAFileWouldDo() {
        TestGateway rig(allowing(20));
        CHECK_CONTAINS(policy(rig.redis, {"replay", "-"}, allowing(3)).err, "no calls of the last 1h");
        for (int call = 0; call < 5; ++call) {
            rig.send();
        }
        const Finished diff = policy(rig.redis, {"diff", "-"}, allowing(3));
        QCOMPARE(diff.out, "everyone · requests per hour: 20 → 3\n");
        CHECK_CONTAINS(diff.err, "This cuts off everyone at once");
        QCOMPARE(policy(rig.redis, {"diff", "-", "--json"}, allowing(3)).json().at(0)["after"], "3");
        CHECK_CONTAINS(policy(rig.redis, {"diff", "-"}, allowing(20)).err, "Nothing differs");

        const QJsonDocument report = QJsonDocument::fromJson(
            policy(rig.redis, {"replay", "-", "--json", "--since", "5m"}, allowing(3)).out.toUtf8());
        QCOMPARE(report["calls"], 5);
        QCOMPARE(report["before"]["usd"], "0.0006");
        QCOMPARE(report["after"]["usd"], "0.00036");
        QCOMPARE(report["hit_hardest"][0], (QJsonObject{{"name", "alice"}, {"before", 0}, {"after", 2}}));
        CHECK_CONTAINS(policy(rig.redis, {"replay", "-"}, allowing(3)).out.simplified(),
                       "everyone: 3 requests per hour 0 2");
        QCOMPARE(policy(rig.redis, {"replay", "-", "--since", "soon"}, allowing(3)).status, 2);
        QCOMPARE(rig.inspection().rules->version, 1);
    }

    void historyListsEveryDeedAndARollbackIsANewVersion() {
        TestRedis redis;
        CHECK_CONTAINS(policy(redis, {"history"}).err, "There is no workspace");
        policy(redis, {"apply", "-"}, allowing(20));
        policy(redis, {"apply", "-", "--message", "too dear"}, allowing(3));
        redis.key("bob");
        QCOMPARE(policy(redis, {"rollback", "1", "--message", "too tight"}).out,
                 "Applied version 1 again, as version 3.\n");
        QCOMPARE(redis.buckets({}).front().limit.amount.count, 20);

        const QJsonArray history = policy(redis, {"history", "--json"}).json();
        QCOMPARE(history.size(), 4);
        QCOMPARE(history[0]["reason"], "Rolled back to version 1: too tight");
        QVERIFY(history[1]["version"].isNull());
        CHECK_CONTAINS(history[1]["change"].toString(), "for bob");
        QCOMPARE(history[2]["change"], "everyone · requests per hour: 20 → 3");
        QCOMPARE(history[2]["author"], currentOperator().c_str());
        QCOMPARE(history[3]["change"], "Created the workspace");
        QCOMPARE(policy(redis, {"history", "3"}).out, "everyone · requests per hour: 3 → 20\n");
        CHECK_CONTAINS(policy(redis, {"show", "2"}).out, "requests: 3,");

        const Finished unknown = policy(redis, {"rollback", "9"});
        QCOMPARE(unknown.status, 2);
        CHECK_CONTAINS(unknown.err, "There is no version 9");
    }

    void theOldestVersionThatIsKeptCanBeShown() {
        TestRedis redis;
        for (int version = 1; version <= 201; ++version) {
            redis.apply(withModels(fmt::format("limits: [{{requests: {}, per: hour}}]", version)));
        }
        CHECK_CONTAINS(policy(redis, {"history", "1"}).err, "There is no version 1");
        CHECK_CONTAINS(policy(redis, {"history", "2"}).out, "requests per hour: none → 2");
    }

    void aTrialSaysWhatTheGatewayWouldAndTakesNothing() {
        TestGateway rig(allowing(1));
        Workspace viewer({rig.redis.addViewer()});
        const auto trial = [&](const char* model) {
            return rig.redis.wait(tryCall(viewer, {user("alice"), Chat{.model = model}.body()}));
        };
        const Trial first = trial("m");
        QVERIFY(first.goesNow && trial("m").goesNow);
        QCOMPARE(rig.send().status, 200);
        QCOMPARE(first.mostCost, rig.lastCall().held);
        QVERIFY(!trial("m").goesNow);
        CHECK_CONTAINS(trial("m").obstacle, "everyone: 1 request per hour");
        CHECK_CONTAINS(trial("nameless").obstacle, "no model 'nameless'");
        rig.redis.wait(block(rig.redis.workspace(), {user("alice")}, {}));
        CHECK_CONTAINS(trial("m").obstacle, "blocked");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::ReviewTest)
#include "review_test.moc"
