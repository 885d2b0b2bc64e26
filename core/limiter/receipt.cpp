#include "core/limiter/receipt.h"

#include "core/ledger/journal.h"
#include "core/store/records.h"

#include <QByteArray>

namespace headgate {

BOOST_DESCRIBE_STRUCT(Rates, (),
                      (input, output, cachedInput, cacheWrite, cacheWriteHour, reasoning, audioInput,
                       audioOutput))
BOOST_DESCRIBE_STRUCT(Tariff::Above, (), (inputTokens, rates))
BOOST_DESCRIBE_STRUCT(Tariff, (), (rates, above))
BOOST_DESCRIBE_STRUCT(Price, (Tariff), (variants, fees, perCall, stated))
BOOST_DESCRIBE_STRUCT(Quote, (), (price, story, token))
BOOST_DESCRIBE_STRUCT(HoldToken, (),
                      (callId, owner, user, givenPlan, model, askedAt, lifetime, input, expectedOutput, held,
                       tag))

namespace {

constexpr auto tokenAlphabet = QByteArray::Base64UrlEncoding | QByteArray::OmitTrailingEquals;

} // namespace

HoldToken HoldToken::of(const AdmitRequest& request, const Offer& offer) {
    const AdmitRequest::WithReceipt& receipt = *request.receipt;
    return {receipt.name,
            request.id,
            receipt.owner,
            request.caller.user,
            request.caller.givenPlan,
            offer.model,
            receipt.askedAt,
            receipt.lifetime,
            offer.input,
            offer.expectedOutput,
            offer.held(),
            request.tag.empty() ? std::nullopt : std::optional(request.tag)};
}

std::string HoldToken::text() const {
    return name + '~' + QByteArray::fromStdString(pack(*this)).toBase64(tokenAlphabet).toStdString();
}

HoldToken HoldToken::parse(const std::string& text) {
    const std::size_t mark = text.find('~');
    if (mark == std::string::npos) {
        return {text};
    }
    HoldToken token{text.substr(0, mark)};
    const std::string packed =
        QByteArray::fromBase64(QByteArray::fromStdString(text.substr(mark + 1)), tokenAlphabet).toStdString();
    try {
        Unpacker::sequence(packed) >> token;
    } catch (const Error&) {
        return {text};
    }
    return token;
}

Quote Quote::of(const AdmitRequest& request, const Offer& offer) {
    return {request.rules->policy->models.find(offer.model)->price, *request.receipt->story,
            HoldToken::of(request, offer).text()};
}

std::string Quote::packed() const {
    return pack(*this);
}

Task<std::optional<Receipt>> findReceipt(Workspace& workspace, std::string name) {
    const Reply record = co_await workspace.redis().call(Command("HGET", workspace.key("receipts"), name));
    if (record.isNil()) {
        co_return std::nullopt;
    }
    auto stored = unpack<ReceiptRecord>(record.text);
    const Lineage& lineage = workspace.rules()->lineage;
    co_return Receipt{.callId = std::move(stored.callId),
                      .owner = lineage.nameOf(Subject::Kind::User, stored.owner),
                      .model = lineage.nameOf(Subject::Kind::Model, stored.model),
                      .cap = stored.cap,
                      .quote = stored.quote.empty() ? Quote() : unpack<Quote>(stored.quote),
                      .isSettled = stored.cost.has_value(),
                      .hasLapsed = stored.hasLapsed};
}

} // namespace headgate
