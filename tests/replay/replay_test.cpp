#include "core/policy/policy_file.h"
#include "core/replay/cut_offs.h"
#include "core/replay/reach.h"
#include "core/replay/replay.h"
#include "tests/support/check.h"
#include "tests/support/test_gateway.h"
#include "tests/support/test_limiter.h"

#include <random>

namespace headgate::test {
namespace {

const Instant noon = at("2027-03-10T12:00:00Z");

PolicyPtr policyOf(const std::string& rest) {
    return std::make_shared<const Policy>(readPolicy(withModels(rest)).policy);
}

ReplayReport replayOn(TestRedis& redis, const std::string& rest, Duration span = 1h) {
    const RecordingPtr recording = redis.wait(record(redis.workspace(), span, mostCallsReplayed));
    return replay(redis.loop(), redis.workspace(), *recording, policyOf(rest));
}

std::string cutOffs(TestRedis& redis, const std::string& rest) {
    const RecordingPtr recording = redis.wait(record(redis.workspace(), 1h, mostCallsForCutOffs));
    return joined(redis.wait(findCutOffs(redis.workspace(), *recording, policyOf(rest))), "\n");
}

std::string countsText(const std::vector<ReplayReport::Count>& counts) {
    std::vector<std::string> lines;
    lines.reserve(counts.size());
    for (const auto& [name, calls] : counts) {
        lines.push_back(fmt::format("{} {}>{}", name, calls.before, calls.after));
    }
    return joined(lines);
}

/// The same seeded calls every time: a few users call much more than the others, and at uneven times.
struct Traffic {
    explicit Traffic(const std::string& policy) : rig(withModels(policy)) {
        std::minstd_rand random(7);
        rig.relay.adjust([](RelayAnswer& answer, const ApiRequest& request) {
            answer.usage.input = std::ssize(request.prompt) / 4;
            answer.usage.output = 5 + std::ssize(request.prompt) % 6;
        });
        const std::string service = rig.redis.key("app", true);
        for (Instant time = noon; time < noon + 10min;
             time += fromSeconds(std::exponential_distribution(2.5)(random))) {
            rig.redis.setTime(time);
            const auto user = std::min(random() % 12, random() % 12);
            const char* model = std::array{"m", "n", "auto"}.at(random() % 3);
            refused += rig.send({.key = service,
                                 .model = model,
                                 .headers = {{"x-headgate-user", fmt::format("user-{}", user)}},
                                 .prompt = std::string(100 + random() % 800, 'a')})
                                   .status == 200
                           ? 0
                           : 1;
        }
    }

    TestGateway rig;
    std::int64_t refused = 0;
};

constexpr std::string_view routed = "tiers: {best: [n, m], cheap: [m]}\n"
                                    "routes: [{when: {budget_used_over: 0.5}, tier: cheap}, {tier: best}]\n";

std::string perUser(std::string_view limits) {
    return fmt::format("{}default_plan: p\nplans: {{p: {{limits: [{}]}}}}", routed, limits);
}

} // namespace

class ReplayTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void predictsTheRefusalsOfReallyRunningUnderAnotherLimit_data() {
        QTest::addColumn<std::string>("recorded");
        QTest::addColumn<std::string>("changed");
        QTest::newRow("a new window") << perUser("") << perUser("{requests: 12, per: minute}");
        QTest::newRow("a lower bucket") << perUser("{requests: 20, per: minute, burst: 5}")
                                        << perUser("{requests: 8, per: minute, burst: 3}");
        QTest::newRow("a higher window")
            << perUser("{requests: 5, per: minute}") << perUser("{requests: 15, per: minute}");
        QTest::newRow("tokens") << perUser("")
                                << perUser("{tokens: 2000, per: minute, algorithm: fixed_window}");
        QTest::newRow("one model") << perUser("") << perUser("{requests: 4, per: minute, model: n}");
        QTest::newRow("a budget that moves routes") << perUser("") << perUser("{usd: 0.06, per: day}");
    }

