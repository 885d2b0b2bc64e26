#include "core/policy/diff.h"
#include "core/policy/policy_file.h"
#include "core/policy/renames.h"
#include "tests/support/check.h"
#include "tests/support/test_redis.h"

namespace headgate::test {
namespace {

using Kind = Subject::Kind;

Policy policyOf(const std::string& rest) {
    return readPolicy(withModels(rest)).policy;
}

/// The versions of one workspace's policy.
struct Versions {
    std::vector<Policy> policies{Policy()};
    Lineage lineage;

    void apply(const std::string& rest, Instant now = {}) {
        Policy next = policyOf(rest);
        lineage = lineageAfter(lineage, policies.back(), next, now, std::ssize(policies));
        policies.push_back(std::move(next));
    }

    void rollBack(PolicyVersion version) {
        Policy next = policies.at(static_cast<std::size_t>(version));
        lineage = lineageRestoring(version, lineage, policies.back(), next, {}, std::ssize(policies));
        policies.push_back(std::move(next));
    }

    Calendar calendar() const { return Calendar(policies.back().timezone, lineage.zoneChange()); }

    /// Each team, and the first name of the one whose usage it has.
    std::string teams() const {
        std::vector<std::string> all;
        for (const auto& [name, team] : policies.back().teams) {
            const std::string& id = lineage.idOf(Kind::Team, name);
            const bool isFresh = !failureOf([&] { checkName(id); }).empty();
            const bool leadsBack = lineage.subjectOf(lineage.keyOf({Kind::Team, name})).name == name;
            all.push_back(name + "=" + (isFresh ? "new" : id) + (leadsBack ? "" : "!"));
        }
        return joined(all, " ");
    }
};

} // namespace

class IdentityTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aTeamKeepsItsId_data() {
        QTest::addColumn<QStringList>("edits");
        QTest::addColumn<QString>("expected");
        const auto add = [](const char* name, const QStringList& edits, const char* expected) {
            QTest::newRow(name) << edits << expected;
        };
        const QString renamed = "b: {formerly: a}";
        add("a rename", {"a: {}", renamed}, "b=a");
        add("applied twice", {"a: {}", renamed, renamed}, "b=a");
        add("formerly dropped", {"a: {}", renamed, "b: {}"}, "b=a");
        add("formerly dropped and put back", {"a: {}", renamed, "b: {}", renamed}, "b=a");
        add("formerly added late", {"a: {}", "b: {}", renamed}, "b=a");
        add("removed and put back", {"a: {}", renamed, "", renamed}, "b=a");
        add("a chain", {"a: {}", renamed, "c: {formerly: [a, b]}"}, "c=a");
        add("a chain that names the last", {"a: {}", renamed, "c: {formerly: b}"}, "c=a");
        add("a chain that names the first", {"a: {}", renamed, "c: {formerly: a}"}, "c=a");
        add("there and back", {"a: {}", renamed, "a: {formerly: b}"}, "a=a");
        add("there, back and there", {"a: {}", renamed, "a: {formerly: b}", renamed}, "b=a");
        add("the old file again", {"a: {}", renamed, "a: {}"}, "a=a");
        add("the old file, much later", {"a: {}", renamed, "c: {formerly: b}", "c: {}", "a: {}"}, "a=a");
        add("a swap", {"a: {}, b: {}", "a: {formerly: b}, b: {formerly: a}", "a: {}, b: {}"}, "a=b b=a");
        add("the old name taken later", {"a: {}", renamed, renamed + ", a: {}"}, "b=a a=new");
        add("the old name taken at once", {"a: {}", renamed + ", a: {}"}, "b=a a=new");
        add("the taker is not robbed", {"a: {}", renamed, "b: {}, a: {}", renamed + ", a: {}"}, "b=a a=new");
        add("the taker renamed", {"a: {}", renamed, "b: {}, a: {}", "b: {}, c: {formerly: a}"}, "b=a c=new");
    }

    void aTeamKeepsItsId() {
        QFETCH(QStringList, edits);
        QFETCH(QString, expected);
        Versions versions;
        for (const QString& teams : edits) {
            versions.apply("teams: {" + teams.toStdString() + "}");
        }
        QCOMPARE(versions.teams(), expected.toStdString());
    }

    void aRollBackRestoresWhoWasWho() {
        Versions versions;
        versions.apply("teams: {a: {}, b: {}}");
        versions.apply("teams: {a: {formerly: b}, b: {formerly: a}}");
        versions.apply("teams: {a: {}, c: {formerly: b}, b: {}}");
        QCOMPARE(versions.teams(), "a=b c=a b=new");
        versions.rollBack(1);
        QCOMPARE(versions.teams(), "a=a b=b");
        versions.rollBack(3);
        QCOMPARE(versions.teams(), "a=b c=a b=new");
    }

