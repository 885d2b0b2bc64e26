#pragma once

#include "core/http/http.h"
#include "core/policy/price.h"

// What a relay says about its own limits, in headers.
namespace headgate {

/// From retry-after-ms, or else Retry-After in seconds or as a date.
std::optional<Duration> retryAfterIn(const Headers& headers, Instant now);

/// How to go on so that what is left of the relay's limit does not run out.
struct RateHint {
    Duration pause{};
    Duration interval{}; ///< Between calls.
    Duration lasts{};
};

/// From the x-ratelimit-* or anthropic-ratelimit-* headers; nothing while over a tenth is left.
std::optional<RateHint> rateHintIn(const Headers& headers, TokenCount tokensPerCall, Instant now);

} // namespace headgate