    void predictsTheRefusalsOfReallyRunningUnderAnotherLimit() {
        QFETCH(std::string, recorded);
        QFETCH(std::string, changed);
        Traffic first(recorded);
        const ReplayReport report = replayOn(first.rig.redis, changed);
        Traffic second(changed);
        const auto isWithinOnePercent = [](std::int64_t predicted, std::int64_t real) {
            return std::abs(predicted - real) * 100 <= real;
        };
        QVERIFY(second.refused > 100);
        QVERIFY2(isWithinOnePercent(report.totals.after.refused, second.refused),
                 fmt::format("{} were predicted, and {} refused", report.totals.after.refused, second.refused)
                     .c_str());
        QCOMPARE(report.totals.before.refused, first.refused);
        QCOMPARE(report.refusedAtTheTime, first.refused);
        QCOMPARE(report.totals.before.spent, first.rig.redis.today().spent);
        QVERIFY(
            isWithinOnePercent(report.totals.after.spent.nanos(), second.rig.redis.today().spent.nanos()));
        QCOMPARE(report.refusalsByUser.empty(), second.refused < first.refused);
    }

    void calendarLimitsStartFromTheLedgerAsItStoodThen_data() {
        QTest::addColumn<std::string>("limit");
        QTest::addColumn<int>("refused");
        QTest::newRow("a day") << std::string("limits: [{requests: 7, per: day}]") << 2;
        QTest::newRow("a week") << std::string("users: {alice: {limits: [{requests: 7, per: week}]}}") << 4;
        QTest::newRow("a month") << std::string("limits: [{requests: 7, per: month, model: m}]") << 5;
        QTest::newRow("money") << std::string("limits: [{usd: 0.001, per: day}]") << 1;
    }

    void calendarLimitsStartFromTheLedgerAsItStoodThen() {
        QFETCH(std::string, limit);
        QFETCH(int, refused);
        TestGateway rig(withModels(""));
        for (const auto& [time, calls] :
             {std::pair(noon - 7 * 24h, 1), {noon - 24h, 2}, {noon - 3h, 3}, {noon, 6}}) {
            for (int call = 0; call < calls; ++call) {
                rig.redis.setTime(time + call * 1s);
                rig.send();
            }
        }
        const RecordingPtr recording = rig.redis.wait(record(rig.redis.workspace(), 1h, mostCallsReplayed));
        rig.send(); // It is in the ledger by the time that is read, and must not count.
        const ReplayReport report =
            replay(rig.redis.loop(), rig.redis.workspace(), *recording, policyOf(limit));
        QCOMPARE(report.calls, 6);
        QCOMPARE(report.totals.after.refused, refused);
    }

    void onlyLimitsThatTheCallsCanReachAreCountedOn_data() {
        QTest::addColumn<std::string>("limit");
        QTest::addColumn<int>("reached");
        const auto row = [](const char* limit, int reached) {
            QTest::newRow(limit) << std::string(limit) << reached;
        };
        row("requests: 3, per: minute", 0);
        row("requests: 2, per: minute", 1);
        row("requests: 2, per: minute, mode: watch", 0);
        row("requests: 100, per: minute, burst: 2", 1);
        row("requests: 100, per: minute, algorithm: leaky_bucket", 1);
        row("concurrent: 3", 0);
        row("concurrent: 2", 1);
        row("tokens: 1000000, per: minute", 0);
        row("tokens: 200, per: minute", 1);
        row("usd: 1000, per: day", 0);
        row("usd: 1000, per: day, pace: true", 1);
        row("usd: 0.001, per: day", 0);
        row("usd: 0.0003, per: day", 1);
    }

    void onlyLimitsThatTheCallsCanReachAreCountedOn() {
        QFETCH(std::string, limit);
        QFETCH(int, reached);
        TestGateway rig(withModels(""));
        const std::string bob = rig.redis.key("bob");
        for (const Chat& chat : {Chat(), Chat(), Chat(), Chat{bob}}) {
            rig.send(chat);
        }
        const RecordingPtr recording = rig.redis.wait(record(rig.redis.workspace(), 1h, mostCallsReplayed));
        const PolicyPtr policy =
            policyOf(fmt::format("default_plan: p\nplans: {{p: {{limits: [{{{}}}]}}}}", limit));
        QCOMPARE(std::ssize(reachOf(replan(*recording, *policy), {}, *policy).limits), reached);
    }

    void usersWhoCannotReachTheirLimitDoNotCountAgainstEachOthers() {
        TestGateway rig(withModels(""));
        rig.redis.setTime(noon);
        for (const char* name : {"ann", "bob", "cy", "ann", "bob", "cy", "ann"}) {
            rig.send({.key = rig.redis.key(name)});
            rig.redis.advance(1s);
        }
        const std::string plan = "default_plan: p\nplans: {p: {limits: [{requests: 2, per: day}]}}\n";
        QCOMPARE(replayOn(rig.redis, plan).totals.after.refused, 1);
        QCOMPARE(replayOn(rig.redis, plan + "limits: [{requests: 4, per: day}]").totals.after.refused, 3);
    }

