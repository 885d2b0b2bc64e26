#include "tests/support/check.h"
#include "tests/support/test_gateway.h"

// Limits and budgets as a caller meets them, over HTTP.
namespace headgate::test {
namespace {

constexpr const char* streamed = R"("max_tokens":10,"stream":true)";

} // namespace

class GatewayLimitsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aRefusalNamesTheLimitAndWhenToComeBack() {
        TestGateway rig(withModels("default_plan: free\nplans: {free: {limits: [{requests: 2, per: minute, "
                                   "algorithm: fixed_window}]}}"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        QCOMPARE(rig.send().header("x-ratelimit-remaining-requests"), "1");
        rig.redis.advance(20500ms);
        QCOMPARE(rig.send().header("x-ratelimit-reset-requests"), "39.5s");

        const HttpResult refused =
            rig.send({.headers = {{"x-headgate-max-wait", "10"}}}); // Known to be too short.
        QCOMPARE(refused.status, 429);
        QCOMPARE(refused.errorCode(), "rate_limit_exceeded");
        CHECK_CONTAINS(refused.errorMessage(), "plan free: 2 requests per minute");
        QCOMPARE(refused.header("x-headgate-limit"), "plan free: 2 requests per minute");
        QCOMPARE(refused.header("retry-after"), "40");
        QCOMPARE(refused.header("retry-after-ms"), "39500");
        QCOMPARE(refused.header("x-headgate-wait-ms"), "0");
        QCOMPARE(rig.relay.count(), 2);
        QCOMPARE(rig.redis.today().refused, 1);
        QCOMPARE(rig.lastCall().id, refused.header("x-headgate-call-id"));

        rig.redis.advance(39500ms);
        QCOMPARE(rig.send().status, 200);
    }

    void aCallRefusedForConcurrencyTakesNoRequest() {
        TestGateway rig(withModels("limits: [{requests: 2, per: minute}, {concurrent: 1}]"));
        rig.relay.pause();
        const auto first = rig.begin();
        QTRY_COMPARE(rig.relay.count(), 1);
        QCOMPARE(rig.send().header("x-headgate-limit"), "everyone: 1 concurrent call");
        rig.relay.release();
        QCOMPARE(first->finish().status, 200);
        QCOMPARE(rig.send().status, 200);
        QCOMPARE(rig.redis.buckets({}).front().used.count, 2);
    }

    void aPlaceIsFreedHoweverACallEnds() {
        TestGateway rig(withModels("limits: [{concurrent: 1}]"),
                        [](GatewayOptions& options) { options.relayTimeout = 1500ms; });
        const auto nextCallPasses = [&] {
            rig.relay.adjust({});
            return rig.inFlight() == 0 && rig.send().status == 200;
        };
        rig.relay.pause(2);
        rig.begin({.fields = streamed})->readUntil("data:", 2);
        QTRY_COMPARE(rig.inFlight(), 0);
        QCOMPARE(rig.lastCall().story.errorCode,
                 ""); // It was the caller's leaving that ended it, not the timeout.
        QVERIFY(nextCallPasses());

        rig.relay.pause();
        QCOMPARE(rig.send().status, 504);
        QCOMPARE(rig.lastCall().outcome, Outcome::Unconfirmed);
        QCOMPARE(rig.lastCall().cost, usd("0.000023"));
        QVERIFY(nextCallPasses());

        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.status = 502; });
        QCOMPARE(rig.send().status, 502);
        QCOMPARE(rig.lastCall().cost, Money());
        QVERIFY(nextCallPasses());
    }

    void aCallThatCanNeverFitIsRefusedAtOnce() {
        TestGateway rig(withModels("limits: [{tokens: 1000, per: minute}]"));
        const HttpResult refused = rig.send(waiting(std::string(8000, 'x')));
        QCOMPARE(refused.status, 400);
        QCOMPARE(refused.errorCode(), "request_too_large");
        QCOMPARE(refused.header("x-headgate-wait-ms"), "0");
        QCOMPARE(rig.send({.prompt = std::string(3000, 'x')}).status,
                 200); // More bytes than the limit, but fewer tokens.
    }

