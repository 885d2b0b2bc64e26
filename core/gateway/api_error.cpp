#include "core/gateway/api_error.h"

#include "core/base/decimal.h"
#include "core/http/json.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr Duration retryAfterHolds = 1s; // Nobody knows when a call in flight will end.

void addRetryAfter(ApiError& error, Duration wait) {
    error.headers.add("retry-after", std::to_string(std::chrono::ceil<std::chrono::seconds>(wait).count()));
    error.headers.add("retry-after-ms", std::to_string(toMilliseconds(wait)));
}

/// "$19.20 is spent, of which $3 is unconfirmed, and calls in flight hold $0.70".
std::string standingOf(const Obstacle& budget) {
    return fmt::format("{} is spent{}{}", budget.used.text(),
                       budget.unconfirmed > Money()
                           ? fmt::format(", of which {} is unconfirmed", budget.unconfirmed.text())
                           : "",
                       budget.held.count > 0 ? ", and calls in flight hold " + budget.held.text() : "");
}

ApiError budgetRefusal(const Obstacle& obstacle, Instant now, const std::string& advice) {
    const Money left = obstacle.capacity.money() - obstacle.used.money();
    const bool resetHelps =
        obstacle.wait > 0s && (obstacle.need.count <= obstacle.capacity.count || left <= Money());
    // The wait was measured a moment before now, so rounding up would name a second past midnight.
    const Instant reset = std::chrono::round<std::chrono::seconds>(now + obstacle.wait);
    const std::string resets = resetHelps ? " It resets at " + instantText(reset) + "." : "";
    const std::string_view release =
        obstacle.unconfirmed > Money() && left + obstacle.unconfirmed >= obstacle.need.money()
            ? " An operator can release the unconfirmed spend."
            : "";
    ApiError error = left <= Money()
                         ? ApiError(429, "insufficient_quota", "The budget is spent ({}): {}.{}{}",
                                    obstacle.text(), standingOf(obstacle), release, resets)
                         : ApiError(429, "budget_too_small",
                                    "This call may cost {}, but {} is left of the budget ({}): {}.{}{}{}",
                                    obstacle.need.text(), left.text(), obstacle.text(), standingOf(obstacle),
                                    advice.empty() ? "" : " To fit, " + advice + ".", release, resets);
    error.headers.add("x-should-retry", "false");
    return error;
}

/// For what keeps a call out although no limit of the policy is used up.
std::optional<ApiError> passingRefusal(const Verdict& verdict) {
    const Obstacle& obstacle = verdict.obstacle;
    const std::string when = obstacle.wait > 0s ? "in " + roughDuration(obstacle.wait) : "shortly";
    const auto refusal = [&](std::string_view cause) {
        const std::string figures =
            obstacle.limit.unit() == Unit::Usd && verdict.waitsOnlyForHolds()
                ? fmt::format(": this call may cost {}; {}", obstacle.need.text(), standingOf(obstacle))
                : "";
        return ApiError(429, "rate_limit_exceeded", "{} ({}){}; try again {}.", cause, obstacle.text(),
                        figures, when);
    };
    switch (verdict.kind) {
    case Verdict::Kind::HeldByOthers:
        return refusal("Calls in flight hold all that a limit allows");
    case Verdict::Kind::BehindOthers:
        return refusal("Other calls are ahead in the queue for a limit");
    case Verdict::Kind::AheadOfPace:
        return refusal("Batch calls wait while spending is ahead of a budget's pace");
    case Verdict::Kind::Paused:
        return refusal("The relay has asked for a pause");
    default:
        return obstacle.isAdaptive ? std::optional(refusal("Calls are being slowed")) : std::nullopt;
    }
}