    void callsUnderAGenerousPlanCountAgainstTheSameUsersTightOne() {
        const auto plans = [](std::string_view tight) {
            return fmt::format("plans: {{wide: {{limits: [{{requests: 900, per: hour}}]}}, tight: {{{}}}}}",
                               tight);
        };
        TestGateway rig(withModels(plans("")));
        rig.redis.setTime(noon);
        const std::string service = rig.redis.key("app", true);
        for (const char* plan : {"wide", "wide", "tight"}) {
            rig.send({.key = service, .headers = {{"x-headgate-user", "dan"}, {"x-headgate-plan", plan}}});
            rig.redis.advance(1s);
        }
        QCOMPARE(replayOn(rig.redis, plans("limits: [{requests: 2, per: hour}]")).totals.after.refused, 1);
    }

    void callsWaitByPriorityAcrossRunsAndAreRefusedWhenTheirTimeIsUp() {
        const std::string plan =
            "default_plan: p\nplans: {p: {max_priority: critical}}\nqueue: {normal: 25s, critical: 25s}\n";
        TestGateway rig(withModels(plan));
        rig.redis.setTime(noon + 12h - 5s);
        for (const char* name : {"first", "second", "late", "urgent"}) {
            Chat chat = waiting("Hello", name == std::string_view("urgent") ? "critical" : "normal");
            chat.key = rig.redis.key(name);
            rig.send(chat);
            rig.redis.advance(1s);
        }
        const ReplayReport report = replayOn(rig.redis, plan + "limits: [{requests: 1, per: 10s, burst: 1}]");
        QCOMPARE(countsText(report.refusalsByUser), "late 0>1");
        QCOMPARE(countsText(report.refusalsByCause), "everyone: 1 request per 10s 0>1");
        QCOMPARE(report.totals.after.waited, 2);
        QCOMPARE(report.totals.after.longestWait, Duration(19s));
        QCOMPARE(report.totals.before.waited, 0);
    }

    void callsInFlightKeepOthersWaitingForAsLongAsTheyTook_data() {
        QTest::addColumn<int>("secondsToMidnight");
        QTest::newRow("within a run") << 3600;
        QTest::newRow("across runs") << 2;
    }

    void callsInFlightKeepOthersWaitingForAsLongAsTheyTook() {
        QFETCH(int, secondsToMidnight);
        TestGateway rig(withModels(""));
        rig.redis.setTime(noon + 12h - secondsToMidnight * 1s);
        rig.relay.pause();
        const auto first = rig.begin(waiting("first"));
        QTRY_COMPARE(rig.relay.count(), 1);
        rig.redis.advance(1s);
        const auto second = rig.begin(waiting("second"));
        QTRY_COMPARE(rig.relay.count(), 2);
        rig.redis.advance(4s);
        rig.relay.release();
        first->finish();
        second->finish();
        const ReplayReport report = replayOn(rig.redis, "limits: [{concurrent: 1}]");
        QCOMPARE(report.totals.after.refused, 0);
        QCOMPARE(report.totals.after.longestWait, Duration(4s));
    }

    void aBudgetThatIsAheadOfItsPaceSendsCallsToTheCheapestModel() {
        const std::string tier = "tiers: {best: [n, m]}\n";
        TestGateway rig(withModels(tier));
        rig.redis.setTime(noon - 12h + 1min);
        for (int call = 0; call < 4; ++call) {
            rig.send({.model = "best"});
            rig.redis.advance(1s);
        }
        const ReplayReport report = replayOn(rig.redis, tier + "limits: [{usd: 0.02, per: day, pace: true}]");
        QCOMPARE(countsText(report.callsByModel), "m 0>2, n 4>2");
    }

    void aScheduleAndMidnightTakeEffectAtTheirTimes() {
        TestGateway rig(withModels(""));
        for (int call = 0; call < 8; ++call) {
            rig.redis.setTime(noon + 12h - 4min + call * 1min);
            rig.send();
        }
        QCOMPARE(replayOn(rig.redis, "limits: [{requests: 3, per: day}]").totals.after.refused, 2);
        QCOMPARE(
            replayOn(
                rig.redis,
                "limits: [{requests: 9, per: minute, schedule: [{from: '23:59', to: '00:02', amount: 0}]}]")
                .totals.after.refused,
            3);
    }

