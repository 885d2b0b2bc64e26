#include "core/admin/operations.h"
#include "core/alerts/alert_sender.h"
#include "tests/support/check.h"
#include "tests/support/look.h"
#include "tests/support/test_limiter.h"

#include <QJsonDocument>
#include <QTcpServer>
#include <QTcpSocket>

namespace headgate::test {
namespace {

/// Takes posts as Slack does, after turning down so many.
class Hook : public QTcpServer {
public:
    explicit Hook(int failures = 0) : failures_(failures) {
        listen(QHostAddress::LocalHost);
        connect(this, &QTcpServer::newConnection, this, [this] {
            QTcpSocket* caller = nextPendingConnection();
            connect(caller, &QTcpSocket::readyRead, this, [this, caller] { answer(caller); });
        });
    }

    Webhook address() const {
        return Webhook::parse(fmt::format("http://127.0.0.1:{}/services/secret?wait=1", serverPort()));
    }

    QStringList texts;

private:
    void answer(QTcpSocket* caller) {
        if (!caller->peek(caller->bytesAvailable()).endsWith('}')) {
            return;
        }
        const QByteArray request = caller->readAll();
        const bool takes = failures_-- <= 0 && request.startsWith("POST /services/secret?wait=1 ");
        if (takes) {
            texts.append(QJsonDocument::fromJson(request.mid(request.indexOf('{')))["text"].toString());
        }
        caller->write(takes ? "HTTP/1.1 200 OK\r\ncontent-length: 0\r\n\r\n"
                            : "HTTP/1.1 500 No\r\ncontent-length: 0\r\n\r\n");
    }

    int failures_;
};

} // namespace

class AlertsTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;

    std::string alerts() {
        std::vector<std::string> messages;
        const StatusPtr status = look(redis_->address()).status;
        for (const ActiveAlert& alert : status->alerts) {
            messages.push_back(alert.message);
        }
        return joined(messages, " ");
    }

    /// Every ten seconds, a call that costs a cent and one that ends as it is told to.
    void traffic(TestLimiter& limiter, Duration span, Outcome other) {
        for (Duration passed{}; passed < span; passed += 10s) {
            limiter.heartbeat();
            limiter.call({.input = 10'000});
            redis_->wait(limiter.limiter().book(limiter.requestFor({}), other, "m", {}));
            redis_->advance(10s);
        }
    }

private Q_SLOTS:
    void init() { redis_.emplace().setTime(at("2027-03-10T12:00:00Z")); }

    void budgetAlertsFollowSpendAndPace() {
        redis_->apply(withModels(
            "limits: [{usd: 5, per: day}]\nusers: {alice: {limits: [{usd: 0.2, per: 12h}]}}\n"
            "alerts: [{when: budget_used_over, value: 0.8}, {when: budget_runs_out_within, value: 2h}]"));
        TestLimiter limiter(*redis_);
        QCOMPARE(alerts(), "");
        traffic(limiter, 3min, Outcome::Reported);
        QCOMPARE(alerts(), "A budget is 90% used (user alice: $0.20 per 12h). "
                           "At this pace a budget runs out at 13:23 UTC (everyone: $5 per day).");
    }

    void aShareAlertsOnlyOnceItHasLasted() {
        redis_->apply(withModels("alerts: [{when: refused_share_over, value: 0.1, for: 2m}, {when: "
                                 "relay_error_share_over, value: 0.05}]"));
        TestLimiter limiter(*redis_);
        traffic(limiter, 3min, Outcome::Reported);
        traffic(limiter, 1min, Outcome::Refused);
        QCOMPARE(alerts(), "");
        traffic(limiter, 2min, Outcome::Refused);
        QCOMPARE(alerts(), "50% of calls are being refused.");
        traffic(limiter, 70s, Outcome::Failed);
        QCOMPARE(alerts(), "50% of calls are failing at the relay.");
    }

    void aWebhookHearsOfEachEventOnceAndOfItsEnd() {
        redis_->apply(withModels("users: {\"<!channel>\": {limits: [{usd: 0.01, per: day}]}}\nalerts: "
                                 "[{when: budget_used_over, value: 0.5}]"));
        Hook hook(1);
        std::array<std::optional<AlertSender>, 3> gateways;
        for (auto& sender : gateways) {
            sender.emplace(redis_->address(), hook.address(), 5ms);
        }
        TestLimiter limiter(*redis_);
        limiter.call({"<!channel>", "m", 9000});
        const QString raised = "A budget is 90% used (user &lt;!channel&gt;: $0.01 per day).";
        QTRY_COMPARE(hook.texts, QStringList{"Headgate (default): " + raised});
        QTRY_COMPARE(redis_->call("KEYS", "*alerts:*").items.size(), 1U);

        gateways[0].reset(); // Whichever of them spoke, one that is left takes over and repeats nothing.
        gateways[1].reset();
        redis_->advance(21s);
        redis_->wait(resetBuckets(redis_->workspace(), user("<!channel>"), {}));
        QTRY_VERIFY((redis_->advance(31s), hook.texts.size() > 1));
        QCOMPARE(hook.texts.mid(1), QStringList{"Headgate (default): Cleared: " + raised});
    }

    void oneGatewayTellsOfRedisBeingAway() {
        redis_->apply(withModels(""));
        Hook hook;
        const AlertSender first(redis_->address(), hook.address(), 5ms);
        const AlertSender second(redis_->address(), hook.address(), 5ms);
        QTRY_COMPARE(redis_->call("EXISTS", redis_->workspace().key("speakers")).integer, 1);
        redis_->call("ACL", "SETUSER", "default", "-evalsha", "-eval");
        QTRY_COMPARE(hook.texts.size(), 1);
        redis_->call("ACL", "SETUSER", "default", "+@all");
        QTRY_COMPARE(hook.texts.size(), 2);
        CHECK_CONTAINS(hook.texts.first(), "Redis is unreachable");
        CHECK_CONTAINS(hook.texts.last(), "Cleared: Redis answers again");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::AlertsTest)
#include "alerts_test.moc"
