#include "core/policy/policy_file.h"
#include "tests/support/check.h"
#include "tests/support/test_limiter.h"

// Whom limits count, and what edits do to them.
namespace headgate::test {

class LimiterTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;
    std::optional<TestLimiter> limiter_;

    void apply(const std::string& rest) { redis_->apply(withModels(rest)); }
    int calls(int count, const Ask& ask = {}) { return limiter_->calls(count, ask); }

private Q_SLOTS:
    void init() {
        redis_.emplace().setTime(at("2027-03-10T09:00:00Z"));
        limiter_.emplace(*redis_);
    }

    void cleanup() { limiter_.reset(); }

    void eachScopeCountsItsOwnCalls() {
        redis_->apply(R"(
models:
  m: {price: {input: 1, output: 2}}
  n: {price: {input: 1, output: 2}, limits: [{requests: 3, per: day}]}
limits: [{requests: 20, per: day}]
plans: {free: {limits: [{requests: 2, per: day}], shared_limits: [{requests: 3, per: day}]}}
teams: {data: {limits: [{requests: 4, per: hour}]}}
users:
  ann: {team: data}
  bob: {team: data}
  cy: {limits: [{requests: 1, per: day, model: n}]}
  di: {plan: free}
  ed: {plan: free}
)");
        const auto obstacle = [&](const Ask& ask) { return limiter_->call(ask).verdict.obstacle.text(); };
        QCOMPARE(calls(3, {"ann"}) + calls(3, {"bob"}), 4);
        QCOMPARE(obstacle({"bob"}), "team data: 4 requests per hour");
        QCOMPARE(calls(2, {"cy", "n"}), 1);
        QCOMPARE(obstacle({"cy", "n"}), "user cy: 1 request per day on n");
        QCOMPARE(calls(2, {"cy", "m"}), 2);
        QCOMPARE(calls(3, {"flo", "n"}), 2);
        QCOMPARE(obstacle({"flo", "n"}), "model n: 3 requests per day");
        QCOMPARE(calls(3, {"di"}), 2);
        QCOMPARE(obstacle({"di"}), "plan free: 2 requests per day");
        QCOMPARE(calls(3, {"ed"}), 1);
        QCOMPARE(obstacle({"ed"}), "plan free, shared: 3 requests per day");
        QCOMPARE(calls(20, {"flo"}), 8);
        QCOMPARE(obstacle({"flo"}), "everyone: 20 requests per day");
    }

