#include "tests/support/check.h"
#include "tests/support/test_gateway.h"

// Money as a caller and an invoice see it.
namespace headgate::test {
namespace {

/// Calls as a coding agent does until it is refused, and returns the refusal.
HttpResult runAgent(TestGateway& rig) {
    rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) {
        answer.usage = {.input = 100'000, .output = 5, .cached = 20'000, .cacheWrite = 79'000};
    });
    const Chat turn{.model = "claude-sonnet-4-5-20250929",
                    .fields =
                        R"("max_tokens":32000,"stream":true,"tools":[{"name":"bash","input_schema":{}}])",
                    .prompt = std::string(400'000, 'x'),
                    .path = "/v1/messages"};
    HttpResult result = rig.send(turn);
    for (int call = 0; result.status == 200 && call < 1000; ++call) {
        result = rig.send(turn);
    }
    return result;
}

std::string agentPolicy(const std::string& hold) {
    return "models:\n  sonnet:\n    aliases: [\"claude-sonnet-4-5*\"]\n    max_output: 64000\n"
           "    price: {input: 3, cached_input: 0.3, cache_write: 3.75, output: 15,\n"
           "            above: {input_tokens: 200000, input: 6, cached_input: 0.6, cache_write: 7.5, output: "
           "22.5}}\n"
           "limits: [{usd: 20, per: day, hold: " +
           hold + "}]";
}

} // namespace

class BudgetTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void cachedAndReasoningTokensAreChargedOnce() {
        TestGateway rig("models:\n  m: {price: {input: 1.40, cached_input: 0.26, output: 4.40}}\n"
                        "  n: {price: {input: 0.05, output: 0.40}}");
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest& request) {
            answer.usage = request.model == "m" ? Usage{27'147, 351, 27'146}
                                                : Usage{.input = 17, .output = 482, .reasoning = 448};
        });
        QCOMPARE(rig.send({.fields = ""}).header("x-headgate-cost-usd"), "0.00860376");
        QCOMPARE(rig.send({.model = "n", .fields = ""}).header("x-headgate-cost-usd"), "0.00019365");
        QCOMPARE(rig.redis.usage({Dimension::Model}).at(1).totals.tokens(), 499);
    }

    void aSpentBudgetKeepsAFailingFreeModelsCallsFromThePaidOne() {
        TestGateway rig(
            "models: {free: {price: {input: 0, output: 0}}, paid: {price: {input: 1, output: 1}}}\n"
            "tiers: {t: [free, paid]}\nlimits: [{usd: 0, per: day}]");
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.status = 503; });
        Chat chat = waiting("Hello");
        chat.model = "t";
        chat.headers["x-headgate-max-wait"] = "1";
        QCOMPARE(rig.send(chat).status, 503);
        for (const TestRelay::Received& received : rig.relay.received()) {
            QCOMPARE(received.model, "free");
        }
        QVERIFY((rig.redis.today() == Totals{.requests = 1, .failed = 1}));
    }

    void aFreeModelIsServedPastASpentBudgetWithinItsRateLimits() {
        const TestGateway rig(
            "models: {m: {price: {input: 0, output: 0}, limits: [{requests: 1, per: hour}]}}\n"
            "limits: [{usd: 0, per: day}]");
        QCOMPARE(rig.send({.fields = ""}).status, 200);
        QCOMPARE(rig.send().errorCode(), "rate_limit_exceeded");
    }

    void aCodingAgentStopsOnlyWhenItsNextHoldNoLongerFits() {
        TestGateway rig(agentPolicy("worst_case"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        const HttpResult refusal = runAgent(rig);
        const Money spent = rig.redis.today().spent;
        // The conversation's count and the framing at the rate of a cache write, and the least cap.
        const Money hold = usd("0.50172");
        QCOMPARE(refusal.errorCode(), "budget_too_small");
        QVERIFY(spent <= usd("20") && spent + hold > usd("20"));
        CHECK_CONTAINS(refusal.errorMessage(),
                       fmt::format("may cost {}, but {} is left", hold.text(), (usd("20") - spent).text()));
        QCOMPARE(rig.relay.received().at(0).model, "claude-sonnet-4-5-20250929");
    }

    void aCodingAgentUsesUpABudgetThatHoldsEstimates() {
        TestGateway rig(agentPolicy("estimate"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        QCOMPARE(runAgent(rig).errorCode(), "budget_too_small");
        QVERIFY(rig.redis.today().spent > usd("19") && rig.redis.today().spent <= usd("20"));
    }

    void aThousandEndUsersEachHaveTheirOwnTwenty() {
        TestGateway rig(
            withModels("default_plan: free\nplans: {free: {limits: [{requests: 20, per: minute}]}}"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        const std::string key = rig.redis.key("app", true);
        const auto as = [&](int number) {
            return rig.send({.key = key, .headers = {{"x-headgate-user", fmt::format("user-{}", number)}}});
        };
        for (int number = 0; number < 1000; ++number) {
            QCOMPARE(as(number).header("x-ratelimit-remaining-requests"), "19");
        }
        for (int call = 1; call < 20; ++call) {
            QCOMPARE(as(7).status, 200);
        }
        QCOMPARE((QList{as(7).status, as(8).status}), (QList{429, 200}));
    }

    void aTokenLimitHoldsWhatTheModelsCallsHaveBeenUsing() {
        TestGateway rig(withModels("limits: [{tokens: 10M, per: day}]"));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest& request) {
            answer.usage = {.input = 3000, .output = 20};
            answer.pausesAfter = request.named.user == "last" ? std::optional(0) : std::nullopt;
        });
        const std::string prompt(4000, 'x');
        for (int call = 0; call < 50; ++call) {
            QCOMPARE(rig.send({.fields = "", .prompt = prompt}).status, 200);
        }
        const auto last = rig.begin({.fields = R"("user":"last")", .prompt = prompt});
        QTRY_COMPARE(rig.inFlight(), 1);
        QVERIFY(std::abs(rig.redis.buckets({}).front().held.count - 3020) < 10);
        rig.relay.release();
    }

    void anEstimateIsNotCutToACapThatTheRelayNeverHad() {
        TestGateway rig(withModels(""));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) {
            answer.usage.output = 6000;
            answer.reportsUsage = false;
        });
        QCOMPARE(rig.send({.fields = R"("stream":true)"}).status, 200);
        QVERIFY(rig.lastCall().usage.output >= 6000);
    }

    void usageAboveTheHoldIsBookedInFullAndFlagged() {
        TestGateway rig(withModels("limits: [{usd: 0.001, per: day}]"));
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.usage.output = 5000; });
        QCOMPARE(rig.send().status, 200);
        QVERIFY(rig.lastCall().isOverHold());
        QCOMPARE(rig.redis.today().spent, usd("0.0101"));
        QCOMPARE(rig.send().errorCode(), "insufficient_quota");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::BudgetTest)
#include "budget_test.moc"
