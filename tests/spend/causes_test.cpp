#include "core/policy/policy_file.h"
#include "core/spend/causes.h"
#include "core/spend/day_span.h"
#include "tests/support/check.h"
#include "tests/support/seeded_ledger.h"

#include <random>

namespace headgate::test {

class CausesTest : public QObject {
    Q_OBJECT

    const Policy policy_ = readPolicy(spendPolicy()).policy;

    Totals calls(const std::string& model, std::int64_t count, const Usage& usage,
                 std::int64_t priceFactor = 1) const {
        const Money cost =
            Money::fromNanos(policy_.models.find(model)->price.cost(usage).nanos() * priceFactor);
        return Totals().add({.requests = 1,
                             .input = usage.input,
                             .output = usage.output,
                             .cached = usage.cached,
                             .spent = cost},
                            count);
    }

    std::string explain(std::vector<Spender> spenders) const {
        std::vector<std::string> lines;
        for (const Cause& cause : findCauses({std::move(spenders)}, policy_)) {
            if (cause.amount != Money()) {
                lines.push_back(
                    fmt::format("{} {}: {}", cause.amount.decimal(), cause.title, cause.explanation));
            }
        }
        return joined(lines, "\n");
    }

    std::string explain(const Totals& earlier, const Totals& later) const {
        return explain({{"ann", "data", {{"large", {earlier, later}}}}});
    }

private Q_SLOTS:
    void eachReasonHasItsWords() {
        const Totals usual = calls("large", 100, {10'000, 1000}); // $10 for input and $4 for output.
        QCOMPARE(explain(usual, calls("large", 150, {10'000, 1000})), "7 ann: 50% more calls");
        QCOMPARE(explain(usual, calls("large", 100, {31'000, 1000})),
                 "21 ann on large: Prompts 3.1 times as long");
        QCOMPARE(explain(usual, calls("large", 100, {10'000, 750})), "-1 ann on large: Replies 25% shorter");
        QCOMPARE(explain(usual, calls("large", 100, {10'000, 1000, 5000})),
                 "-4.5 ann on large: Read from cache rose from 0% to 50%");
        QCOMPARE(explain(usual, calls("large", 100, {10'000, 1000}, 2)),
                 "14 large: A new price: tokens 2.0 times as dear");
        QCOMPARE(explain(usual, Totals(usual).add({.spent = usd("3"), .fees = usd("3")})),
                 "3 ann on large: More fees for each call");
        QCOMPARE(explain({}, usual), "14 ann: New, with 100 calls");
        QCOMPARE(explain(usual, {}), "-14 ann: No calls any more");
        QCOMPARE(
            explain({{"ann",
                      "data",
                      {{"large", {usual, {}}}, {"medium", {{}, calls("medium", 100, {10'000, 1000})}}}}}),
            "-11.2 ann: Calls moved from large to medium");
        QCOMPARE(explain(usual, calls("large", 200, {15'000, 1000})),
                 "14 ann: 2.0 times as many calls\n10 ann on large: Prompts 50% longer");
        QCOMPARE(explain(usual, usual), "");
    }

    void smallEffectsArePooled() {
        std::vector<Spender> spenders;
        const Usage usage{10'000, 1000};
        for (int index = 0; index < 40; ++index) {
            const std::string number = std::to_string(index);
            spenders.push_back({"new" + number, "growth", {{"large", {{}, calls("large", 100, usage)}}}});
            spenders.push_back(
                {"", "team" + number, {{"large", {calls("large", 100, usage), calls("large", 150, usage)}}}});
            spenders.push_back({"old" + number,
                                "data",
                                {{"medium", {calls("medium", 100, usage), calls("medium", 100, usage, 2)}}}});
        }
        QCOMPARE(explain(spenders), "560 40 new users in growth: New, with 4,000 calls\n"
                                    "280 Several teams: 50% more calls\n"
                                    "112 medium: A new price: tokens 2.0 times as dear");
    }

    void thePartsAlwaysAddUpExactly() {
        std::minstd_rand random(20270108);
        const auto below = [&](std::int64_t most) { return static_cast<std::int64_t>(random()) % most; };
        const auto anyCalls = [&](const std::string& model) {
            const TokenCount input = below(3) * below(90'000);
            return calls(model, below(3) * below(5000), {input, below(4000), below(input + 1)}, below(3));
        };
        for (int round = 0; round < 200; ++round) {
            Comparison comparison;
            Money change;
            for (std::int64_t index = below(12); index >= 0; --index) {
                Spender& spender = comparison.spenders.emplace_back(
                    index % 3 == 0 ? "" : std::to_string(index), std::to_string(index / 3));
                for (const char* model : {"large", "medium", "small"}) {
                    const ModelUse& use = spender.models[model] = {anyCalls(model), anyCalls(model)};
                    change += use.later.spent - use.earlier.spent;
                }
            }
            const std::vector<Cause> causes = findCauses(comparison, policy_);
            QVERIFY(causes.size() <= 6);
            for (const Cause& cause : causes) {
                change = change - cause.amount;
                QVERIFY2(!cause.explanation.contains("nan") && !cause.explanation.contains("inf"),
                         cause.explanation.c_str());
            }
            QCOMPARE(change, Money());
        }
    }

    void periodsAreReadAsPeopleTypeThem() {
        const QDate today(2027, 1, 18);
        const std::initializer_list<std::pair<const char*, const char*>> cases{
            {"today", "18 January"},
            {" Last  Week ", "11 to 17 January"},
            {"this-month", "January 2027"},
            {"last 30 days", "20 December 2026 to 18 January 2027"},
            {"last 3 months", "November 2026 to January 2027"},
            {"2026-12", "December 2026"},
            {"2026", "January to December 2026"},
            {"november", "November 2026"},
            {"Jan 5, 2027", "5 January"},
            {"1 to 15 December", "1 to 15 December 2026"},
            {"2027-01-04..2027-01-10", "4 to 10 January"},
            {"2026-12-28 – today", "28 December 2026 to 18 January 2027"}};
        for (const auto& [typed, shown] : cases) {
            const DaySpan span = DaySpan::parse(typed, today);
            QCOMPARE(span.text(today), shown);
            QVERIFY2(DaySpan::parse(shown, today) == span && DaySpan::parse(span.isoText(), today) == span,
                     shown);
        }
        for (const char* wrong :
             {"", "soon", "2027-02-30", "last 0 days", "1/2/2027", "today to today to today"}) {
            CHECK_CONTAINS(failureOf<BadInput>([&] { DaySpan::parse(wrong, today); }), "is not a period");
        }
        CHECK_CONTAINS(failureOf<BadInput>([&] { DaySpan::parse("today to yesterday", today); }),
                       "swap them");

        const auto before = [&](const char* period, const char* against) {
            return earlierSpan(DaySpan::parse(period, today), against, today).text(today);
        };
        QCOMPARE(before("2026-03", "previous"), "February 2026");
        QCOMPARE(before("last 3 days", "previous"), "13 to 15 January");
        QCOMPARE(before("today", "weekdays"), "11 January");
        QCOMPARE(before("this month", "year"), "January 2026");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::CausesTest)
#include "causes_test.moc"
