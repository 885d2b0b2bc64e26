#include "core/limiter/receipt.h"

namespace headgate {
namespace {

void packRates(Packer& out, const Rates& rates) {
    out.array(2 + optionalRates.size()) << rates.input << rates.output;
    for (const auto& entry : optionalRates) {
        out << rates.*entry.second;
    }
}

Rates unpackRates(Unpacker fields) {
    Rates rates;
    fields >> rates.input >> rates.output;
    for (const auto& entry : optionalRates) {
        fields >> rates.*entry.second;
    }
    return rates;
}

Receipt::Terms unpackTerms(const std::string& packed) {
    Unpacker fields(packed);
    Receipt::Terms terms{.owner = fields.next<std::string>()};
    terms.story = CallStory::unpack(fields.next<std::string>());
    terms.price.rates = unpackRates(fields.array());
    if (const auto threshold = fields.next<std::optional<TokenCount>>()) {
        terms.price.above = {*threshold, unpackRates(fields.array())};
    }
    return terms;
}

} // namespace

std::string Receipt::Terms::packed() const {
    Packer out;
    out.array(price.above ? 5 : 3) << owner << story.packed();
    packRates(out, price.rates);
    if (price.above) {
        packRates(out << price.above->inputTokens, price.above->rates);
    }
    return out.bytes();
}

Task<std::optional<Receipt>> findReceipt(Workspace& workspace, std::string name) {
    const Reply record = co_await workspace.redis().call(Command("HGET", workspace.key("receipts"), name));
    if (record.isNil()) {
        co_return std::nullopt;
    }
    Receipt receipt;
    Unpacker fields(record.text);
    fields >> receipt.callId >> receipt.model >> receipt.cap;
    receipt.terms = unpackTerms(fields.next<std::string>());
    receipt.isSettled = fields.skip(2).next<std::optional<Money>>().has_value();
    fields >> receipt.hasLapsed;
    co_return receipt;
}

} // namespace headgate