ApiError unnamedRefusal(const Verdict& verdict, Instant now, const std::string& advice) {
    const Obstacle& obstacle = verdict.obstacle;
    const Unit unit = obstacle.limit.unit();
    if (std::optional<ApiError> error = passingRefusal(verdict)) {
        addRetryAfter(*error, obstacle.wait > 0s ? obstacle.wait : retryAfterHolds);
        return *error;
    }
    // A leaky bucket is never spent; the call has only come before its turn.
    const bool isEarly =
        verdict.kind == Verdict::Kind::UsedUp && obstacle.limit.algorithm == Algorithm::LeakyBucket;
    if (unit == Unit::Usd && !isEarly) {
        return budgetRefusal(obstacle, now, advice);
    }
    if (verdict.kind == Verdict::Kind::TooLarge) {
        return obstacle.capacity.count == 0
                   ? ApiError(400, "request_too_large", "A limit allows nothing ({}).", obstacle.text())
                   : ApiError(400, "request_too_large",
                              "This call's input of about {} tokens can never fit a limit ({}); shorten it.",
                              obstacle.need.text(), obstacle.text());
    }
    ApiError error(429, "rate_limit_exceeded", "A rate limit is used up ({}); try again in {}.",
                   obstacle.text(), roughDuration(obstacle.wait));
    addRetryAfter(error, obstacle.wait);
    addRateHeaders(error.headers, unit,
                   {obstacle.capacity.count,
                    std::max<std::int64_t>(obstacle.capacity.count - obstacle.used.count, 0), obstacle.wait});
    return error;
}

std::string_view anthropicTypeOf(const ApiError& error) {
    constexpr std::array<std::pair<int, std::string_view>, 6> types{{{401, "authentication_error"},
                                                                     {403, "permission_error"},
                                                                     {404, "not_found_error"},
                                                                     {413, "request_too_large"},
                                                                     {429, "rate_limit_error"},
                                                                     {504, "timeout_error"}}};
    const auto* found = std::ranges::find(types, error.status, &std::pair<int, std::string_view>::first);
    if (found != types.end()) {
        return found->second;
    }
    return error.status < 500 ? "invalid_request_error" : "api_error";
}

std::string_view openAiTypeOf(const ApiError& error) {
    if (error.status == 429) {
        return error.code == "rate_limit_exceeded" ? "rate_limit_error" : "insufficient_quota";
    }
    return error.status < 500 ? "invalid_request_error" : "server_error";
}

} // namespace

ApiError ApiError::refusal(const Verdict& verdict, Instant now, const std::string& advice) {
    ApiError error = unnamedRefusal(verdict, now, advice);
    error.headers.add("x-headgate-limit", verdict.obstacle.text());
    return error;
}

ApiError ApiError::expiredKey() {
    return {401, "invalid_api_key", "This key has expired; make one with 'headgatectl keys create USER'."};
}

ApiError ApiError::blocked(const Subject& subject, const Block& block) {
    return {403, "blocked", "An operator has blocked the calls of {}{}.", subject.text(),
            block.endsAt ? " until " + instantText(std::chrono::ceil<std::chrono::seconds>(*block.endsAt))
                         : ""};
}

std::string ApiError::json(Vendor vendor) const {
    if (vendor == Vendor::Anthropic) {
        return fmt::format(R"({{"type":"error","error":{{"type":"{}","message":{},"code":"{}"}}}})",
                           anthropicTypeOf(*this), jsonString(what()), code);
    }
    return fmt::format(R"({{"error":{{"message":{},"type":"{}","param":null,"code":"{}"}}}})",
                       jsonString(what()), openAiTypeOf(*this), code);
}

std::string ApiError::event(const Dialect& dialect) const {
    std::string data = json(dialect.vendor);
    if (dialect.kind == Dialect::Kind::Responses) {
        // Its error event is flat, but the SDKs raise only on an "error" field.
        data = withFields(
            data,
            {{"type", jsonString("error")}, {"code", jsonString(code)}, {"message", jsonString(what())}});
    }
    return fmt::format("{}data: {}\n\n", dialect.kind == Dialect::Kind::Chat ? "" : "event: error\n", data);
}

Response ApiError::response(Vendor vendor, const Headers& more) const {
    Response response = jsonResponse(status, json(vendor));
    response.headers.add(headers);
    response.headers.add(more);
    return response;
}

Vendor vendorOf(const Exchange& exchange) {
    if (const Dialect* dialect = Dialect::at(exchange.path())) {
        return dialect->vendor;
    }
    return exchange.request().headers["anthropic-version"].empty() ? Vendor::OpenAi : Vendor::Anthropic;
}

void addRateHeaders(Headers& headers, Unit unit, const Headroom& headroom) {
    std::string name;
    const auto add = [&](std::string_view prefix, std::string_view value) {
        headers.add(name.assign(prefix).append(unitWords[unit]), value);
    };
    add("x-ratelimit-limit-", std::to_string(headroom.capacity));
    add("x-ratelimit-remaining-", std::to_string(headroom.remaining));
    add("x-ratelimit-reset-", decimalText(toMilliseconds(headroom.untilFull), 3) + "s");
}

} // namespace headgate
