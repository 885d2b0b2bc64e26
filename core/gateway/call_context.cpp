#include "core/gateway/call_context.h"

namespace headgate {

Task<Credential> CallContext::authenticate(const Exchange& exchange) {
    const std::string_view secret = apiKeyIn(exchange.request().headers);
    if (secret.empty()) {
        throw ApiError(401, "invalid_api_key",
                       "This gateway needs a Headgate key; send it as 'Authorization: Bearer KEY'.");
    }
    const std::string hash = hashOfSecret(secret);
    if (hash == consoleKeyHash) {
        static const auto consoleKey = std::make_shared<const LiveKey>(ClientKey{.user = "console"});
        co_return Credential{.key = consoleKey, .isConsole = true};
    }
    const Stopwatch lookingUp;
    RulesPtr rules = limiter.workspace().rules();
    LiveKeyPtr key = co_await limiter.keys().find(hash);
    if (!key) {
        throw ApiError(
            401, "invalid_api_key",
            "This key is unknown here, or was revoked; make one with 'headgatectl keys create USER'.");
    }
    if (key->expiresAt && *key->expiresAt <= limiter.workspace().now()) {
        throw ApiError::expiredKey();
    }
    co_return Credential{
        .key = std::move(key), .checkedUnder = std::move(rules), .lookUpTook = lookingUp.elapsed()};
}

Task<Credential> CallContext::authenticateAfresh(const Exchange& exchange) {
    if (!limiter.letsCallsThrough()) {
        co_await limiter.workspace().loadRules();
    }
    co_return co_await authenticate(exchange);
}

} // namespace headgate