    void aGuessAtTheOutputNeverRefusesTheFirstCall() {
        TestGateway rig(withModels("limits: [{tokens: 50, per: minute}]"));
        QCOMPARE(rig.send({.fields = ""}).status, 200);
        QCOMPARE(rig.redis.buckets({}).front().used.count, 110);
        QCOMPARE(rig.send({.fields = ""}).status, 429);
    }

    void nothingIsEverCredited() {
        TestGateway rig(withModels("limits: [{tokens: 5000, per: hour}, {usd: 1, per: day}]"));
        QCOMPARE(rig.send({.fields = R"("max_tokens":-1000000)"}).status, 400);
        QCOMPARE(rig.relay.count(), 0);
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest&) { answer.usage.input = -1'000'000; });
        QCOMPARE(rig.send().status, 200);
        QCOMPARE(rig.lastCall().outcome, Outcome::Estimated);
        QVERIFY(rig.redis.buckets({}).at(0).used.count > 0);
        QVERIFY(rig.redis.buckets({}).at(1).used.count > 0);
    }

    void aTinyBudgetBinds() {
        TestGateway rig(withModels("limits: [{usd: 0.0005, per: day}]"));
        rig.redis.setTime(at("2027-03-10T12:00:00Z"));
        for (int call = 0; call < 4; ++call) {
            QCOMPARE(rig.send().header("x-headgate-cost-usd"), "0.00012");
        }
        const HttpResult tooSmall = rig.send();
        QCOMPARE(tooSmall.errorCode(), "budget_too_small");
        QCOMPARE(tooSmall.header("x-should-retry"), "false");
        CHECK_CONTAINS(tooSmall.errorMessage(), "may cost $0.000126, but $0.00002 is left");

        rig.redis.apply(withModels("limits: [{usd: 0.00048, per: day}]"));
        const HttpResult spent = rig.send();
        QCOMPARE(spent.status, 429);
        QCOMPARE(spent.errorCode(), "insufficient_quota");
        CHECK_CONTAINS(spent.errorMessage(), "resets at 2027-03-11T00:00:00Z");
    }

    void aBudgetHoldsAtAnyConcurrency() {
        TestGateway rig("models: {m: {price: {input: 0, output: 1000}}}\nlimits: [{usd: 0.1, per: day}]");
        rig.options.threads = 2;
        const Gateway second(rig.options);
        rig.relay.pause();
        std::vector<std::unique_ptr<HttpCall>> calls;
        for (int call = 0; call < 100; ++call) {
            calls.push_back(std::make_unique<HttpCall>(call % 2 == 0 ? rig.endpoint() : second.url().endpoint,
                                                       Chat{rig.key}.wire()));
        }
        QTRY_COMPARE(rig.redis.today().refused, 90);
        rig.relay.release();
        QMap<QString, int> outcomes;
        for (const auto& call : calls) {
            ++outcomes[call->finish().errorCode()];
        }
        QCOMPARE(outcomes, (QMap<QString, int>{{"", 10}, {"rate_limit_exceeded", 90}})); // Held is not spent.
        QCOMPARE(rig.relay.count(), 10);
        QCOMPARE(rig.redis.today().spent, usd("0.1"));
    }

    void theGatewaySetsACapOnlyWhereMoneyIsAtStake() {
        const auto capUnder = [](const std::string& limits, const Chat& chat = {.fields = ""}) {
            const TestGateway rig("models: {m: {price: {input: 0, output: 100}, max_output: 30000}}\n" +
                                  limits);
            const HttpResult result = rig.send(chat);
            if (result.status != 200) {
                return result.errorCode().toStdString();
            }
            const std::string sent =
                std::to_string(ApiRequest(rig.relay.received().at(0).body).cap.value_or(0));
            return sent + "/" + result.header("x-headgate-max-output");
        };
        QCOMPARE(capUnder(""), "0/");
        QCOMPARE(capUnder("limits: [{usd: 100, per: day}]"), "30000/30000");
        QCOMPARE(capUnder("limits: [{usd: 10, per: day}]"), "10000/10000");
        QCOMPARE(capUnder("limits: [{usd: 1, per: day}]"), "4096/4096");
        QCOMPARE(capUnder("limits: [{usd: 0.03, per: day}]"), "300/300");
        QCOMPARE(capUnder("limits: [{usd: 0.02, per: day}]"), "budget_too_small");
        QCOMPARE(capUnder("limits: [{usd: 1, per: day}]", {.fields = R"("max_tokens":9000)"}), "9000/");
        QCOMPARE(capUnder("", {.fields = R"("max_tokens":9000,"n":2)",
                               .headers = {{"x-headgate-max-cost", "0.05"}}}),
                 "250/250");
        QCOMPARE(capUnder("default_plan: p\nplans: {p: {max_call_usd: 0.0001}}"), "request_too_large");
    }

    void aTierMovesDownButANamedModelNever() {
        const TestGateway rig(R"(
models:
  m: {price: {input: 1, output: 2}, upstream_name: maker/m, aliases: ["m-20*"], limits: [{requests: 2, per: hour}]}
  n: {price: {input: 10, output: 20}}
  o: {price: {input: 1, output: 2}}
default_plan: p
plans: {p: {models: [m, n]}}
tiers: {t: [o, m, n]}
routes: [{tier: t}]
)");
        QCOMPARE(rig.send({.model = "auto"}).header("x-headgate-model"), "m");
        QCOMPARE(rig.send({.model = "m-2027"}).header("x-headgate-model"), "m");
        const HttpResult moved = rig.send({.model = "t"});
        QCOMPARE(moved.header("x-headgate-model"), "n");
        QCOMPARE(moved.header("x-headgate-cost-usd"), "0.0012");
        QCOMPARE(rig.send({.model = "m"}).status, 429);
        QCOMPARE(rig.send({.model = "o"}).status, 403);
        QCOMPARE(rig.relay.received().at(0).model, "maker/m");
        QCOMPARE(rig.relay.received().at(1).model, "m-2027");
    }

    void aRouteCanFollowTheBudget() {
        const TestGateway rig(
            withModels("limits: [{usd: 0.004, per: day}]\ntiers: {dear: [n], cheap: [m]}\n"
                       "routes: [{when: {budget_used_over: 0.5}, tier: cheap}, {tier: dear}]"));
        std::string models;
        for (int call = 0; call < 3; ++call) {
            models += rig.send({.model = "auto"}).header("x-headgate-model");
        }
        QCOMPARE(models, "nnm");
    }

    void anEditBindsTheNextCallOnEveryGateway() {
        TestGateway rig(withModels(""));
        const Gateway second(rig.options);
        const Chat chat{rig.key, "new"};
        QCOMPARE(rig.send(chat).status, 404);
        rig.redis.apply(withModels("  new: {price: {input: 1, output: 1}}"));
        QCOMPARE(rig.send(chat).status, 200);
        QCOMPARE(send(second.url().endpoint, chat).status, 200);
        rig.redis.apply(
            withModels("  new: {price: {input: 1, output: 1}, limits: [{requests: 2, per: day}]}"));
        QCOMPARE(rig.send(chat).status, 429);
        QCOMPARE(send(second.url().endpoint, chat).status, 429);
    }

    void aLeakyBudgetAsksForPatienceAndIsNeverSpent() {
        const TestGateway rig(withModels("limits: [{usd: 0.01, per: day, algorithm: leaky_bucket}]"));
        QCOMPARE(rig.send().status, 200);
        QCOMPARE(rig.send().errorCode(), "rate_limit_exceeded");
    }

    void aServiceKeyStaysWithinItsOwnPlanAndTeamButNotTheDefaultPlan() {
        TestGateway rig(
            withModels("default_plan: free\nteams: {t: {limits: [{requests: 2, per: day}]}}\n"
                       "plans: {free: {limits: [{requests: 9, per: day}]}, small: {models: [m]}}\n"
                       "users: {listed: {plan: small, team: t}}"),
            [](GatewayOptions& options) { options.consoleKey = "hg-console"; });
        const std::string listed = rig.redis.key("listed", true);
        const auto as = [&](const std::string& name, const std::string& model = "m") {
            return rig.send({.key = listed, .model = model, .headers = {{"x-headgate-user", name}}}).status;
        };
        QCOMPARE((QList{as("ann", "n"), as("ann"), as("bob"), as("cy")}), (QList{403, 200, 200, 429}));
        QCOMPARE(rig.redis.usage({Dimension::Team}).at(0).names.at(0), "t");

        const std::string unlisted = rig.redis.key("app", true);
        QCOMPARE(
            rig.send({.key = unlisted, .headers = {{"x-headgate-user", "di"}, {"x-headgate-plan", "small"}}})
                .status,
            200);
        QVERIFY(rig.redis.buckets(user("app")).empty());
        QCOMPARE(rig.send({.key = "hg-console",
                           .headers = {{"x-headgate-user", "di"}, {"x-headgate-service", "app"}}})
                     .status,
                 200);
        QCOMPARE(rig.lastCall().plan, "small");
    }

    void theTestClientStandsInOnThePlanThatAServiceLastGave() {
        TestGateway rig(withModels("default_plan: free\nplans: {free: {}, pro: {}}"),
                        [](GatewayOptions& options) { options.consoleKey = "own"; });
        const auto planOf = [&](const std::string& name) {
            rig.send({.key = "own", .headers = {{"x-headgate-user", name}}});
            return rig.lastCall().plan;
        };
        QCOMPARE(planOf("cy"), "free");
        QCOMPARE(planOf("cy"), "free");
        rig.send({.key = rig.redis.sharingKey("app"),
                  .headers = {{"x-headgate-user", "cy"}, {"x-headgate-plan", "pro"}}});
        QCOMPARE(planOf("cy"), "pro");
        QCOMPARE(planOf("app"), "");
    }

    void aServiceKeyGivesEachEndUserItsOwnLimits() {
        TestGateway rig(
            withModels("default_plan: free\nplans: {free: {limits: [{requests: 1, per: day}]}, pro: {}}\n"
                       "users: {app: {limits: [{requests: 6, per: day}]}}"));
        const std::string key = rig.redis.key("app", true);
        const auto as = [&](const std::string& name, const std::string& plan = {}) {
            return rig.send({.key = key, .headers = {{"x-headgate-user", name}, {"x-headgate-plan", plan}}})
                .status;
        };
        QCOMPARE((QList{as("ann"), as("ann"), as("bob"), as("cy", "pro"), as("cy", "pro"), as("di", "gold")}),
                 (QList{200, 429, 200, 200, 200, 400}));
        QCOMPARE(rig.send({.key = key, .fields = R"("user":"bob")"}).status, 429);
        QCOMPARE((QList{as(""), as(""), as("ed")}), (QList{200, 200, 429}));
        QCOMPARE(rig.redis.usage({Dimension::User}).size(), 5U);
        QCOMPARE(rig.redis.today().requests, 6);
        QVERIFY(rig.redis.buckets({Subject::Kind::User, "cy", "app"}).empty());

        QCOMPARE(
            rig.send({.headers = {{"x-headgate-user", "someone-else"}, {"x-headgate-plan", "pro"}}}).status,
            200);
        QCOMPARE(rig.lastCall().user, "alice");
        QCOMPARE(rig.lastCall().plan, "free");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::GatewayLimitsTest)
#include "gateway_limits_test.moc"
