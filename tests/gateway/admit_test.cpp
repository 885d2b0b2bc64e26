#include "core/admin/operations.h"
#include "tests/support/check.h"
#include "tests/support/program.h"
#include "tests/support/test_gateway.h"

// The admit and settle API, for applications that call their provider themselves.
namespace headgate::test {
namespace {

constexpr const char* smallCall = R"("model":"m","input_tokens":1000,"max_output_tokens":500)";

} // namespace

class AdmitTest : public QObject {
    Q_OBJECT

    std::optional<TestGateway> rig_;
    std::string key_;

    HttpResult post(const char* action, const std::string& fields, const std::string& key = {}) {
        const Chat chat{.key = key.empty() ? key_ : key,
                        .headers = {{"x-headgate-user", "ann"}},
                        .path = std::string("/headgate/v1/") + action};
        return HttpCall(rig_->endpoint(), chat.wire("{" + fields + "}")).finish();
    }

    std::string admit(const std::string& more = {}) {
        return post("admit", smallCall + more).json()["hold"].toString().toStdString();
    }

    HttpResult settle(const std::string& hold,
                      const std::string& usage = R"({"input_tokens":900,"output_tokens":50})",
                      const std::string& key = {}) {
        return post("settle", fmt::format(R"("hold":"{}","usage":{})", hold, usage), key);
    }

private Q_SLOTS:
    void init() {
        rig_.emplace(withModels("limits: [{usd: 0.005, per: day}]\ntiers: {t: [n, m]}"));
        rig_->redis.setTime(at("2027-03-10T12:00:00Z"));
        key_ = rig_->redis.sharingKey("app");
    }

    void aHoldOutlivesItsGatewayAndIsBookedOnceAtItsOwnPrice() {
        const std::string hold = admit();
        QCOMPARE(rig_->redis.reading(user("ann")).held, usd("0.002"));
        rig_->gateway.emplace(rig_->options);
        rig_->redis.apply("models: {other: {price: {input: 9, output: 9}}}");
        QCOMPARE(settle(hold).json()["usd"].toString(), "0.001");
        QCOMPARE(settle(hold, R"({"input_tokens":1,"output_tokens":1})").json()["usd"].toString(), "0.001");
        QVERIFY((rig_->redis.today() ==
                 Totals{.requests = 1, .input = 900, .output = 50, .spent = usd("0.001")}));
        QCOMPARE(rig_->inFlight(), 0);
        QCOMPARE(rig_->lastCall().user, "ann");
        QCOMPARE(rig_->relay.count(), 0);
    }

    void holdsCountAgainstTheBudgetAndATierIsResolved() {
        const QJsonDocument open = post("admit", R"("model":"t","input_tokens":1000)").json();
        QCOMPARE(open["model"].toString(), "m");
        QCOMPARE(open["max_output_tokens"].toInt(), 2000);
        QCOMPARE(post("admit", smallCall).errorCode(), "rate_limit_exceeded");
        QCOMPARE(settle(open["hold"].toString().toStdString(), R"({"prompt_tokens":4000})").status, 200);
        QCOMPARE(post("admit", smallCall).errorCode(), "budget_too_small");
    }

    void anAdmissionWithAnIdIsSafeToSendAgain() {
        const std::string hold = admit(R"(,"id":"job-1")");
        QCOMPARE(admit(R"(,"id":"job-1")"), hold);
        QCOMPARE(rig_->inFlight(), 1);
        QCOMPARE(settle(hold).status, 200);
        QCOMPARE(post("admit", std::string(smallCall) + R"(,"id":"job-1")").errorCode(), "hold_ended");
        QCOMPARE(rig_->inFlight(), 0);

        const std::string otherKey = rig_->redis.key("other-app", true);
        QVERIFY(post("admit", std::string(smallCall) + R"(,"id":"job-1")", otherKey).json()["hold"] !=
                hold.c_str());
        QCOMPARE(settle(hold, R"({"input_tokens":0,"output_tokens":0})", otherKey).status, 404);
    }

    void aHoldThatIsNotSettledInTimeIsUnconfirmedUntilItIs() {
        const std::string hold = admit(R"(,"ttl":30)");
        rig_->gateway.reset();
        rig_->redis.advance(29s);
        QCOMPARE(rig_->inFlight(), 1);
        rig_->redis.advance(1s);
        const std::int64_t writes = rig_->redis.writes();
        QCOMPARE(rig_->inFlight(), 0);
        QCOMPARE(rig_->redis.usage({Dimension::User}).at(0).totals.unconfirmed, usd("0.0018"));
        const std::vector<UnconfirmedCall> listed =
            rig_->redis.wait(listUnconfirmed(rig_->redis.workspace()));
        QCOMPARE(rig_->redis.writes(), writes);

        QCOMPARE(rig_->redis.wait(releaseHolds(rig_->redis.workspace(), {listed.at(0).id}, {})).calls, 1);
        QCOMPARE(rig_->redis.today().spent, Money());
        rig_->gateway.emplace(rig_->options);
        QCOMPARE(settle(hold).status, 200);
        QVERIFY((rig_->redis.today() ==
                 Totals{.requests = 1, .input = 900, .output = 50, .spent = usd("0.001")}));
    }

