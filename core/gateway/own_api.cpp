#include "core/gateway/own_api.h"

#include "core/gateway/admission.h"
#include "core/limiter/inspection.h"
#include "core/limiter/receipt.h"
#include "core/relay/json.h"
#include "core/relay/own_requests.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t holdNameLength = 32;

Response responseWith(const QJsonObject& json) {
    return jsonResponse(200, QJsonDocument(json).toJson(QJsonDocument::Compact).toStdString());
}

QString textOf(std::string_view utf8) {
    return QString::fromUtf8(utf8);
}

/// With both vendors' fields, so that either's SDK reads it.
QJsonObject modelList(const Policy& policy, const Plan* plan) {
    const auto allowed = [&](const std::string& model) { return plan == nullptr || plan->allows(model); };
    QJsonArray entries;
    const auto addIf = [&](bool usable, std::string_view name) {
        if (usable) {
            entries.append(QJsonObject{{"id", textOf(name)},
                                       {"object", "model"},
                                       {"created", 0},
                                       {"owned_by", "headgate"},
                                       {"type", "model"},
                                       {"display_name", textOf(name)},
                                       {"created_at", "1970-01-01T00:00:00Z"}});
        }
    };
    for (const auto& entry : policy.models) {
        addIf(allowed(entry.first), entry.first);
    }
    for (const auto& [name, tier] : policy.tiers) {
        addIf(std::ranges::any_of(tier, allowed), name);
    }
    addIf(!policy.routes.empty(), autoModel);
    return {{"object", "list"}, {"data", entries}, {"has_more", false}};
}

// Whoever settles says what a call cost, so it must be trusted as an application's own server is.
void requireServiceKey(const Credential& credential) {
    if (!credential.key.isService) {
        throw ApiError(403, "service_key_required",
                       "Only a service key may admit and settle; make one with 'headgatectl keys create USER "
                       "--service'.");
    }
}

ApiError unknownHold() {
    return {404, "hold_not_found",
            "No such hold is open for this key's user; give the 'hold' that admit returned."};
}

} // namespace

Task<> serveModels(CallContext& context, Exchange& exchange) {
    const Credential credential = co_await context.authenticateAfresh(exchange);
    const Policy& policy = *context.limiter.workspace().rules()->policy;
    const Caller caller = identifyCaller(policy, credential, exchange.request().headers, "");
    const Response response = responseWith(modelList(policy, policy.plans.find(caller.plan)));
    co_await exchange.respond(response);
}

Task<> serveLimits(CallContext& context, Exchange& exchange) {
    const Credential credential = co_await context.authenticateAfresh(exchange);
    Workspace& workspace = context.limiter.workspace();
    const PolicyPtr policy = workspace.rules()->policy;
    const Caller caller = identifyCaller(*policy, credential, exchange.request().headers, "");
    const std::vector<Scope> own{scopeOf(*policy, {Subject::Kind::User, caller.user}, caller.plan)};
    const Inspection inspection = co_await inspectScopes(workspace, policy, own);
    std::vector<std::string> buckets;
    for (const BucketReading& bucket : inspection.subjects.front().buckets) {
        buckets.push_back(jsonObject(bucket.toReportRow()));
    }
    const Response response = jsonResponse(200, "[" + joined(buckets, ",") + "]");
    co_await exchange.respond(response);
}

Task<> serveAdmit(CallContext& context, Exchange& exchange) {
    const Credential credential = co_await context.authenticate(exchange);
    requireServiceKey(credential);
    const AdmitBody body(co_await exchange.readBody());
    Admission admission(context, exchange, body, "/admit");
    AdmitRequest& request = admission.request();
    const std::string& owner = credential.key.user;
    const std::string hold =
        body.id.empty() ? request.id : hashOfSecret(owner + '\n' + body.id).substr(0, holdNameLength);
    request.receipt = {hold, body.lifetime, owner, &admission.story()};
    if (const bool admitted = co_await admission.enter(); !admitted) {
        co_return;
    }
    if (exchange.callerLeft()) {
        co_await context.limiter.cancel(request);
        co_return;
    }
    Receipt receipt{request.id, admission.modelName(), admission.offer().cap};
    const bool isRepeated = admission.verdict().kind == Verdict::Kind::Repeated;
    if (isRepeated) {
        const std::optional<Receipt> first = co_await findReceipt(context.limiter.workspace(), hold);
        if (!first || first->isSettled ||
            first->hasLapsed) { // It holds nothing now, so it must not let a call go.
            throw ApiError(409, "hold_ended",
                           "The hold with this id has ended; give another call another id.");
        }
        receipt = *first;
    }
    Response response = responseWith(QJsonObject{{"hold", textOf(hold)},
                                                 {"model", textOf(receipt.model)},
                                                 {"max_output_tokens", static_cast<qint64>(receipt.cap)}});
    if (!isRepeated) {
        response.headers.add(admission.headers());
    }
    co_await exchange.respond(response);
}

Task<> serveSettle(CallContext& context, Exchange& exchange) {
    const Credential credential = co_await context.authenticateAfresh(exchange);
    requireServiceKey(credential);
    const SettleBody body(co_await exchange.readBody());
    std::optional<Receipt> receipt = co_await findReceipt(context.limiter.workspace(), body.hold);
    if (!receipt || receipt->terms.owner != credential.key.user) {
        throw unknownHold();
    }
    const Bill bill{Outcome::Reported, body.usage, receipt->terms.price.cost(body.usage)};
    CallStory& story = receipt->terms.story;
    story.status = 200;
    const std::optional<Money> booked = co_await context.limiter.settleReceipt(body.hold, bill, story);
    if (!booked) {
        throw unknownHold();
    }
    if (!receipt->isSettled) {
        context.metrics.count(receipt->model, bill, bill.cost, story);
    }
    Response response =
        responseWith(QJsonObject{{"hold", textOf(body.hold)}, {"usd", textOf(booked->decimal())}});
    response.headers.add("x-headgate-call-id", receipt->callId);
    response.headers.add("x-headgate-cost-usd", booked->decimal());
    co_await exchange.respond(response);
}

} // namespace headgate
