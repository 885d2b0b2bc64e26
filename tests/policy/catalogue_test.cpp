#include "core/doctor/price_checks.h"
#include "core/policy/catalogue.h"
#include "core/policy/policy_edits.h"
#include "core/policy/policy_file.h"
#include "tests/support/check.h"
#include "tests/support/test_redis.h"

namespace headgate::test {

class CatalogueTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void knowsAModelUnderItsOtherNames_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("id");
        for (const auto& [name, id] : {std::pair("gpt-4.1-2025-04-14", "gpt-4.1"),
                                       {"gpt-4.1-mini", "gpt-4.1-mini"},
                                       {"gpt-5-pro-2025-10-06", "gpt-5-pro"},
                                       {"openai/gpt-5-2031-01-31", "gpt-5"},
                                       {"gpt-4o-2024-05-13", "gpt-4o-2024-05-13"},
                                       {"openrouter/anthropic/claude-sonnet-4.5", "claude-sonnet-4-5"},
                                       {"claude-opus-4-6-20260205", "claude-opus-4-6"},
                                       {"gpt-5-ultra", ""},
                                       {"gpt-5.9", ""},
                                       {"mistral-large-2411", ""},
                                       {"openai/", ""},
                                       {"", ""}}) {
            QTest::addRow("'%s'", name) << name << id;
        }
    }

    void knowsAModelUnderItsOtherNames() {
        QFETCH(QString, name);
        QFETCH(QString, id);
        const CatalogueEntry* entry = Catalogue::builtIn().find(name.toStdString());
        QCOMPARE(entry == nullptr ? "" : entry->id, id.toStdString());
        QCOMPARE(catalogueHas(name.toStdString()), !id.isEmpty());
    }

    void tellsTheGatewayWhatAModelNeeds() {
        QCOMPARE(factsAbout("gpt-5-mini").capField, CapField::MaxCompletionTokens);
        QCOMPARE(factsAbout("mistral-large-latest").capField, CapField::MaxTokens);
        QCOMPARE(factsAbout("gpt-4o-mini").imageTokens, 2833 + 8 * 5667);
        QVERIFY(factsAbout("o3").reasons && !factsAbout("gpt-4.1").reasons);
        QVERIFY(!factsAbout("my-llama").capField && !factsAbout("my-llama").imageTokens);
    }

    void everyEntryMakesAValidModelOfItsOwn() {
        const Catalogue& catalogue = Catalogue::builtIn();
        QVERIFY(catalogue.date().isValid());
        Policy policy;
        for (const CatalogueEntry& entry : catalogue.entries()) {
            QCOMPARE(catalogue.addTo(policy, entry.id), entry.id);
        }
        QVERIFY(readPolicy(writePolicy(policy)).policy == policy);
        for (const CatalogueEntry& entry : catalogue.entries()) {
            for (const std::string& name : entry.names) {
                QCOMPARE(policy.modelKnownAs(name), entry.id);
            }
            const Price& price = entry.price;
            QVERIFY2(!price.above || entry.maxInput > price.above->inputTokens, entry.id.c_str());
            QVERIFY2(price.rates.cachedInput < price.rates.input, entry.id.c_str());
        }
    }

    void theStarterKnowsWhatAgentsAskFor() {
        const Policy starter = readPolicy(starterPolicyText()).policy;
        for (const auto& [name, model] : {std::pair("gpt-4.1-2025-04-14", "gpt-4.1"),
                                          {"claude-sonnet-4-5-20250929", "claude-sonnet-4.5"},
                                          {"claude-sonnet-4-5", "claude-sonnet-4.5"},
                                          {"claude-haiku-4-5-20251001", "claude-haiku-4-5"},
                                          {"claude-opus-5-5", "claude-opus-5-5"},
                                          {"gpt-5.6", "gpt-5.6-sol"},
                                          {"deepseek-v3.2", "deepseek-v3.2"},
                                          {"gpt-4.1-mini", ""},
                                          {"gpt-5.5-pro", ""}}) {
            QCOMPARE(starter.modelKnownAs(name), model);
        }
        const Usage written{.input = 100'000, .cacheWrite = 100'000, .cacheWriteHour = 100'000};
        QCOMPARE(starter.models.find("claude-sonnet-4.5")->price.cost(written), usd("0.60"));
        QCOMPARE(starter.models.find("gemini-2.5-flash")->price.cost({.input = 100'000, .cached = 100'000}),
                 usd("0.003"));
    }

    void anotherNameForAModelKeepsItsLimits() {
        Policy policy =
            readPolicy("models: {big: {price: {input: 9, output: 9}, upstream_name: gpt-5}}").policy;
        QCOMPARE(Catalogue::builtIn().addTo(policy, "gpt-5-2025-08-07"), "big");
        const Policy once = policy;
        QCOMPARE(Catalogue::builtIn().addTo(policy, "gpt-5-2025-08-07"), "big");
        QVERIFY(policy == once);
        QCOMPARE(policy.models.size(), 1U);
        QCOMPARE(policy.models.find("big")->price.rates.input, usd("9"));
    }

    void aNewModelGoesWhereItsSiblingsGo() {
        Policy policy = readPolicy("models:\n  own: {price: {input: 1, output: 1}}\n"
                                   "  claude-opus-5: {price: {input: 5, output: 25}, relay: anthropic}")
                            .policy;
        bookStatedCosts(policy, "https://relay.example/openrouter.ai");
        QVERIFY(!policy.models.find("own")->price.stated);
        bookStatedCosts(policy, "https://openrouter.ai/api/v1");
        Catalogue::builtIn().addTo(policy, "claude-haiku-4-5");
        Catalogue::builtIn().addTo(policy, "openai/gpt-5");
        const Model& haiku = *policy.models.find("claude-haiku-4-5");
        const Model& routed = *policy.models.find("openai/gpt-5");
        QVERIFY(haiku.relay == "anthropic" && !haiku.price.stated);
        QVERIFY(routed.relay == "default" && routed.price.stated && routed.aliases.empty());
    }

    void aNameThatCannotBeAddedIsExplained() {
        Policy policy = readPolicy(withModels("tiers: {o3: [m]}")).policy;
        const auto failure = [&](const char* name) {
            return failureOf<BadInput>([&] { Catalogue::builtIn().addTo(policy, name); });
        };
        CHECK_CONTAINS(failure("claude-sonet-4-6"), "did you mean 'claude-sonnet-4-6'?");
        CHECK_CONTAINS(failure("o3"), "name of a tier");
    }

    void theDoctorComparesPricesAndKnowsItsAge() {
        const QDate written = Catalogue::builtIn().date();
        Policy policy = readPolicy(starterPolicyText()).policy;
        QCOMPARE(comparePrices(policy, written.addDays(120)).size(), 1U);
        QCOMPARE(comparePrices(policy, written).at(0).level, Finding::Level::Ok);
        policy.models["gpt-4.1"].price.rates.input = usd("2.50");
        const std::vector<Finding> findings = comparePrices(policy, written.addDays(121));
        QCOMPARE(findings.at(0).level, Finding::Level::Warning);
        CHECK_CONTAINS(findings.at(0).text, ": gpt-4.1.");
        CHECK_CONTAINS(findings.at(1).text, "121 days old");
    }

    void theDoctorReportsAStatedCostThatWasNotBooked() {
        const auto call = [](const char* model, const char* booked, std::optional<Money> stated) {
            CallRecord record{.model = model, .cost = usd(booked)};
            record.story.statedCost = stated;
            return record;
        };
        const std::vector calls{call("m", "0.01", usd("0.02")), call("m", "0.02", usd("0.03")),
                                call("m", "5", {}), call("n", "1", usd("1.005")),
                                call("removed", "1", usd("2"))};
        Policy policy = readPolicy(withModels("")).policy;
        const std::vector<Finding> findings = compareStatedCosts(policy, calls);
        QCOMPARE(findings.size(), 1U);
        QCOMPARE(findings.front().text,
                 "The relay of m stated $0.05 for recent calls (2), but $0.03 was booked.");
        policy.models["m"].price.stated = true;
        QVERIFY(compareStatedCosts(policy, calls).empty());
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::CatalogueTest)
#include "catalogue_test.moc"
