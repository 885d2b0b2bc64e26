#include "core/admin/operations.h"
#include "core/admin/user_lookup.h"
#include "core/http/json.h"
#include "core/policy/policy_file.h"
#include "tests/support/check.h"
#include "tests/support/flaky_link.h"
#include "tests/support/program.h"
#include "tests/support/test_gateway.h"
#include <fmt/format.h>

// Whose call it is: renames, services and their users, keys and tags.
namespace headgate::test {
namespace {

constexpr const char* oneCallEach = "default_plan: p\nplans: {p: {limits: [{requests: 1, per: day}]}}\n";

Chat through(const std::string& key, const std::string& endUser) {
    return {.key = key, .headers = {{"x-headgate-user", endUser}}};
}

std::string idOf(const std::string& secret) {
    return keyIdOf(hashOfSecret(secret));
}

std::string namesBy(TestRedis& redis, std::vector<Dimension> by) {
    std::set<std::string> rows;
    for (const UsageRow& row : redis.usage(std::move(by))) {
        rows.insert(fmt::format("{}{}{}:{}", joined(row.names, "/"), row.service.empty() ? "" : " of ",
                                row.service, row.totals.requests));
    }
    return fmt::format("{}", fmt::join(rows, " "));
}

/// One call of alice's spends her team's budget for the day.
std::string budgets(const std::string& team) {
    return fmt::format("models: {{m: {{price: {{input: 0, output: 1000}}}}}}\nteams: {{{0}: {{limits: "
                       "[{{usd: 0.01, per: day}}]}}}}\n"
                       "users: {{alice: {{team: {0}}}}}",
                       team);
}

std::int64_t keyLookUps(TestRedis& redis) {
    static const QRegularExpression lookUp("^HMGET \\S+:keys ");
    std::int64_t count = 0;
    for (const Reply& entry : redis.call("SLOWLOG", "GET", "-1").items) {
        std::vector<std::string> words;
        std::ranges::transform(entry.items.at(3).items, std::back_inserter(words), &Reply::text);
        count += lookUp.match(QString::fromStdString(joined(words, " "))).hasMatch() ? 1 : 0;
    }
    return count;
}

} // namespace

class CallersTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aRenamedSubjectKeepsItsUsage_data() {
        QTest::addColumn<QString>("kind");
        QTest::addColumn<QString>("policy");
        const QString model = "models: {old: {price: {input: 1, output: 1}%1}}\n";
        const QString once = "limits: [{requests: 1, per: month}]";
        QTest::newRow("model") << "model" << model.arg(", " + once);
        QTest::newRow("team") << "team"
                              << model.arg("") + "teams: {old: {" + once + "}}\nusers: {old: {team: old}}";
        QTest::newRow("plan") << "plan"
                              << model.arg("") + "default_plan: old\nplans: {old: {shared_" + once + "}}";
        QTest::newRow("user") << "user" << model.arg("") + "users: {old: {" + once + "}}";
    }
    void aRenamedSubjectKeepsItsUsage() {
        QFETCH(const QString, kind);
        QFETCH(const QString, policy);
        TestGateway rig(policy.toStdString());
        const Chat chat{rig.redis.key("old"), "old"};
        QCOMPARE(rig.send(chat).status, 200);
        rig.redis.wait(
            applyRename(rig.redis.workspace(), {subjectWords.parse(kind.toStdString()), "old", "new"}, {}));
        const HttpResult refused = rig.send(chat);
        QCOMPARE(refused.status, 429);
        CHECK_CONTAINS(refused.errorMessage(), kind + " new");
        QCOMPARE(namesBy(rig.redis, {dimensionWords.parse(kind.toStdString())}), "new:1");
    }

    void removingAndAddingAUsedBudgetIsRefusedUnlessItIsMeant() {
        TestGateway rig(budgets("data"));
        QCOMPARE(rig.send().status, 200);
        PolicyEdit edit{readPolicy(budgets("analytics")).policy};
        CHECK_CONTAINS(
            failureOf<BudgetRefill>([&] { rig.redis.wait(applyPolicy(rig.redis.workspace(), edit)); }),
            "removes team data");
        QCOMPARE(rig.send().status, 429);
        edit.allowsRefill = true;
        rig.redis.wait(applyPolicy(rig.redis.workspace(), edit));
        QCOMPARE(rig.send().status, 200);
    }

