#include "core/base/decimal.h"
#include "core/base/typed_number.h"
#include "core/policy/diff.h"
#include "core/policy/policy_edits.h"
#include "core/policy/policy_file.h"
#include "tests/support/check.h"
#include "tests/support/test_redis.h"

namespace headgate::test {
namespace {

Policy policyOf(const std::string& rest) {
    return readPolicy(withModels(rest)).policy;
}

std::string changesText(const Policy& before, const Policy& after) {
    std::vector<std::string> lines;
    for (const Change& change : diffPolicies(before, after)) {
        lines.push_back(change.text());
    }
    return joined(lines, "\n");
}

} // namespace

class EditsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void amountsAreTakenAsPeopleTypeThem_data() {
        QTest::addColumn<QString>("locale");
        QTest::addColumn<Unit>("unit");
        QTest::addColumn<QString>("typed");
        QTest::addColumn<QString>("meant");
        const auto add = [](const char* locale, Unit unit, const QString& typed, const char* meant) {
            QTest::addRow("%s %s %s", locale, unitWords[unit].c_str(), qUtf8Printable(typed))
                << locale << unit << typed << meant;
        };
        add("en_US", Unit::Tokens, "150k", "150000");
        add("en_US", Unit::Tokens, " 1.5 m", "1500000");
        add("en_US", Unit::Tokens, "1,500,000", "1500000");
        add("en_US", Unit::Tokens, "1.500", "two ways");
        add("en_US", Unit::Usd, "$1,500", "1500");
        add("en_US", Unit::Usd, "1,234.50 usd", "1234.5");
        add("en_US", Unit::Usd, "1,50", "not a number");
        add("en_US", Unit::Usd, "0,125", "not a number");
        add("en_US", Unit::Usd, "-5", "negative");
        add("en_IN", Unit::Requests, "1,50,000", "150000");
        add("de_DE", Unit::Usd, "2,5 $", "2.5");
        add("de_DE", Unit::Usd, "0,125", "0.125");
        add("de_DE", Unit::Usd, "0.125", "0.125");
        add("de_DE", Unit::Usd, "2.5", "2.5");
        add("de_DE", Unit::Usd, "1.234,5", "1234.5");
        add("de_DE", Unit::Usd, "1.250", "two ways");
        add("de_DE", Unit::Tokens, "1.250", "1250");
        add("de_DE", Unit::Tokens, "1.250k", "two ways");
        add("de_DE", Unit::Tokens, "1,5M", "1500000");
        add("de_DE", Unit::Tokens, "1,500", "two ways");
        add("fr_FR", Unit::Usd, "1 234,5", "1234.5");
        add("fr_FR", Unit::Tokens, "1\u202f500", "1500");
        add("de_CH", Unit::Usd, "1’234.50", "1234.5");
        add("ar_EG", Unit::Usd, "١٢٫٥", "12.5");
    }

    void amountsAreTakenAsPeopleTypeThem() {
        QFETCH(QString, locale);
        QFETCH(Unit, unit);
        QFETCH(QString, typed);
        QFETCH(QString, meant);
        const auto read = [&] {
            const Fractions fractions = unit == Unit::Usd ? Fractions::Possible : Fractions::Impossible;
            return Quantity::parse(unit, plainNumber(typed, fractions, QLocale(locale))).decimal();
        };
        if (meant.front().isDigit()) {
            QCOMPARE(read(), meant.toStdString());
        } else {
            CHECK_CONTAINS(failureOf<BadInput>(read), meant);
        }
    }

    void whatAFormShowsReadsBackInEveryLocale() {
        for (const QLocale& locale :
             QLocale::matchingLocales(QLocale::AnyLanguage, QLocale::AnyScript, QLocale::AnyTerritory)) {
            for (const std::int64_t number : {0L, 7L, 1250L, 12'500L, 1'250'000'000L, 123'456'789'012L}) {
                for (const auto& [fractions, places] :
                     {std::pair(Fractions::Impossible, 0), {Fractions::Possible, 3}}) {
                    const QString shown = localNumber(decimalText(number, places), fractions, locale);
                    QCOMPARE(locale.name().toStdString() + ' ' +
                                 std::to_string(parseDecimal(plainNumber(shown, fractions, locale), places)),
                             locale.name().toStdString() + ' ' + std::to_string(number));
                }
            }
        }
    }

    void aDiffStatesEveryFieldInPlainWords() {
        const Policy before = policyOf("plans: {p: {}}");
        Policy after = policyOf(
            "plans: {p: {max_call_usd: 2}}\nalerts: [{when: refused_share_over, value: 0.2, for: 3m}]\n"
            "limits: [{usd: 5, per: day, pace: true, schedule: [{days: [sat, sun], amount: 1}]}]");
        after.models["m"].price.rates.output = usd("3");
        after.models["m"].maxInput = 128'000;
        after.models.erase("n");
        QCOMPARE(changesText(before, after),
                 "model m · price: $1 in, $2 out → $1 in, $3 out\n"
                 "model m · most input: none → 128,000 tokens\n"
                 "model n: $10 in, $20 out → none\n"
                 "plan p · most for one call: none → $2\n"
                 "everyone · USD per day: none → $5, paced, $1 from 00:00 to 24:00 on sat sun\n"
                 "alert 1: none → over 20% of calls are refused for 3m");
    }

    void whatIsStillNamedCannotBeRemoved() {
        Policy policy =
            policyOf("default_plan: p\nplans: {p: {models: [m]}}\nteams: {t: {}}\ntiers: {all: [m]}\n"
                     "users: {alice: {team: t, limits: [{concurrent: 1, model: m}]}}");
        const auto removing = [&](Subject::Kind kind, const char* name) {
            return failureOf<BadInput>([&] { removeSubject(policy, {kind, name}); });
        };
        CHECK_CONTAINS(removing(Subject::Kind::Model, "m"),
                       "named by tier all, plan p, a limit of user alice;");
        CHECK_CONTAINS(removing(Subject::Kind::Plan, "p"), "the default plan");
        CHECK_CONTAINS(removing(Subject::Kind::Team, "t"), "user alice");
        QCOMPARE(removing(Subject::Kind::User, "alice"), "");
        QCOMPARE(removing(Subject::Kind::Team, "t"), "");
        QVERIFY(policy == policyOf("default_plan: p\nplans: {p: {models: [m]}}\ntiers: {all: [m]}"));
        CHECK_CONTAINS(failureOf<BadInput>([&] { addGroup(policy, {Subject::Kind::Plan, "p"}); }),
                       "plan p already");
    }

    void limitsCanBeWatchedFirstAndThenEnforced() {
        const Policy base = policyOf("limits: [{requests: 20, per: minute}, {concurrent: 5}]");
        const Policy draft =
            policyOf("limits: [{requests: 12, per: minute}, {concurrent: 5}, {usd: 1, per: day}]");
        Policy watching = onlyWatching(draft, base);
        QCOMPARE(changesText(base, watching), "everyone · requests per minute (watch only): none → 12\n"
                                              "everyone · USD per day (watch only): none → $1");
        for (const Limit& limit : Limits(watching.limits.end() - 2, watching.limits.end())) {
            enforce(watching.limits, limit);
        }
        QVERIFY(watching == draft);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::EditsTest)
#include "edits_test.moc"
