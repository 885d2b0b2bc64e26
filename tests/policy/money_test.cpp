#include "core/base/decimal.h"
#include "core/policy/limit.h"
#include "core/policy/price.h"
#include "tests/support/check.h"

#include <rapidcheck.h>

namespace headgate::test {

class MoneyTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void readsAmountsExactly() {
        for (const auto& [text, nanos] : std::initializer_list<std::pair<const char*, std::int64_t>>{
                 {"0", 0},
                 {"0.0005", 500'000},
                 {"$2.50", 2'500'000'000},
                 {".1", 100'000'000},
                 {"0.000000001", 1},
                 {"1e-9", 1},
                 {"1.5k", 1'500'000'000'000},
                 {"1,200.50", 1'200'500'000'000},
                 {"1.500", 1'500'000'000},
                 {"8999999.999999999", 8'999'999'999'999'999}}) {
            QCOMPARE(Money::parse(text).nanos(), nanos);
        }
        QCOMPARE(parseDecimal("150k", 0), 150'000);
        QCOMPARE(parseDecimal("1.5M", 0), 1'500'000);
        QCOMPARE(parseDecimal("1,000", 0), 1000);
        QCOMPARE(parseDecimal("2_000_000", 0), 2'000'000);
    }

    void refusesRatherThanGuesses() {
        for (const auto& [text, cause] :
             std::initializer_list<std::pair<const char*, const char*>>{{"-1", "negative"},
                                                                        {"", "not a number"},
                                                                        {"five", "not a number"},
                                                                        {"2,5", "not a number"},
                                                                        {"1,500", "two ways"},
                                                                        {"0.0000000001", "decimal places"},
                                                                        {"1e30", "too large"},
                                                                        {".inf", "not a number"}}) {
            CHECK_CONTAINS(failureOf<BadInput>([typed = text] { Money::parse(typed); }), cause);
        }
        CHECK_CONTAINS(failureOf<BadInput>([] { parseDecimal("1.000", 0); }), "two ways");
        CHECK_CONTAINS(failureOf<BadInput>([] { parseDecimal("2.5", 0); }), "whole number");
        CHECK_CONTAINS(failureOf<BadInput>([] { Quantity::parse(Unit::Usd, "9000000.01"); }), "$9,000,000");
    }

    void writesWhatItReads() {
        QCOMPARE(usd("1200.5").text(), "$1,200.50");
        QCOMPARE(usd("5").text(), "$5");
        QCOMPARE(usd("0.000016").text(), "$0.000016");
        QVERIFY(rc::check([] {
            const Money money = Money::fromNanos(*rc::gen::inRange<std::int64_t>(0, largestBudget.nanos()));
            RC_ASSERT(Money::parse(money.decimal()) == money);
        }));
    }

    void pricesCachedInputAndReasoning() {
        const Price cached{{{.input = usd("1.40"), .output = usd("4.40"), .cachedInput = usd("0.26")}}};
        QCOMPARE(cached.cost({.input = 27'147, .output = 351, .cached = 27'146}), usd("0.00860376"));
        const Price plain{{{.input = usd("0.05"), .output = usd("0.40")}}};
        QCOMPARE(plain.cost({.input = 17, .output = 482}), usd("0.00019365"));
    }

    void roundsUpOncePerCall() {
        const Price price{{{.input = usd("0.0003"), .output = usd("0.0003")}}};
        QCOMPARE(price.cost({.input = 1, .output = 1}).nanos(), 1);
        QCOMPARE(price.cost({.input = 2, .output = 2}).nanos(), 2);
    }

    void longCallsPayTheHigherRateThroughout() {
        const Price price{{{usd("3"), usd("15")}, Price::Above{200'000, {usd("6"), usd("22.5")}}}};
        QCOMPARE(price.cost({.input = 200'000, .output = 1000}), usd("0.615"));
        QCOMPARE(price.cost({.input = 200'001, .output = 1000}), usd("1.222506"));
    }

    void noCallCostsMoreThanTheDearestPrice() {
        QVERIFY(rc::check([] {
            const auto rate = [] {
                return Money::fromNanos(*rc::gen::inRange<std::int64_t>(0, 50'000'000'000));
            };
            const auto upTo = [](TokenCount most) { return *rc::gen::inRange<TokenCount>(0, most + 1); };
            const Price price{{{rate(), rate(), rate(), rate()},
                               Price::Above{upTo(1000), {rate(), rate(), rate(), rate()}}}};
            const TokenCount most = upTo(2000);
            Usage usage{.input = upTo(most), .output = upTo(2000)};
            usage.cached = upTo(usage.input);
            usage.cacheWrite = upTo(usage.input - usage.cached);
            RC_ASSERT(price.cost(usage) <=
                      price.dearestFor(most, {}).cost({.input = most, .output = usage.output}));
        }));
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::MoneyTest)
#include "money_test.moc"
