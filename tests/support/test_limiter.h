#pragma once

#include "core/limiter/limiter.h"
#include "tests/support/test_redis.h"

namespace headgate::test {

struct Ask {
    std::string user = "alice";
    std::string model = "m";
    TokenCount input = 0;
    TokenCount cap = 0;
};

struct Ticket {
    AdmitRequest request;
    Verdict verdict;

    bool admitted() const { return verdict.kind == Verdict::Kind::Admitted; }
};

/// A limiter with blocking calls, and no heartbeat unless it is asked for.
class TestLimiter {
public:
    explicit TestLimiter(TestRedis& redis) : TestLimiter(redis, redis.addressForGateway()) {}
    TestLimiter(TestRedis& redis, const WorkspaceAddress& address);
    ~TestLimiter();
    TestLimiter(const TestLimiter&) = delete;
    TestLimiter& operator=(const TestLimiter&) = delete;

    Limiter& limiter() { return limiter_; }
    AdmitRequest requestFor(const Ask& ask);

    /// Holds the ask's input and cap.
    Ticket admit(const Ask& ask = {});
    void settle(const Ticket& ticket, const Usage& usage = {}, Outcome outcome = Outcome::Reported);

    /// Admits and, if that succeeds, settles at once for all that was asked.
    Ticket call(const Ask& ask = {});

    /// How many of so many calls are admitted.
    int calls(int count, const Ask& ask = {});

    void heartbeat();

private:
    TestRedis& redis_;
    Limiter limiter_;
};

} // namespace headgate::test
