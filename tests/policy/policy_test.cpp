#include "core/base/files.h"
#include "core/base/yaml_node.h"
#include "core/demo/cast.h"
#include "core/policy/diff.h"
#include "core/policy/policy_file.h"
#include "tests/support/check.h"
#include "tests/support/test_redis.h"

#include <QJsonDocument>

namespace headgate::test {
namespace {

std::string everyFieldText() {
    return userFileText(HEADGATE_SOURCE "/tests/policy/every_field.yaml");
}

Policy everyField() {
    return readPolicy(everyFieldText()).policy;
}

Policy policyOf(const std::string& rest) {
    return readPolicy(withModels(rest)).policy;
}

} // namespace

class PolicyTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void readsEveryField() {
        const Policy policy = everyField();
        QCOMPARE(policy.limits.at(0).amount.money(), usd("0.0005"));
        QCOMPARE(policy.limits.at(0).algorithm, Algorithm::Calendar);
        const Model& large = *policy.models.find("large");
        QCOMPARE(large.price.cost({.input = 128'001}), usd("0.3200025"));
        QCOMPARE(large.capField, CapField::MaxCompletionTokens);
        QCOMPARE(large.limits.at(0).algorithm, Algorithm::TokenBucket);
        QCOMPARE(large.limits.at(1).text(), "8 concurrent calls");
        QCOMPARE(policy.plans.find("trial")->limits.at(0).algorithm, Algorithm::SlidingWindow);
        QCOMPARE(policy.longestWait(Priority::Critical), 2500ms);
        QCOMPARE(policy.longestWait(Priority::Normal), 10s);
        QCOMPARE(policy.longestWaitForHolds(Priority::Critical), 90s);
    }

    void readsBackWhatItWrites() {
        for (const std::string& document : {everyFieldText(), starterPolicyText(), demoPolicyText()}) {
            const Policy policy = readPolicy(document).policy;
            const PolicyFile again = readPolicy(writePolicy(policy, 7));
            QVERIFY(again.policy == policy);
            QCOMPARE(again.baseVersion, 7);
            QVERIFY(readPolicy(writePolicyAsJson(policy)).policy == policy);
            QVERIFY(readPolicyTree(writePolicyAsTree(policy)).policy == policy);
        }
    }

    void itsJsonIsJsonWhateverTheNames() {
        Policy policy = everyField();
        const std::string odd = "null: \"\\ \u00e9 \U0001F600";
        policy.users[odd].plan = "trial";
        const std::string written = writePolicyAsJson(policy, 7);
        const QJsonDocument json = QJsonDocument::fromJson(QByteArray::fromStdString(written));
        QCOMPARE(json["base_version"], 7);
        QCOMPARE(json["limits"][0]["usd"], "0.0005");
        QCOMPARE(json["models"]["large"]["limits"][1]["concurrent"], 8);
        QCOMPARE(json["users"][QString::fromStdString(odd)]["plan"], "trial");
        QVERIFY(readPolicy(written).policy == policy);
    }

    void emptyDocumentsAroundThePolicyAreIgnored() {
        QVERIFY(readPolicy("---\n# Ours\n---\n" + everyFieldText() + "---\n").policy == everyField());
    }

    void namesStayText() {
        for (const char* name : {"~", "null", "true", "a: b", "- x", "*", "&a", "'", "\"", "#", "[", "\\n",
                                 "日本", "<<", "? x", "%"}) {
            Policy policy = policyOf("");
            policy.users[name] = {};
            policy.tiers[name] = {"m"};
            policy.routes = {{.tier = name}};
            QVERIFY2(readPolicy(writePolicy(policy)).policy == policy, name);
        }
    }

    void readsFilesAsEditorsSaveThem() {
        const QString clean = QString::fromStdString(everyFieldText());
        const QByteArray utf16 = QByteArray("\xFF\xFE") +
                                 QByteArray(reinterpret_cast<const char*>(clean.utf16()), clean.size() * 2);
        for (const QByteArray& saved :
             {"\xEF\xBB\xBF" + clean.toUtf8(), QString(clean).replace('\n', "\r\n").toUtf8(), utf16,
              ("---\n" + clean + "...\n").toUtf8(), clean.trimmed().toUtf8()}) {
            QVERIFY(readPolicy(saved.toStdString()).policy == everyField());
        }
        QVERIFY(readPolicy(R"({"models": {"m": {"price": {"input": 1, "output": 2}}}})")
                    .policy.models.find("m") != nullptr);
    }

    void saysWhatIsWrongAndWhere_data() {
        QTest::addColumn<QString>("rest");
        QTest::addColumn<QString>("message");
        const auto add = [](const char* rest, const char* message) {
            QTest::newRow(message) << rest << message;
        };
        add("limts: []", "line 4: Unknown field 'limts'; did you mean 'limits'?");
        add("limits:\n  - {requests: 5}", "line 5: This limit needs 'per'");
        add("limits:\n  - {requests: 5, usd: 1, per: day}", "line 5: A limit needs exactly one of");
        add("limits:\n  - {requests: -5, per: day}", "line 5: '-5' is negative");
        add("limits:\n  - {requests: 1,000, per: day}", "line 5: A comma has split a number");
        add("limits:\n  - {usd: 9000001, per: day}", "more than the largest limit, $9,000,000");
        add("limits:\n  - {requests: 5, per: minutes}", "did you mean 'minute'?");
        add("limits:\n  - {requests: 5, per: hour, algorithm: calendar}", "use fixed_window");
        add("limits:\n  - {requests: 5, per: day, burst: 1, algorithm: calendar}",
            "Only a token_bucket has a burst");
        add("limits:\n  - {requests: 5, per: 60s}\n  - {requests: 9, per: minute}",
            "line 6: There are two limits");
        add("limits:\n  - {concurrent: 5, per: day}", "has no 'per'");
        add("limits:\n  - {requests: 5, per: day, model: x}", "There is no model 'x'");
        add("  free: {}", "line 4: The model 'free' needs 'price'");
        add("  m: {}", "line 4: 'm' is given twice");
        add("default_plan: pro", "There is no plan 'pro'");
        add("timezone: Mars/Olympus", "'Mars/Olympus' is not a time zone");
        add("timezone: Berlin", "'Berlin' is not a time zone");
        add("timezone: UTC+2", "'UTC+2' is not a time zone");
        add("tiers: {m: [n]}", "rename the tier");
        add("tiers: {t: []}", "needs from 1 to 16 models");
        add("tiers: {t: [m]}\nroutes: [{when: {matches: '('}, tier: t}]",
            "line 5: The pattern is not a valid RE2");
        add("users:\n\talice: {}", "line 5:");
        add("---\nusers: {}", "A second YAML document");
        add("---\n, users: {}", "line 5: A comma");
    }

    void saysWhatIsWrongAndWhere() {
        QFETCH(const QString, rest);
        QFETCH(const QString, message);
        CHECK_CONTAINS(failureOf<BadInput>([&] { policyOf(rest.toStdString()); }), message);
    }

    void theStarterPolicyDoesNotSurprise() {
        const Policy starter = readPolicy(starterPolicyText()).policy;
        QCOMPARE(starter.limits.size(), 1U);
        QVERIFY(starter.limits.front().isDailyBudget());
        QVERIFY(starter.defaultPlan.empty());
        for (const auto& entry : starter.models) {
            QVERIFY(entry.second.limits.empty());
        }
    }

    void aUsersLimitReplacesOnlyItsTwin() {
        const Policy policy = everyField();
        const Scope scope = scopesOf(policy, callerFor(policy, "zoë: {admin}, #1")).front();
        std::vector<std::string> titles;
        for (const Scope::Entry& entry : scope.limits) {
            titles.push_back(limitTitle(scope.ownerOf(entry), *entry.limit));
        }
        QCOMPARE(joined(titles, "; "), "user zoë: {admin}, #1: 600 requests per minute; "
                                       "plan trial: 10 requests per minute (watch only); "
                                       "plan trial: 9,000 tokens per hour on large-mini");
    }

    void aScheduleRunsPastMidnight() {
        const Limit limit = everyField().users.begin()->second.limits.front();
        QCOMPARE(limit.amountAt({4, 21h + 59min}).count, 600);
        QCOMPARE(limit.amountAt({4, 22h}).count, 60);
        QCOMPARE(limit.amountAt({5, 5h + 59min}).count, 60);
        QCOMPARE(limit.amountAt({5, 6h}).count, 600);
        QCOMPARE(limit.amountAt({4, 3h}).count, 600);
    }

    void theMostSpecificAliasWins() {
        QCOMPARE(everyField().modelKnownAs("large-2027"), "large");
        QCOMPARE(everyField().modelKnownAs("large-2027-mini"), "large-mini");
        QCOMPARE(everyField().modelKnownAs("larger"), "");
    }

    void theFirstMatchingRouteWins() {
        const Policy policy = everyField();
        const auto routeOf = [&](const CallTraits& call) {
            return policy.routeFor(call) - policy.routes.data() + 1;
        };
        QCOMPARE(routeOf({.priority = Priority::Batch, .hasTools = true}), 1);
        QCOMPARE(routeOf({.hasTools = true, .budgetUsed = 0.9}), 2);
        QCOMPARE(routeOf({.prompt = "fix ```x```"}), 3);
        QCOMPARE(routeOf({.plan = "paid", .prompt = "WHY is that?"}), 4);
        QCOMPARE(routeOf({.plan = "trial", .prompt = "why?", .inputTokens = 501}), 5);
        QCOMPARE(routeOf({.inputTokens = 500, .hasImages = true}), 6);
    }

    void aDiffStatesEachChange() {
        const Policy before = policyOf("plans: {free: {limits: [{requests: 20, per: minute}, {usd: 5, per: "
                                       "month}]}}\ntiers: {t: [m, n]}");
        Policy after = policyOf("plans: {free: {limits: [{requests: 12, per: minute}]}}\ntiers: {t: [n, m]}");
        after.models["n"].maxOutput = 9;
        const std::vector<Change> expected{{"model n · most output", "", "9 tokens"},
                                           {"plan free · requests per minute", "20", "12"},
                                           {"plan free · USD per month", "$5", ""},
                                           {"tier t", "m, n", "n, m"}};
        QVERIFY(diffPolicies(before, after) == expected);
        QVERIFY(diffPolicies(everyField(), everyField()).empty());
    }

    void aRebaseKeepsBothOperatorsEdits() {
        const auto with = [](int requests, int dollars, const std::string& more) {
            return policyOf(fmt::format(
                "plans: {{free: {{limits: [{{requests: {}, per: minute}}, {{usd: {}, per: day}}]}}}}\n{}",
                requests, dollars, more));
        };
        const Policy base = with(20, 5, "users: {gone: {limits: [{concurrent: 1}]}}");
        const Policy mine =
            with(12, 5, "users: {gone: {limits: [{concurrent: 1}]}, ann: {limits: [{concurrent: 2}]}}");
        const Policy theirs = with(20, 9, "tiers: {t: [m]}");
        QCOMPARE(writePolicy(rebase(mine, base, theirs)),
                 writePolicy(with(12, 9, "tiers: {t: [m]}\nusers: {ann: {limits: [{concurrent: 2}]}}")));

        Policy longer = base;
        Policy dearer = base;
        longer.models["m"].maxOutput = 99;
        dearer.models["m"].price = base.models.find("n")->price;
        const Policy both = rebase(longer, base, dearer);
        dearer.models["m"].maxOutput = 99;
        QCOMPARE(writePolicy(both), writePolicy(dearer));
    }

    void whatOneOperatorEditsAndTheOtherRemovesComesBackWhole() {
        const auto with = [](int places) {
            return readPolicy(fmt::format("models: {{m: {{price: {{input: 1, output: 2}}, limits: "
                                          "[{{concurrent: {0}}}, {{usd: 5, per: day}}]}}}}\n"
                                          "plans: {{p: {{models: [m], limits: [{{concurrent: {0}}}]}}}}\n"
                                          "users: {{ann: {{plan: p, limits: [{{concurrent: {0}}}]}}}}",
                                          places))
                .policy;
        };
        QCOMPARE(writePolicy(rebase(with(2), with(1), Policy())), writePolicy(with(2)));
    }

    void aCommaAfterAJsonPolicyIsPointedOut() {
        const std::string json = R"({"models": {"m": {"price": {"input": 1, "output": 2}}}})";
        CHECK_CONTAINS(failureOf([&] { readPolicy(json + ","); }), "line 1: A comma");
        CHECK_CONTAINS(failureOf([&] { readPolicy("," + json); }), "line 1: A comma");
        QCOMPARE(readPolicy(json + "\n---\n").policy.models.size(), 1U);
    }

    void everyDurationReadsBack() {
        for (const char* typed : {"0", "0.4ms", "100.5s", "1667.5m", "99999.999d", "100000d"}) {
            QCOMPARE(parseDuration(durationText(parseDuration(typed))), parseDuration(typed));
        }
        QCOMPARE(parseDuration("100.5s"), 100'500ms);
        CHECK_CONTAINS(failureOf([] { parseDuration("9999999999999d"); }), "too long");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::PolicyTest)
#include "policy_test.moc"
