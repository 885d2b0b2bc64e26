#include "core/gateway/api_error.h"

#include "core/policy/decimal.h"
#include "core/relay/json.h"

namespace headgate {
namespace {

constexpr Duration retryAfterHolds = 1s; // Nobody knows when a call in flight will end.

void addRetryAfter(ApiError& error, Duration wait) {
    error.headers.add("retry-after", std::to_string(std::chrono::ceil<std::chrono::seconds>(wait).count()));
    error.headers.add("retry-after-ms", std::to_string(toMilliseconds(wait)));
}

ApiError budgetRefusal(const Obstacle& obstacle, Instant now) {
    const Money left = obstacle.capacity.money() - obstacle.used.money();
    const bool resetHelps =
        obstacle.wait > 0s && (obstacle.need.count <= obstacle.capacity.count || left <= Money());
    const Instant reset = std::chrono::ceil<std::chrono::seconds>(now + obstacle.wait);
    const std::string resets = resetHelps ? " It resets at " + instantText(reset) + "." : "";
    ApiError error =
        left <= Money()
            ? ApiError(429, "insufficient_quota", "The budget is spent ({}).{}", obstacle.text(), resets)
            : ApiError(
                  429, "budget_too_small",
                  "This call may cost {}, but {} is left of the budget ({}); lower max_tokens or shorten the "
                  "prompt.{}",
                  obstacle.need.text(), left.text(), obstacle.text(), resets);
    error.headers.add("x-should-retry", "false");
    return error;
}

ApiError unnamedRefusal(const Verdict& verdict, Instant now) {
    const Obstacle& obstacle = verdict.obstacle;
    const Unit unit = obstacle.limit.unit();
    if (verdict.kind == Verdict::Kind::HeldByOthers) {
        ApiError error(429, "rate_limit_exceeded",
                       "Calls in flight hold all that a limit allows ({}); try again shortly.",
                       obstacle.text());
        addRetryAfter(error, retryAfterHolds);
        return error;
    }
    // A leaky bucket is never spent; the call has only come before its turn.
    const bool isEarly =
        verdict.kind == Verdict::Kind::UsedUp && obstacle.limit.algorithm == Algorithm::LeakyBucket;
    if (unit == Unit::Usd && !isEarly) {
        return budgetRefusal(obstacle, now);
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

std::string_view typeOf(const ApiError& error) {
    if (error.status == 429) {
        return error.code == "rate_limit_exceeded" ? "rate_limit_error" : "insufficient_quota";
    }
    return error.status < 500 ? "invalid_request_error" : "server_error";
}

} // namespace

ApiError ApiError::refusal(const Verdict& verdict, Instant now) {
    ApiError error = unnamedRefusal(verdict, now);
    error.headers.add("x-headgate-limit", verdict.obstacle.text());
    return error;
}

ApiError ApiError::expiredKey() {
    return {401, "invalid_api_key", "This key has expired; make one with 'headgatectl keys create USER'."};
}

std::string ApiError::json() const {
    return fmt::format(R"({{"error":{{"message":{},"type":"{}","param":null,"code":"{}"}}}})",
                       jsonString(what()), typeOf(*this), code);
}

Response ApiError::response(const Headers& more) const {
    Response response = jsonResponse(status, json());
    for (const Headers* some : {&headers, &more}) {
        for (const auto& [name, value] : *some) {
            response.headers.add(name, value);
        }
    }
    return response;
}

void addRateHeaders(Headers& headers, Unit unit, const Headroom& headroom) {
    const std::string word = unitWords[unit];
    headers.add("x-ratelimit-limit-" + word, std::to_string(headroom.capacity));
    headers.add("x-ratelimit-remaining-" + word, std::to_string(headroom.remaining));
    headers.add("x-ratelimit-reset-" + word, decimalText(toMilliseconds(headroom.untilFull), 3) + "s");
}

} // namespace headgate