    void routesThatReadThePromptKeepTheirCallsAndNewOnesAreSaidToBeGuessed() {
        const auto routes = [](std::string_view first) {
            return fmt::format("tiers: {{dear: [n], cheap: [m]}}\nroutes: [{}, {{tier: cheap}}]", first);
        };
        TestGateway rig(withModels(routes("{when: {matches: prove}, tier: dear}")));
        for (const char* prompt : {"Prove it", "Hi", "Hi"}) {
            rig.send({.model = "auto", .prompt = prompt});
        }
        const ReplayReport kept = replayOn(rig.redis, routes("{when: {matches: prove}, tier: cheap}"));
        QCOMPARE(countsText(kept.callsByModel), "m 2>3, n 1>0");
        QCOMPARE(kept.totals.before.spent, usd("0.00144"));
        QCOMPARE(kept.totals.after.spent, usd("0.00036"));
        QVERIFY(!joined(kept.assumptions).contains("Prompts are not recorded"));
        CHECK_CONTAINS(joined(replayOn(rig.redis, routes("{when: {matches: hi}, tier: dear}")).assumptions),
                       "Prompts are not recorded");
    }

    void aViewerCanReplayAndNothingIsWritten() {
        TestRedis redis;
        redis.apply(withModels("limits: [{usd: 5, per: day}]"));
        TestLimiter(redis).calls(5, {.input = 10, .cap = 10});
        Workspace viewer({redis.addViewer()});
        const std::int64_t writes = redis.writes();
        const RecordingPtr recording = redis.wait(record(viewer, 1h, mostCallsReplayed));
        const PolicyPtr draft = policyOf("limits: [{requests: 2, per: day}]");
        QCOMPARE(replay(redis.loop(), viewer, *recording, draft).totals.after.refused, 3);
        QCOMPARE(redis.wait(findCutOffs(viewer, *recording, draft)).size(), 1U);
        QCOMPARE(redis.writes(), writes);

        const std::stop_source stop;
        stop.request_stop();
        CHECK_CONTAINS(
            failureOf<Cancelled>([&] { replay(redis.loop(), viewer, *recording, draft, stop.get_token()); }),
            "cancelled");
    }

    void anEditThatWouldCutSomeoneOffAtOnceIsNamed() {
        const auto plan = [](std::string_view fields) {
            return fmt::format("default_plan: p\nplans: {{p: {{{}}}}}\n", fields);
        };
        const std::string current = plan("limits: [{requests: 20, per: hour}]");
        TestGateway rig(withModels(current));
        rig.redis.setTime(noon);
        const std::string bob = rig.redis.key("bob");
        for (const Chat& chat : {Chat(), Chat(), Chat(), Chat{bob, "n"}}) {
            rig.send(chat);
        }
        QCOMPARE(cutOffs(rig.redis, plan("limits: [{requests: 4, per: hour}]")), "");
        QCOMPARE(cutOffs(rig.redis, plan("limits: [{requests: 1, per: hour, mode: watch}]")), "");
        QCOMPARE(cutOffs(rig.redis, plan("limits: [{requests: 3, per: hour}]")),
                 "This cuts off alice at once, for up to 61 min: a limit is used up already (plan p: 3 "
                 "requests per hour).");
        CHECK_CONTAINS(cutOffs(rig.redis, plan("limits: [{requests: 1, per: hour}]")),
                       "alice and 1 other at once");
        CHECK_CONTAINS(cutOffs(rig.redis, current + "limits: [{usd: 0.001, per: day}]"),
                       "cuts off everyone at once, for up to 12.0 h");
        CHECK_CONTAINS(cutOffs(rig.redis, current + "users: {carol: {limits: [{tokens: 0, per: day}]}}"),
                       "cuts off carol at once: a limit allows nothing");
        CHECK_CONTAINS(cutOffs(rig.redis, plan("models: [m]")),
                       "Calls that bob made lately would be refused: The plan 'p' does not include 'n'");
        rig.redis.apply(withModels("plans: {gold: {}}"));
        rig.send({.key = rig.redis.key("app", true),
                  .headers = {{"x-headgate-user", "dan"}, {"x-headgate-plan", "gold"}}});
        QCOMPARE(cutOffs(rig.redis, ""),
                 "Calls that dan of app made lately would be refused: The policy has no plan 'gold'.");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::ReplayTest)
#include "replay_test.moc"
