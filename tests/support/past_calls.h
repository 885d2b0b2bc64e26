#pragma once

#include "tests/support/test_limiter.h"

namespace headgate::test {

struct PastCall {
    Instant at;
    std::string user = "alice";
    std::string service; ///< Whose own user that is.
    std::string model = "m";
    Usage usage{.input = 1000};
    Outcome outcome = Outcome::Reported;
    std::string key;
    std::string tag;
    Duration took{};
    bool isTest = false;
};

/// Admits and settles the call at its time, at the policy's price.
inline void book(TestRedis& redis, TestLimiter& limiter, const PastCall& call) {
    redis.setTime(call.at);
    AdmitRequest request = limiter.requestFor({call.user, call.model, call.usage.input, call.usage.output});
    request.caller.service = call.service;
    request.caller.belongsToService = !call.service.empty();
    request.caller.key = call.key;
    request.tag = call.tag;
    request.isTest = call.isTest;
    if (call.outcome == Outcome::Refused) {
        redis.wait(limiter.limiter().book(request, call.outcome, call.model, {.status = 429}));
        return;
    }
    redis.wait(limiter.limiter().admit(request));
    const Money cost = request.rules->policy->models.find(call.model)->price.cost(call.usage);
    redis.wait(limiter.limiter().settle(request, {call.outcome, call.usage, cost, call.model},
                                        {.took = call.took, .fromTestClient = call.isTest}));
}

} // namespace headgate::test
