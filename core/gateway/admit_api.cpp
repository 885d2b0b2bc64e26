#include "core/gateway/admit_api.h"

#include "core/gateway/admission.h"
#include "core/http/json.h"
#include "core/limiter/receipt.h"
#include "core/relay/own_requests.h"

namespace headgate {
namespace {

constexpr std::size_t holdNameLength = 32;
constexpr Duration clockSlack = 1min;

// Whoever settles says what a call cost, so it must be trusted as an application's own server is.
void requireServiceKey(const Credential& credential) {
    if (!credential.key->isService) {
        throw ApiError(403, "service_key_required",
                       "Only a service key may admit and settle; make one with 'headgatectl keys create USER "
                       "--service'.");
    }
}

ApiError unknownHold() {
    return {404, "hold_not_found",
            "No such hold is open for this key's user; give the 'hold' that admit returned."};
}

Response admitted(const std::string& token, const std::string& model, TokenCount cap) {
    return jsonResponse(200, jsonObject({{"hold", token}, {"model", model}, {"max_output_tokens", cap}}));
}

Task<Response> admittedBefore(Workspace& workspace, std::string name) {
    const std::optional<Receipt> first = co_await findReceipt(workspace, name);
    if (!first || first->isSettled ||
        first->hasLapsed) { // It holds nothing now, so it must not let a call go.
        throw ApiError(409, "hold_ended", "The hold with this id has ended; give another call another id.");
    }
    co_return admitted(first->quote.token.empty() ? name : first->quote.token, first->model, first->cap);
}

/// Makes a hold's receipt anew from its token, under the policy as it is now, for when Redis cannot show it.
/// Returns the admission for the settlement to carry.
step::RestoredAdmission restoreReceipt(Workspace& workspace, const LiveKey& key, const HoldToken& token,
                                       Receipt& receipt) {
    const Policy& policy = *workspace.rules()->policy;
    const Instant now = workspace.now();
    const auto isCount = [](TokenCount count) { return count >= 0 && count <= mostTokensPerCall; };
    if (!token.tellsAdmission() || policy.models.find(token.model) == nullptr ||
        token.askedAt > now + clockSlack || token.askedAt < now - 2 * AdmitBody::longestLifetime ||
        token.lifetime < 0s || token.lifetime > AdmitBody::longestLifetime || !isCount(token.input) ||
        !isCount(token.expectedOutput) || token.held < Money()) {
        throw unknownHold();
    }
    checkName(token.user);
    if (token.tag) {
        checkName(*token.tag, "A tag");
    }
    Caller caller =
        token.user == token.owner
            ? serviceCaller(policy, token.user)
            : callerThrough(policy, token.owner, key.sharesUsers ? EndUsers::Shared : EndUsers::Own,
                            token.user, token.givenPlan);
    caller.key = key.identity;
    caller.keyLimits = key.parsedLimits;
    const CallStory story{.asked = token.model,
                          .policyVersion = workspace.rules()->version,
                          .endpoint = "/admit",
                          .inputLikely = token.input,
                          .inputAtMost = token.input,
                          .service = caller.service,
                          .givenPlan = caller.givenPlan};
    const AdmitRequest request{.id = token.callId,
                               .rules = workspace.rules(),
                               .caller = caller,
                               .offers = {{.model = token.model,
                                           .input = token.input,
                                           .expectedOutput = token.expectedOutput,
                                           .atWorst = {token.held}}},
                               .receipt = {{token.name, token.lifetime, token.owner, &story, token.askedAt}},
                               .isUnchecked = true,
                               .tag = token.tag.value_or("")};
    receipt = {token.callId, token.owner, token.model, 0, Quote::of(request, request.offers.front())};
    return step::restoreAdmission(request);
}

/// Usage of zeros is how an application says that its call failed.
Bill billOfSettlement(const ReplyReport& report, const Receipt& receipt, const HoldToken& token) {
    const TokenCount input = receipt.quote.story.inputLikely;
    const BillBasis basis{.price = &receipt.quote.price,
                          .input = {.atMost = input, .likely = std::max(input, token.input)},
                          .usualOutput = token.expectedOutput,
                          .held = token.tellsAdmission() ? token.held : largestBudget};
    const auto stage = report.usage ? AttemptResult::Stage::Answered : AttemptResult::Stage::Sent;
    Bill bill = billFor({.stage = stage, .report = report}, basis);
    if (report.usage == Usage() && !report.statedCost) {
        bill = {Outcome::Reported}; // A call that failed has no fee either.
    }
    bill.model = receipt.model;
    return bill;
}

} // namespace

Task<> serveAdmit(CallContext& context, Exchange& exchange) {
    const Credential credential = co_await context.authenticate(exchange);
    requireServiceKey(credential);
    const AdmitBody body(co_await exchange.readBody());
    Call call(context, exchange, credential, body, "/admit");
    const std::string& owner = credential.key->user;
    const std::string name =
        body.id.empty() ? call.request.id : hashOfSecret(owner + '\n' + body.id).substr(0, holdNameLength);
    call.request.receipt = {name, body.lifetime, owner, &call.story};

    Admission admission(call);
    std::optional<Hold> hold = co_await admission.routeAndAdmit();
    if (!hold) {
        co_return;
    }
    hold->handOver();
    Response response;
    if (call.verdict.kind == Verdict::Kind::Repeated) {
        response = co_await admittedBefore(context.limiter.workspace(), name);
    } else {
        response = admitted(HoldToken::of(call.request, call.offer).text(), call.offer.model, call.offer.cap);
        response.headers.add(call.headers());
    }
    co_await exchange.respond(response);
}

// The provider has been paid by now, so the call is booked even if Redis is away, or has lost its admission.
Task<> serveSettle(CallContext& context, Exchange& exchange) {
    Workspace& workspace = context.limiter.workspace();
    bool isRedisAway = context.limiter.redisIsAway();
    try {
        if (!isRedisAway) {
            co_await workspace.loadRules();
        }
    } catch (const RedisError&) {
        isRedisAway = true;
    }
    const Credential credential = co_await context.authenticate(exchange);
    requireServiceKey(credential);
    const SettleBody body(co_await exchange.readBody());
    HoldToken token = HoldToken::parse(body.hold);

    std::optional<Receipt> receipt;
    try {
        if (!isRedisAway || !token.tellsAdmission()) {
            receipt = co_await findReceipt(workspace, token.name);
        }
    } catch (const RedisError&) {
        if (!token.tellsAdmission()) {
            throw;
        }
    }
    if (receipt) {
        token = HoldToken::parse(receipt->quote.token.empty() ? token.name : receipt->quote.token);
    }
    if ((receipt ? receipt->owner : token.owner) != credential.key->user) {
        throw unknownHold();
    }
    step::Settlement settlement{token.name};
    if (Receipt restored; !receipt) {
        settlement.restored = restoreReceipt(workspace, *credential.key, token, restored);
        receipt = std::move(restored);
    }
    const Bill& bill = settlement.bill = billOfSettlement(body.report, *receipt, token);
    settlement.story = receipt->quote.story;
    settlement.story.status = bill.outcome == Outcome::Unconfirmed ? 0 : 200;
    noteBill(settlement.story, body.report, bill);

    const std::optional<Money> booked = co_await context.limiter.settleReceipt(settlement);
    if (!booked) {
        throw unknownHold();
    }
    const Money held = token.tellsAdmission() ? token.held : bill.cost;
    if (!receipt->isSettled) {
        context.metrics.count(receipt->model, bill, held, settlement.story);
        if (bill.cost > held) {
            logOverHold(receipt->callId, bill, held);
        }
    }
    Response response = jsonResponse(200, jsonObject({{"hold", body.hold}, {"usd", booked->decimal()}}));
    response.headers.add("x-headgate-call-id", receipt->callId);
    response.headers.add("x-headgate-cost-usd", booked->decimal());
    co_await exchange.respond(response);
}

} // namespace headgate
