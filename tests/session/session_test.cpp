#include "core/session/jobs.h"
#include "core/session/session.h"
#include "tests/support/check.h"
#include "tests/support/test_gateway.h"

#include <QDir>
#include <QTemporaryDir>

#include <latch>

namespace headgate::test {
namespace {

using State = Status::State;

Profile profileOf(const TestRedis& redis) {
    return {.way = Profile::Way::Connect, .redisUrl = redis.url()};
}

/// Records how jobs end, in order.
struct Outcomes : QObject {
    template <typename Result>
    void start(Session& session, Job<Result> job, const QString& name) {
        session.start(
            std::move(job), this, [this, name] { seen.append(name); },
            [this](const QString& reason) { seen.append(reason); });
    }

    QStringList seen;
};

} // namespace

class SessionTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theResultFollowsTheQueryAndTheTraffic() {
        TestGateway rig(withModels(""));
        Session session;
        session.setQuery(CallsQuery());
        session.open(profileOf(rig.redis));
        QCOMPARE(session.status()->state, State::Connecting);
        QTRY_VERIFY(session.result<CallsResult>());
        QCOMPARE(session.status()->state, State::Live);

        QCOMPARE(rig.send().status, 200);
        QTRY_COMPARE(session.result<CallsResult>()->list.calls.size(), 1U);

        session.setQuery(ModelsQuery());
        QTRY_VERIFY(session.result<ModelsResult>());
        QCOMPARE(session.result<ModelsResult>()->models.size(), 2U);
        QVERIFY(!session.result<CallsResult>());
    }

    void jobsEndInOrderOnTheSessionsThread() {
        TestRedis redis;
        Session session;
        session.open(profileOf(redis));
        QTRY_COMPARE(session.status()->state, State::NoWorkspace);

        Outcomes outcomes;
        outcomes.start(session, job::createWorkspace(), "created");
        outcomes.start(session, Job<void>([](Backend&) { throw Error("broken"); }), "unbroken");
        session.start(
            job::readVersions(), &outcomes,
            [&](const std::vector<AuditEntry>& versions) {
                QCOMPARE(QThread::currentThread(), session.thread());
                outcomes.seen.append(QString::number(versions.size()));
            },
            [](const QString& reason) { QFAIL(qPrintable(reason)); });
        QTRY_COMPARE(outcomes.seen, (QStringList{"created", "broken", "1"}));
        QTRY_COMPARE(session.status()->state, State::Live);
    }

    void aReadOnlyConnectionWritesNothing() {
        TestRedis redis;
        Profile profile = profileOf(redis);
        profile.readOnly = true;
        Session session;
        session.open(profile);
        Outcomes outcomes;
        outcomes.start(session, job::createWorkspace(), "created");
        QTRY_COMPARE(outcomes.seen.size(), 1);
        CHECK_CONTAINS(outcomes.seen.front(), "read-only");
        QCOMPARE(redis.writes(), 0);
    }

    void nothingOfAnEarlierConnectionArrives() {
        TestRedis first;
        first.apply(withModels(""));
        const TestRedis second;
        std::latch switched(1);
        Session session;
        session.open(profileOf(first));
        QTRY_COMPARE(session.status()->state, State::Live);

        Outcomes outcomes;
        outcomes.start(session, Job<void>([&](Backend&) { switched.wait(); }), "first");
        session.open(profileOf(second));
        bool sawFirst = false;
        connect(&session, &Session::updated, [&] { sawFirst = sawFirst || session.status()->rules; });
        switched.count_down();
        outcomes.start(session, job::workspaceAddress(), "second");
        QTRY_COMPARE(outcomes.seen, QStringList{"second"});
        QTRY_COMPARE(session.status()->state, State::NoWorkspace);
        QVERIFY(!sawFirst);
    }

    void aReceiverThatIsGoneIsNotCalled() {
        const TestRedis redis;
        Session session;
        session.open(profileOf(redis));
        bool wasCalled = false;
        {
            const QObject receiver;
            session.start(
                job::workspaceAddress(), &receiver, [&] { wasCalled = true; },
                [&](const QString&) { wasCalled = true; });
        }
        Outcomes outcomes;
        outcomes.start(session, job::workspaceAddress(), "later");
        QTRY_COMPARE(outcomes.seen, QStringList{"later"});
        QVERIFY(!wasCalled);
    }

    void aConnectionThatCannotStartFailsItsJobsWithTheCause() {
        Session session;
        session.open({.way = Profile::Way::Connect, .redisUrl = "gopher://nowhere"});
        Outcomes outcomes;
        outcomes.start(session, job::readVersions(), "read");
        QTRY_COMPARE(outcomes.seen.size(), 1);
        QCOMPARE(session.status()->state, State::Failed);
        QCOMPARE(outcomes.seen.front().toStdString(), session.status()->problem);
    }

    void whatAPowerCutTookFromTheLocalStoreIsAnAlert() {
        const QTemporaryDir home;
        qputenv("XDG_DATA_HOME", home.path().toUtf8());
        const QDir store(EmbeddedRedis::localFolder());
        EmbeddedRedis::persistent(store.path());
        QTRY_VERIFY(store.exists("stopped"));
        QFile log(store.filePath("appendonlydir/appendonly.aof.1.incr.aof"));
        QVERIFY(log.resize(log.size() + 4096));
        {
            Session session;
            session.open({.way = Profile::Way::Local});
            QTRY_COMPARE(session.status()->state, State::Live);
            CHECK_CONTAINS(session.status()->alerts.at(0).message,
                           "4096 bytes of the Local store never reached");
        }
        QTRY_VERIFY(store.exists("stopped"));
    }

    void itsOwnGatewayServesUntilTheSessionEnds() {
        TestRedis redis;
        redis.apply(withModels(""));
        const TestRelay relay;
        Profile profile = profileOf(redis);
        profile.apiUrl = relay.target().url.text();
        profile.apiKey = relay.target().key;
        std::optional<ApiTarget> gateway;
        bool hasRun = false;
        {
            Session session;
            session.open(profile);
            const auto onFailure = [](const QString& reason) { QFAIL(qPrintable(reason)); };
            session.reachGateway(this, [&](const ApiTarget& target) { gateway = target; }, onFailure);
            QTRY_VERIFY(gateway);
            QCOMPARE(HttpCall(gateway->url.endpoint, Chat{redis.key("alice")}.wire()).finish().status, 200);
            session.start(Job<void>([&](Backend&) { hasRun = true; }), this, [] {}, onFailure);
        }
        QVERIFY(hasRun);
        QCOMPARE(relay.count(), 1);
        QVERIFY(
            !failureOf<NetError>([&] { redis.wait(Stream::connect(gateway->url.endpoint, 5s)); }).empty());
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::SessionTest)
#include "session_test.moc"
