#include "core/policy/policy_file.h"
#include "core/policy/price_import.h"
#include "tests/support/check.h"

namespace headgate::test {
namespace {

// Made-up entries in the shape of LiteLLM's list.
constexpr const char* list = R"json({
"sample_spec": {"input_cost_per_token": "prose"},
"plain": {"input_cost_per_token": 2.8e-07, "output_cost_per_token": 4.2000000000000006e-07,
          "input_cost_per_token_cache_hit": 1.875e-08, "output_cost_per_reasoning_token": 1e-06, "input_cost_per_audio_token": 1e-06},
"long-2027": {"input_cost_per_token": 3e-06, "output_cost_per_token": 1.5e-05, "cache_creation_input_token_cost": 3.75e-06,
              "cache_creation_input_token_cost_above_1hr": 6e-06, "input_cost_per_token_above_200k_tokens": 6e-06,
              "max_input_tokens": 200000, "max_output_tokens": 64000},
"maker/embedder": {"mode": "embedding", "input_cost_per_token": 2e-08, "max_input_tokens": 8191},
"one/resold": {"input_cost_per_token": 1e-06, "output_cost_per_token": 1e-06},
"two/resold": {"input_cost_per_token": 2e-06, "output_cost_per_token": 1e-06},
"unpriced": {"mode": "chat", "output_cost_per_token": 1e-06},
"by-image": {"input_cost_per_token": 0, "output_cost_per_token": 0, "output_cost_per_image": 0.04},
"negative": {"input_cost_per_token": -1, "output_cost_per_token": 0},
"tiered": {"input_cost_per_token": 1e-06, "output_cost_per_token": 1e-06, "tiered_pricing": []}
})json";

std::string outcomeOf(const PriceFinding& finding) {
    return finding.after ? finding.after->text() : finding.note;
}

} // namespace

class PriceImportTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void pricesAreExactAndFoundByAnyOfAModelsNames() {
        Policy policy =
            readPolicy("models:\n  mine: {price: {input: 9, output: 9}, upstream_name: plain}\n"
                       "  long: {price: {input: 9, output: 9}, aliases: [\"long-*\"], max_output: 7}\n"
                       "  embedder: {price: {input: 9, output: 9}}")
                .policy;
        const std::vector<PriceFinding> findings =
            PriceList(std::string("\xEF\xBB\xBF") + list).updateAll(policy);
        QCOMPARE(outcomeOf(findings.at(0)), "$0.28 in, $0.42 out, $0.01875 cached input, $1 reasoning");
        QCOMPARE(findings.at(0).note, "its rates for audio are not imported");
        QCOMPARE(outcomeOf(findings.at(1)),
                 "$3 in, $15 out, $3.75 cache write, $6 cache write 1h; above 200,000 tokens $6 in, $15 out, "
                 "$7.50 cache write, $12 cache write 1h");
        QCOMPARE(outcomeOf(findings.at(2)), "$0.02 in, $0 out");
        QCOMPARE(policy.models.find("long")->maxOutput, 7);
        QVERIFY(readPolicy(writePolicy(policy)).policy == policy);
    }

    void aMissingOrDoubtfulPriceChangesNothing() {
        for (const auto& [model, reason] :
             {std::pair("unpriced", "it has no input_cost_per_token"),
              {"negative", "is not a price"},
              {"by-image", "other than tokens"},
              {"tiered", "priced in tiers"},
              {"sample_spec", "not in the list"},
              {"resold", "2 entries fit it, at different prices (one/resold, two/resold)"}}) {
            const Policy before =
                readPolicy(fmt::format("models: {{{}: {{price: {{input: 9, output: 9}}}}}}", model)).policy;
            Policy policy = before;
            CHECK_CONTAINS(outcomeOf(PriceList(list).updateAll(policy).at(0)), reason);
            QVERIFY(policy == before);
        }
    }

    void aNewModelComesWithItsSizes() {
        Policy policy;
        PriceList(list).update(policy, "resold", "two/resold");
        PriceList(list).update(policy, "embedder");
        PriceList(list).update(policy, "long-2027");
        PriceList(list).update(policy, "unpriced");
        QCOMPARE(joined(policy.models.names()), "resold, embedder, long-2027");
        QCOMPARE(policy.models.find("embedder")->maxInput, 8191);
        QCOMPARE(policy.models.find("long-2027")->maxOutput, 64000);
        QCOMPARE(policy.models.find("long-2027")->maxInput, std::nullopt);
    }

    void anotherFileIsRefusedWithTheReason() {
        CHECK_CONTAINS(failureOf<BadInput>([] { return PriceList("{\n\"a\": {},\n}"); }),
                       "line 3: This is not JSON");
        for (const char* other : {"[]", "{}", R"({"models": {"m": {"price": 1}}})"}) {
            CHECK_CONTAINS(failureOf<BadInput>([&] { return PriceList(other); }), "It lists no prices");
        }
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::PriceImportTest)
#include "price_import_test.moc"