    void aRenamedServiceKeepsItsUsers() {
        Versions versions;
        versions.apply("users: {store: {formerly: shop}}");
        const Subject customer{Kind::User, "42", "store"};
        QCOMPARE(versions.lineage.keyOf(customer), (Subject{Kind::User, "42", "shop"}.key()));
        QVERIFY(versions.lineage.subjectOf(versions.lineage.keyOf(customer)) == customer);
    }

    void aCustomerKeepsItsRecordWhileItIsListed() {
        const Subject customer{Kind::User, "42", "shop"};
        Versions versions;
        versions.apply("");
        versions.apply("users: {42: {services: shop}, ann: {services: []}, bo: {}}");
        const std::vector<Subject> customers = newlyListedCustomers(
            versions.policies[1], versions.policies[2], std::vector<std::string>{"blog", "shop"});
        QVERIFY(customers == (std::vector<Subject>{customer,
                                                   {Subject::Kind::User, "bo", "blog"},
                                                   {Subject::Kind::User, "bo", "shop"}}));
        versions.lineage = withCustomers(versions.lineage, std::span(&customer, 1), 2);
        versions.apply("users: {42: {services: [shop, blog]}}");
        QCOMPARE(versions.lineage.keyOf(user("42")), customer.key());
        QVERIFY(versions.lineage.subjectOf(customer.key()) == user("42"));

        versions.apply("");
        QCOMPARE(versions.lineage.keyOf(user("42")), user("42").key());
        QVERIFY(versions.lineage.subjectOf(customer.key()) == customer);
    }

    void aNewZoneRepeatsAndSkipsNoDate_data() {
        QTest::addColumn<QStringList>("zones");
        for (const char* zones :
             {"UTC Asia/Tokyo", "UTC America/Los_Angeles", "Pacific/Kiritimati Etc/GMT+12",
              "Etc/GMT+12 Pacific/Kiritimati", "Asia/Tokyo America/Los_Angeles Asia/Tokyo UTC",
              "UTC America/Los_Angeles UTC Pacific/Auckland Pacific/Honolulu"}) {
            QTest::newRow(zones) << QString(zones).split(' ');
        }
    }

    void aNewZoneRepeatsAndSkipsNoDate() {
        QFETCH(QStringList, zones);
        Instant now = at("2027-03-10T15:30:00Z");
        Versions versions;
        versions.apply("timezone: " + zones.takeFirst().toStdString(), now - 100h);
        QDate date = versions.calendar().dateAt(now);
        for (int step = 0; step < 300; ++step, now += 30min) {
            if (step % 21 == 0 && !zones.isEmpty()) {
                const Calendar before = versions.calendar();
                const QDate today = before.dateAt(now);
                versions.apply("timezone: " + zones.takeFirst().toStdString(), now);
                QCOMPARE(versions.calendar().dateAt(now), today);
                QVERIFY(versions.calendar().startOf(today) == before.startOf(today));
                QVERIFY(versions.calendar().startOf(today.addDays(1)) == before.startOf(today.addDays(1)));
            }
            const Calendar calendar = versions.calendar();
            const QDate today = calendar.dateAt(now);
            QVERIFY(today == date || today == date.addDays(1));
            QVERIFY(calendar.startOf(today) <= now && now < calendar.startOf(today.addDays(1)));
            date = today;
        }
        QCOMPARE(date, Calendar(versions.policies.back().timezone).dateAt(now - 30min));
    }

