#include "core/policy/price_reader.h"

#include "core/base/decimal.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t mostVariants = 16;

Money parseRate(const std::string& text) {
    const Money rate = Money::parse(text);
    if (rate > dearestRate) {
        throw BadInput("'{}' is over {}; prices are USD per million tokens.", text, dearestRate.text());
    }
    return rate;
}

Money parseFee(const std::string& text) {
    const Money fee = Money::parse(text);
    if (fee > dearestFee) {
        throw BadInput("'{}' is over {}; a fee is USD for one use.", text, dearestFee.text());
    }
    return fee;
}

template <typename... Others>
Rates readRates(const YamlNode& node, Others... otherFields) {
    node.allowFields({"input", "output", "cached_input", "cache_write", "cache_write_1h", "reasoning",
                      "audio_input", "audio_output", otherFields...});
    Rates rates{.input = node.require("input", "A price").as(parseRate),
                .output = node.require("output", "A price").as(parseRate)};
    for (const auto& [field, rate] : optionalRates) {
        node.read(field, rates.*rate, parseRate);
    }
    return rates;
}

template <typename... Others>
Tariff readTariff(const YamlNode& node, Others... otherFields) {
    Tariff tariff{.rates = readRates(node, "above", otherFields...)};
    if (const auto above = node.find("above")) {
        const Rates rates = readRates(*above, "input_tokens");
        tariff.above = {above->require("input_tokens", "'above'").as(parseTokens), rates};
    }
    return tariff;
}

void readVariant(const std::string& name, const YamlNode& node, Price& price) {
    const auto factor = node.find("times");
    if (!factor) {
        price.variants[name] = readTariff(node, "times");
    } else if (node.entries().size() > 1) {
        node.fail("A variant has either 'times' or its own rates; keep one.");
    } else {
        factor->blame([&] { price.setMultiple(name, parseFactor(factor->text())); });
    }
}

} // namespace

TokenCount parseTokens(const std::string& text) {
    const TokenCount tokens = parseDecimal(text, 0);
    if (tokens > mostTokensPerCall) {
        throw BadInput("'{}' is more than the {} tokens that one call may have.", text, mostTokensPerCall);
    }
    return tokens;
}

Fees readFees(const YamlNode& node) {
    Fees fees;
    for (const auto& [tool, fee] : node.entries()) {
        if (std::ranges::find(feeNames, tool) == feeNames.end()) {
            fee.fail(fmt::format("There is no fee '{}'; {}", tool, suggestion(tool, feeNames)));
        }
        fees[tool] = fee.as(parseFee);
    }
    return fees;
}

Price readPrice(const YamlNode& node) {
    Price price{readTariff(node, "variants", "fees", "per_call", "stated")};
    if (const auto variants = node.find("variants")) {
        for (const auto& [name, variant] : variants->entries()) {
            readVariant(name, variant, price);
        }
        if (price.variants.size() > mostVariants) {
            variants->fail(fmt::format("A price may have at most {} variants.", mostVariants));
        }
    }
    if (const auto fees = node.find("fees")) {
        price.fees = readFees(*fees);
    }
    node.read("per_call", price.perCall, parseFee);
    node.readFlag("stated", price.stated);
    return price;
}

} // namespace headgate
