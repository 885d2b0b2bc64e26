#include "core/gateway/own_api.h"

#include "core/http/json.h"
#include "core/limiter/inspection.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>

#include <algorithm>

namespace headgate {
namespace {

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

} // namespace

Task<> serveModels(CallContext& context, Exchange& exchange) {
    const Credential credential = co_await context.authenticateAfresh(exchange);
    const Policy& policy = *context.limiter.workspace().rules()->policy;
    const Caller caller = identifyCaller(policy, credential, exchange.request().headers);
    const Response response = responseWith(modelList(policy, policy.plans.find(caller.plan)));
    co_await exchange.respond(response);
}

Task<> serveLimits(CallContext& context, Exchange& exchange) {
    const Credential credential = co_await context.authenticateAfresh(exchange);
    Workspace& workspace = context.limiter.workspace();
    const PolicyPtr policy = workspace.rules()->policy;
    const Caller caller = identifyCaller(*policy, credential, exchange.request().headers);
    std::vector<Scope> own = scopesOf(*policy, caller);
    std::erase_if(own, [&](const Scope& scope) {
        return scope.subject != caller.subject() && scope.subject.kind != Subject::Kind::Key;
    });
    const Inspection inspection = co_await inspectScopes(workspace, policy, own);
    std::vector<std::string> buckets;
    for (const SubjectReading& subject : inspection.subjects) {
        for (const BucketReading& bucket : subject.buckets) {
            buckets.push_back(jsonObject(bucket.toReportRow()));
        }
    }
    const Response response = jsonResponse(200, "[" + joined(buckets, ",") + "]");
    co_await exchange.respond(response);
}

} // namespace headgate
