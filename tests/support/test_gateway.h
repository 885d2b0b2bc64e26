#pragma once

#include "core/gateway/gateway.h"
#include "core/ledger/journal.h"
#include "tests/support/http_call.h"
#include "tests/support/test_redis.h"
#include "tests/support/test_relay.h"

namespace headgate::test {

/// A policy in a Redis, a relay, a gateway between them, and a key for the user "alice".
struct TestGateway {
    using Adjust = std::function<void(GatewayOptions&)>;

    explicit TestGateway(const std::string& policy, const Adjust& adjust = {})
        : TestGateway(policy, std::nullopt, adjust) {}

    TestGateway(const std::string& policy, const std::optional<RedisAddress>& given,
                const Adjust& adjust = {})
        : redis(given) {
        redis.apply(policy);
        key = redis.key("alice");
        options = {.workspace = redis.addressForGateway(),
                   .relays = {{"default", relay.target()}},
                   .firstBackoff = 1ms};
        if (adjust) {
            adjust(options);
        }
        gateway.emplace(options);
    }

    Endpoint endpoint() const { return gateway->url().endpoint; }

    /// With alice's key, unless the chat has one.
    std::unique_ptr<HttpCall> begin(Chat chat = {}) const {
        chat.key = chat.key.empty() ? key : chat.key;
        return std::make_unique<HttpCall>(endpoint(), chat.wire());
    }
    HttpResult send(const Chat& chat = {}) const { return begin(chat)->finish(); }

    /// As send, but to another gateway.
    std::unique_ptr<HttpCall> beginAt(const Gateway& other, Chat chat = {}) const {
        chat.key = chat.key.empty() ? key : chat.key;
        return std::make_unique<HttpCall>(other.url().endpoint, chat.wire());
    }

    Inspection inspection() { return redis.wait(inspect(redis.workspace(), {})); }
    std::int64_t waiting() { return inspection().load.waiting; }
    std::int64_t inFlight() { return redis.reading({}).inFlight; }
    CallRecord lastCall() { return redis.wait(recentCalls(redis.workspace(), 1)).at(0); }

    TestRedis redis;
    TestRelay relay;
    std::string key;
    GatewayOptions options;
    std::optional<Gateway> gateway;
};

} // namespace headgate::test