    void aSettledHoldIsKeptSmallAndForgottenAfterItsTime() {
        const auto receiptSize = [this] {
            return rig_->redis.call("HVALS", rig_->redis.workspace().key("receipts")).items.at(0).text.size();
        };
        const std::string hold = admit();
        const std::size_t whileOpen = receiptSize();
        QCOMPARE(settle(hold).status, 200);
        QVERIFY2(receiptSize() < whileOpen / 2,
                 fmt::format("{} of {} bytes", receiptSize(), whileOpen).c_str());
        rig_->redis.advance(601s);
        QTRY_COMPARE(rig_->redis
                         .call("EXISTS", rig_->redis.workspace().key("receipts"),
                               rig_->redis.workspace().key("deadlines"))
                         .integer,
                     0);
        QCOMPARE(settle(hold).status, 404);
        QCOMPARE(rig_->redis.today().requests, 1);
    }

    void badRequestsAreRefusedAndTakeNothing() {
        QCOMPARE(post("admit", smallCall, rig_->key).errorCode(), "service_key_required");
        CHECK_CONTAINS(post("admit", R"("model":"m","input_tokens":1,"max_tokens":5)").errorMessage(),
                       "'max_tokens' is not a field here");
        for (const char* fields : {R"("model":"m")", R"("model":"m","input_tokens":-1)",
                                   R"("model":"m","input_tokens":1,"ttl":0)"}) {
            QCOMPARE(post("admit", fields).status, 400);
        }
        QCOMPARE(rig_->inFlight(), 0);
        const std::string hold = admit();
        for (const char* usage : {"{}", "null", R"({"input_tokens":-900,"output_tokens":0})",
                                  R"({"total_tokens":9,"output_tokens":-1})"}) {
            QCOMPARE(settle(hold, usage).status, 400);
        }
        QCOMPARE(settle("unknown").status, 404);
        QCOMPARE(settle(hold, "{}", rig_->key).status, 403);
        QCOMPARE(rig_->inFlight(), 1);
    }

    void theUsageOfCommonLibrariesIsReadOrRefused() {
        rig_->redis.apply("models: {m: {price: {input: 3, cached_input: 0.3, output: 15}}}");
        const auto usdFor = [&](const char* cached) {
            const HttpResult result =
                settle(admit(), fmt::format(R"({{"input_tokens":81000,"output_tokens":1000,{}}})", cached));
            return result.status == 200 ? result.json()["usd"].toString() : result.errorCode();
        };
        QCOMPARE(usdFor(R"("input_token_details":{"cache_read":80000})"), "0.042");
        QCOMPARE(usdFor(R"("cache_read_tokens":80000,"details":{"cache_read_input_tokens":80000})"), "0.042");
        QVERIFY(rig_->lastCall().isOverHold());
        QCOMPARE(usdFor(R"("queue_time":0.2)"), "0.258");
        QCOMPARE(usdFor(R"("cached_token":80000)"), "invalid_request");
        QCOMPARE(usdFor(R"("input_details":{"cached_tokens":80000})"), "invalid_request");
    }

    void aCallOfUnknownUsageIsUnconfirmedUntilItIsSettled() {
        const std::string hold = admit();
        QCOMPARE(
            post("settle", fmt::format(R"("hold":"{}","unconfirmed":true)", hold)).json()["usd"].toString(),
            "0.0018");
        QCOMPARE(rig_->inFlight(), 0);
        QCOMPARE(settle(hold).status, 200);
        QVERIFY((rig_->redis.today() ==
                 Totals{.requests = 1, .input = 900, .output = 50, .spent = usd("0.001")}));
    }

    void theManualsPythonExampleWorks() {
        const Finished run = Program("python3", {"-B", HEADGATE_SOURCE "/tests/e2e/use_acquire.py"},
                                     {{"PYTHONPATH", HEADGATE_SOURCE "/docs"},
                                      {"HEADGATE_URL", ("http://" + rig_->endpoint().text()).c_str()},
                                      {"HEADGATE_KEY", key_.c_str()}})
                                 .finish();
        QVERIFY2(run.status == 0, qPrintable(run.err));
        QCOMPARE(rig_->redis.today().spent, usd("0.0014"));
        QCOMPARE(rig_->redis.today().unconfirmed, usd("0.0004"));
        QCOMPARE(rig_->redis.today().requests, 4);
        QCOMPARE(rig_->inFlight(), 0);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::AdmitTest)
#include "admit_test.moc"