    void aNewTimeZoneStartsWhenTheDayEnds() {
        TestGateway rig(budgets("data"));
        rig.redis.setTime(at("2027-03-10T20:00:00Z"));
        QCOMPARE(rig.send().status, 200);
        rig.redis.apply("timezone: Asia/Tokyo\n" + budgets("data")); // Where it is the 11th already.
        QCOMPARE(rig.send().status, 429);
        rig.redis.setTime(at("2027-03-11T00:00:00Z"));
        QCOMPARE((QList{rig.send().status, rig.send().status}), (QList{200, 429}));
        rig.redis.setTime(at("2027-03-11T15:00:00Z"));
        QCOMPARE(rig.send().status, 200);
    }

    void twoServicesUsersOfOneNameAreApart() {
        TestGateway rig(withModels(std::string(oneCallEach) + "users: {alice: {services: []}, bob: {}}"));
        const std::string shop = rig.redis.key("shop", true);
        const std::string chat = rig.redis.key("chat", true);
        const auto status = [&](const Chat& call) { return rig.send(call).status; };
        QCOMPARE(
            (QList{status(through(shop, "42")), status(through(chat, "42")), status(through(shop, "42"))}),
            (QList{200, 200, 429}));
        QCOMPARE((QList{status(through(shop, "alice")), status({})}), (QList{200, 200}));
        QCOMPARE((QList{status(through(shop, "bob")), status(through(chat, "bob"))}), (QList{200, 429}));
        QCOMPARE(namesBy(rig.redis, {Dimension::User}),
                 "42 of chat:1 42 of shop:1 alice of shop:1 alice:1 bob:1");
        const QString report = ctl({"usage", "--csv", "--redis", rig.redis.url().c_str()}).out;
        QVERIFY2(report.contains(QRegularExpression("^42,.*,chat\\r$", QRegularExpression::MultilineOption)),
                 qPrintable(report));
        CHECK_CONTAINS(failureOf([&] { rig.redis.wait(findUser(rig.redis.workspace(), "42")); }),
                       "chat, shop");

        rig.redis.wait(resetBuckets(rig.redis.workspace(), {Subject::Kind::User, "42", "chat"}, {}));
        QCOMPARE((QList{status(through(shop, "42")), status(through(chat, "42"))}), (QList{429, 200}));
    }

    void aCustomerWhoIsListedLaterKeepsItsUsage() {
        TestGateway rig(withModels(oneCallEach));
        const std::string shop = rig.redis.key("shop", true);
        QCOMPARE(rig.send(through(shop, "42")).status, 200);
        rig.redis.apply(withModels(std::string(oneCallEach) + "users: {'42': {services: [shop]}}"));
        QCOMPARE(rig.send(through(shop, "42")).status, 429);
        rig.redis.apply(withModels(oneCallEach));
        QCOMPARE(rig.send(through(shop, "42")).status, 429);
    }

    void aServiceWithSharedUsersNamesTheWorkspacesOwn() {
        TestGateway rig(withModels(oneCallEach));
        rig.redis.sharingKey("portal");
        const std::string inherited = rig.redis.key("portal", true);
        QCOMPARE((QList{rig.send(through(inherited, "alice")).status, rig.send().status}), (QList{200, 429}));
        rig.send({.key = inherited, .fields = R"("safety_identifier":"s")"});
        QCOMPARE(rig.lastCall().user, "portal");
    }

    void anEndUserIsNamedInEachDocumentedWay() {
        TestGateway rig(withModels("end_user_header: X-OpenWebUI-User-Email"));
        const std::string key = rig.redis.key("app", true);
        const auto named = [&](Chat chat) {
            chat.key = key;
            rig.send(chat);
            return rig.lastCall().subject().shownName();
        };
        QCOMPARE(named({.headers = {{"x-openwebui-user-email", "ann@example.org"}}}),
                 "ann@example.org of app");
        QCOMPARE(named({.fields = R"("safety_identifier":"s")"}), "s of app");
        QCOMPARE(named({.fields = R"("safety_identifier":"s","user":"u")"}), "u of app");
        const auto agent = [](const std::string& account, std::int64_t session) {
            const std::string id =
                jsonObject({{"device_id", "d"}, {"account_uuid", account}, {"session_id", session}});
            return Chat{.fields = R"("max_tokens":5,"metadata":)" + jsonObject({{"user_id", id}}),
                        .path = "/v1/messages"};
        };
        for (int session = 0; session < 5; ++session) {
            QCOMPARE(named(agent("a", session)), "a of app");
            QCOMPARE(named(agent("", session)), "d of app");
        }
    }