    void anEndUserBelongsToItsService_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("service");
        QTest::addColumn<bool>("isShared");
        QTest::addColumn<QString>("expected");
        QTest::newRow("not listed") << "7"
                                    << "shop" << false << "user 7 of shop, free, web";
        QTest::newRow("not listed, shared") << "7"
                                            << "shop" << true << "user 7, free, web";
        QTest::newRow("listed for any") << "bo"
                                        << "shop" << false << "user bo, pro, web";
        QTest::newRow("an employee's name") << "ann"
                                            << "shop" << false << "user ann of shop, free, web";
        QTest::newRow("an employee, shared") << "ann"
                                             << "shop" << true << "user ann, pro, staff";
        QTest::newRow("its own service") << "42"
                                         << "shop" << false << "user 42, pro, web";
        QTest::newRow("another service") << "42"
                                         << "blog" << false << "user 42 of blog, free, ";
    }

    void anEndUserBelongsToItsService() {
        QFETCH(QString, name);
        QFETCH(QString, service);
        QFETCH(bool, isShared);
        QFETCH(QString, expected);
        const Policy policy =
            policyOf("default_plan: free\nplans: {free: {}, pro: {}}\nteams: {web: {}, staff: {}}\n"
                     "users: {shop: {team: web}, bo: {plan: pro}, 42: {plan: pro, services: [shop]},"
                     " ann: {plan: pro, team: staff, services: [], limits: [{usd: 9, per: day}]}}");
        const Caller caller =
            callerThrough(policy, service.toStdString(), isShared ? EndUsers::Shared : EndUsers::Own,
                          name.toStdString(), {});
        QCOMPARE(joined(std::vector{caller.subject().text(), caller.plan, caller.team}),
                 expected.toStdString());
        QCOMPARE(scopesOf(policy, caller).front().limits.size(), caller.team == "staff" ? 1U : 0U);
    }

    void aRenameRewritesEveryReference() {
        const auto text = [](const char* plan, const char* team, const char* service, const char* model,
                             const char* was) {
            return fmt::format(
                "limits: [{{usd: 1, per: day, model: {3}}}]\ndefault_plan: {0}\ntiers: {{t: [{3}]}}\n"
                "plans: {{{0}: {{models: [{3}], limits: [{{usd: 1, per: day, model: {3}}}]}}}}\n"
                "teams: {{{1}: {{}}}}\nusers: {{{2}: {{}}, u: {{plan: {0}, team: {1}, services: [{2}]}}}}\n"
                "routes: [{{when: {{plan: {0}}}, tier: t}}]\nmodels: {{{3}: {{price: {{input: 1, output: "
                "1}}{4}}}}}",
                plan, team, service, model, was);
        };
        const Policy before = readPolicy(text("p", "a", "shop", "m", "")).policy;
        Policy expected = readPolicy(text("q", "b", "store", "n", ", upstream_name: m, aliases: m")).policy;
        Policy after = before;
        for (const Rename& rename : {Rename{Kind::Model, "m", "n"}, Rename{Kind::Plan, "p", "q"},
                                     Rename{Kind::Team, "a", "b"}, Rename{Kind::User, "shop", "store"}}) {
            renameSubject(after, rename);
            noteFormerName(expected, rename);
        }
        QCOMPARE(writePolicy(after), writePolicy(expected));
        QCOMPARE(renamesBetween({}, before, after).size(), 4U);
        const std::vector<Change> changes = diffPolicies(before, after);
        QCOMPARE(changes.at(2).text(), "team renamed: a → b");
        QCOMPARE(changes.size(), 6U); // With the model's alias and its name at the relay.
        CHECK_CONTAINS(failureOf([&] { renameSubject(after, {Kind::Team, "a", "c"}); }), "no team 'a'");
        CHECK_CONTAINS(failureOf([&] { renameSubject(after, {Kind::User, "u", "store"}); }),
                       "a user store already");
    }

    void onlyALikeBudgetIsAReplacement() {
        const auto found = [](const std::string& from, const std::string& to) {
            const Policy before = policyOf(from);
            const Policy after = policyOf(to);
            std::string all;
            for (const Replacement& each :
                 replacementsIn(before, {}, after, lineageAfter({}, before, after, {}))) {
                all += each.rename.from + ">" + each.rename.to;
            }
            return all;
        };
        const std::string budget = "limits: [{usd: 5, per: day}]";
        const std::string teamA = "teams: {a: {" + budget + "}}";
        QCOMPARE(found(teamA, "teams: {c: {}, b: {" + budget + "}}"), "a>b");
        QCOMPARE(found(teamA, "teams: {b: {formerly: a, " + budget + "}}"), "");
        QCOMPARE(found(teamA, "teams: {b: {}}"), "");
        QCOMPARE(found(teamA, "plans: {b: {shared_" + budget + "}}"), "");
        const std::string plan = "plans: {p: {" + budget + "}}\n";
        QCOMPARE(found(plan, "plans: {q: {" + budget + "}}"), ""); // Each user keeps its own bucket.
        QCOMPARE(found(plan + "users: {a: {plan: p}}", plan + "users: {b: {plan: p}}"), "a>b");
    }

    void mistakesAreNamed() {
        CHECK_CONTAINS(findFaultIn(withModels("teams: {a: {formerly: x}, b: {formerly: x}}")),
                       "only one can keep");
        CHECK_CONTAINS(findFaultIn(withModels("teams: {a: {formerly: a}}")), "the present name");
        CHECK_CONTAINS(findFaultIn(withModels("journal: 2M")), "from 1k to 1M");
        CHECK_CONTAINS(findFaultIn(withModels("end_user_header: 'X User'")), "not the name of a header");
        CHECK_CONTAINS(findFaultIn(withModels("end_user_header: Authorization")), "carries a secret");
    }

    void aKeysLimitsReadBack() {
        const Limits limits{Limit::dailyBudget(usd("2.5"))};
        QVERIFY(readKeyLimits(writeKeyLimits(limits)) == limits);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::IdentityTest)
#include "identity_test.moc"