    void aPlanGivesEachUserItsOwnAllowance() {
        apply("default_plan: free\nplans: {free: {limits: [{requests: 1000, per: day}]}}");
        std::vector<AdmitRequest> requests;
        for (int number = 0; number < 50; ++number) {
            requests.push_back(limiter_->requestFor({fmt::format("user-{}", number)}));
        }
        int admitted = 0;
        redis_->wait(useUpAll(requests, admitted));
        QCOMPARE(admitted, 50'000);
        QCOMPARE(calls(1001, {"newcomer"}), 1000);
    }

    void aRefusedCallTakesNothingFromAnyLimit() {
        apply(
            "limits: [{requests: 5, per: minute}, {tokens: 500, per: hour, burst: 500}, {usd: 1, per: day}]\n"
            "users: {alice: {limits: [{requests: 1, per: hour}]}}");
        QCOMPARE(calls(4, {.input = 100}), 1);
        const std::vector<BucketReading> shared = redis_->buckets({});
        QCOMPARE(shared.at(0).remaining().count, 4);
        QCOMPARE(shared.at(1).remaining().count, 400);
        QCOMPARE(shared.at(2).remaining().money(), usd("0.9999"));
    }

    void aWatchingLimitCountsButNeverRefuses() {
        apply("limits: [{tokens: 50, per: minute}, {tokens: 20, per: minute, mode: watch}]");
        QCOMPARE(calls(6, {.input = 10}), 5);
        const BucketReading watching = redis_->buckets({}).at(1);
        QCOMPARE(watching.wouldRefuse, 3);
        QCOMPARE(watching.used.count, 20);
    }

    void aChangeOfAmountForgetsNoUsage_data() {
        QTest::addColumn<QString>("algorithm");
        for (const char* algorithm : {"token_bucket", "sliding_window", "fixed_window", "calendar"}) {
            QTest::newRow(algorithm) << algorithm;
        }
    }

    void aChangeOfAmountForgetsNoUsage() {
        QFETCH(const QString, algorithm);
        const auto allow = [&](int amount) {
            apply(fmt::format("limits: [{{concurrent: 9}}, {{requests: {}, per: day, algorithm: {}}}]",
                              amount, algorithm.toStdString()));
        };
        allow(10);
        QCOMPARE(calls(6), 6);
        allow(4);
        QCOMPARE(calls(1), 0);
        allow(10);
        QCOMPARE(calls(9), 4);
    }

    void aChangeOfPlanOrAlgorithmForgetsNoUsage() {
        const std::string plans = "plans:\n  a: {limits: [{requests: 5, per: day}]}\n"
                                  "  b: {limits: [{requests: 8, per: day, algorithm: token_bucket}]}\n"
                                  "  c: {limits: [{requests: 9, per: 24h}]}\ndefault_plan: ";
        apply(plans + "a");
        QCOMPARE(calls(9), 5);
        apply(plans + "b");
        QCOMPARE(calls(9), 3);
        apply(plans + "c");
        QCOMPARE(calls(9), 1);
        apply(plans + "a");
        QCOMPARE(calls(9), 0);
    }

    void aDrainedBucketRefillsByItsNewAlgorithm() {
        apply("limits: [{requests: 24, per: day}]");
        QCOMPARE(calls(25), 24);
        apply("limits: [{requests: 24, per: day, burst: 24}]");
        QCOMPARE(limiter_->call().verdict.obstacle.wait, 1h);
        redis_->advance(1h);
        QCOMPARE(calls(2), 1);
    }

    void aBudgetAddedAtNoonCountsTheMorningAndOtherLimitsStartFull() {
        apply("");
        QCOMPARE(calls(3, {.input = 1000}), 3);
        const Ticket inFlight = limiter_->admit({.input = 1000});
        apply("users: {alice: {limits: [{usd: 0.005, per: day}, {requests: 2, per: hour}]}}");
        QCOMPARE(redis_->buckets(user("alice")).at(0).remaining().money(), usd("0.001"));
        QCOMPARE(redis_->buckets(user("alice")).at(1).remaining().count, 2);
        QCOMPARE(calls(2, {.input = 1000}), 1);
    }

    void aCallPlannedUnderOldRulesIsNotAdmitted() {
        apply("");
        const AdmitRequest planned = limiter_->requestFor({});
        apply("limits: [{requests: 0, per: day}]");
        QCOMPARE(redis_->wait(limiter_->limiter().admit(planned)).kind, Verdict::Kind::StaleRules);
        QCOMPARE(redis_->reading({}).inFlight, 0);
    }

    void twoOperatorsCannotOverwriteEachOther() {
        const auto applyOn = [&](PolicyVersion base, const std::string& rest) {
            return redis_->wait(
                applyPolicy(redis_->workspace(), {readPolicy(withModels(rest)).policy, base}));
        };
        QCOMPARE(applyOn(0, ""), 1);
        QCOMPARE(applyOn(1, "limits: [{concurrent: 1}]"), 2);
        const std::int64_t writes = redis_->writes();
        CHECK_CONTAINS(failureOf<PolicyConflict>([&] { applyOn(1, "limits: [{concurrent: 7}]"); }),
                       "now at version 2");
        QCOMPARE(redis_->writes(), writes);
    }

    void aFreeModelPassesASpentBudgetButNotARateLimit() {
        apply("  free: {price: {input: 0, output: 0}}\nlimits: [{usd: 0.001, per: day}, {requests: 3, per: "
              "minute}]");
        QCOMPARE(calls(2, {.input = 1000}), 1);
        QCOMPARE(calls(5, {.model = "free", .input = 1000, .cap = 1000}), 2);
    }

    void aWorkspaceInANewerFormatIsLeftAlone() {
        apply("");
        const AdmitRequest planned = limiter_->requestFor({});
        redis_->call("HSET", redis_->workspace().key("meta"), "format", std::to_string(workspaceFormat + 1));
        const std::int64_t writes = redis_->writes();
        CHECK_CONTAINS(failureOf([&] { redis_->wait(limiter_->limiter().admit(planned)); }),
                       "newer Headgate");
        CHECK_CONTAINS(failureOf([&] { apply(""); }), "newer Headgate");
        QCOMPARE(redis_->writes(), writes);
    }

private:
    Task<> useUp(AdmitRequest request, int& admitted) {
        Limiter& limiter = limiter_->limiter();
        const Bill nothing;
        const CallStory story;
        while (true) {
            request.id = limiter.newCallId();
            if (const Verdict verdict = co_await limiter.admit(request);
                verdict.kind != Verdict::Kind::Admitted) {
                co_return;
            }
            ++admitted;
            co_await limiter.settle(request, nothing, story);
        }
    }

    Task<> useUpAll(const std::vector<AdmitRequest>& requests, int& admitted) {
        TaskGroup users(redis_->loop().executor());
        for (const AdmitRequest& request : requests) {
            users.spawn(useUp(request, admitted));
        }
        co_await users.join();
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::LimiterTest)
#include "limiter_test.moc"