    void aKeysBudgetCountsItsPastAndOutlivesARotation() {
        TestGateway rig("models: {m: {price: {input: 0, output: 1000}}}");
        Workspace& workspace = rig.redis.workspace();
        const std::string other = rig.redis.key("alice");
        QCOMPARE(rig.send().status, 200);
        rig.redis.wait(setKeyLimits(workspace, idOf(rig.key), {Limit::dailyBudget(usd("0.02"))}));
        const std::string next = rig.redis.wait(createSuccessor(workspace, idOf(rig.key)));
        QCOMPARE((QList{rig.send({next}).status, rig.send({next}).status, rig.send().status,
                        rig.send({other}).status}),
                 (QList{200, 429, 429, 200}));
        const std::vector<KeyReport> keys = rig.redis.wait(reportKeys(workspace));
        QCOMPARE((QList{keys.at(0).spentThisMonth, keys.at(1).spentThisMonth, keys.at(2).spentThisMonth}),
                 (QList{usd("0.02"), usd("0.01"), usd("0.02")}));
        QCOMPARE(keys.at(2).key.prefix, next.substr(0, keys.at(2).key.prefix.size()));
        CHECK_CONTAINS(ctl({"keys", "list", "--redis", rig.redis.url().c_str()}).out, "$0.02 per day");
        rig.redis.wait(revokeKey(workspace, idOf(rig.key)));
        QCOMPARE(rig.send().status, 401);
    }

    void aCallIsBookedUnderItsTagRelayAndService() {
        TestGateway rig(withModels(""));
        rig.send({.key = rig.redis.key("app", true),
                  .headers = {{"x-headgate-user", "u"}, {"x-headgate-tag", "=nightly%20job"}}});
        QCOMPARE(rig.lastCall().tag, "=nightly job");
        QVERIFY(rig.lastCall().story.total > 0s && !rig.lastCall().story.relayCallId.empty());
        rig.send();
        QCOMPARE(namesBy(rig.redis, {Dimension::Tag, Dimension::Relay, Dimension::Service}),
                 "/default/:1 =nightly job/default/app:1");
        CHECK_CONTAINS(rig.send({.headers = {{"x-headgate-tag", std::string(101, 'x')}}}).errorMessage(),
                       "A tag needs");
        CHECK_CONTAINS(failureOf<BadInput>([&] { rig.redis.usage({Dimension::User, Dimension::Tag}); }),
                       "does not pair");
    }

    void keysAreLookedUpTogetherAndAGrantDropsNone() {
        TestGateway rig(withModels("limits: [{usd: 5, per: day}]"));
        FlakyLink link(rig.redis.address().redis.endpoint);
        rig.options.workspace.redis.endpoint = link.endpoint();
        rig.gateway.emplace(rig.options);
        std::vector<std::string> keys(60);
        std::ranges::generate(keys, [&] { return rig.redis.key("alice"); });
        rig.redis.wait(revokeKey(rig.redis.workspace(), idOf(rig.key)));
        rig.send({keys.front()}); // The gateway now has the rules in which that key is revoked.
        rig.redis.call("CONFIG", "SET", "slowlog-log-slower-than", "0", "slowlog-max-len", "100000");
        link.delayReplies(100ms);
        const auto allAnswer = [&](const std::vector<std::string>& secrets, int status) {
            std::vector<std::unique_ptr<HttpCall>> calls;
            std::ranges::transform(secrets, std::back_inserter(calls),
                                   [&](const std::string& key) { return rig.begin({key}); });
            return std::ranges::all_of(
                calls, [status](const auto& call) { return call->finish().status == status; });
        };
        QVERIFY(allAnswer(keys, 200));
        const std::int64_t first = keyLookUps(rig.redis);
        QVERIFY(first > 0 && first < 20);
        rig.redis.wait(grant(rig.redis.workspace(), {{}, {Unit::Usd, 1}}, {}));
        QVERIFY(allAnswer(keys, 200));
        QCOMPARE(keyLookUps(rig.redis), first);
        QVERIFY(allAnswer(std::vector(60, rig.key), 401));
        QCOMPARE(keyLookUps(rig.redis), first + 1);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::CallersTest)
#include "callers_test.moc"
