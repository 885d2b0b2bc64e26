#include "core/client/batch_reply.h"

#include "core/http/json_parser.h"
#include "core/relay/complaint.h"
#include "core/relay/relay_notice.h"
#include "core/relay/reply_meter.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr Duration usualPause = 1s;
constexpr Duration shortestPause = 10ms;
// An operator may raise the limit meanwhile.
constexpr Duration longestPause = 1min;

constexpr std::array<std::string_view, 7> haltingCodes{
    "budget_too_small",   "blocked",           "unknown_url",         "limiter_unavailable",
    "relay_key_rejected", "relay_unreachable", "relay_not_configured"};

std::string textOf(const JsonFound& reply) {
    std::string text(textIn(reply["choices"].at(0)["message"]["content"]));
    const auto addText = [&](simdjson::dom::element part) { text += textIn(part["text"]); };
    eachItem(reply["content"], addText);
    eachItem(reply["output"], [&](simdjson::dom::element item) { eachItem(item["content"], addText); });
    return text;
}

BatchReply::Kind kindOf(const HttpHead& head, std::string_view code, const std::string& body) {
    const bool halts = std::ranges::contains(haltingCodes, code) || head.status / 100 == 3 ||
                       head.status == 401 ||
                       (head.status == 429 && head.headers["x-should-retry"] == "false");
    if (halts || (head.status >= 400 && Complaint(head.status, body).isQuotaSpent())) {
        return BatchReply::Kind::Halt;
    }
    return head.status == 429 ? BatchReply::Kind::Throttle : BatchReply::Kind::Result;
}

// A gateway states the cost of every call whose cost it knows. A 5xx without one may also be from a proxy
// that gave up while the gateway went on.
RowStatus statusOf(int status, const RowResult& result) {
    const bool wasFree = result.cost ? result.cost == Money() : status / 100 == 4;
    if (status == 200 && result.error.empty()) {
        return RowStatus::Answered;
    }
    return wasFree ? RowStatus::Failed : RowStatus::Unanswered;
}

} // namespace

BatchReply BatchReply::of(const PromptRow& row, const HttpHead& head, const std::string& body) {
    const auto header = [&](std::string_view name) {
        return QByteArray::fromPercentEncoding(QByteArrayView(head.headers[name]).toByteArray());
    };
    BatchReply reply{.result = {.id = row.id,
                                .fingerprint = row.fingerprint,
                                .model = header("x-headgate-model").toStdString(),
                                .callId = header("x-headgate-call-id").toStdString()},
                     .retryAfter = std::clamp(retryAfterIn(head.headers, systemNow()).value_or(usualPause),
                                              shortestPause, longestPause),
                     .hadToWait = header("x-headgate-wait-ms").toInt() > 0,
                     .isBreakdown = head.status >= 500};
    RowResult& result = reply.result;
    if (const std::string_view cost = head.headers["x-headgate-cost-usd"]; !cost.empty()) {
        result.cost = Money::parse(cost);
    }
    ReplyMeter meter(*row.dialect);
    meter.read(body);
    result.usage = meter.report().usage;

    const JsonFound json = parseJson(body);
    const bool isJson = json.error() == simdjson::SUCCESS;
    reply.response = isJson ? simdjson::minify(json.value_unsafe()) : jsonString(body);
    result.text = textOf(json);
    result.finishReason = textIn(json["choices"].at(0)["finish_reason"]);
    result.error = textIn(json["error"].is_object() ? json["error"]["message"] : json["error"]);
    if (result.error.empty() && (head.status != 200 || !isJson)) {
        result.error = fmt::format("The answer was HTTP {}, with no message that can be read.", head.status);
    }
    const std::string code(textIn(json["error"]["code"]));
    result.status = statusOf(head.status, result);
    reply.kind = kindOf(head, code, body);
    return reply;
}

BatchReply BatchReply::missing(const PromptRow& row, std::string cause) {
    return {.result = {.id = row.id, .fingerprint = row.fingerprint, .error = std::move(cause)},
            .isBreakdown = true};
}

BatchReply BatchReply::halt(std::string cause) {
    return {.kind = Kind::Halt, .result = {.error = std::move(cause)}};
}

} // namespace headgate
