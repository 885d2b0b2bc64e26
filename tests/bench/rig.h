#pragma once

#include "core/demo/simulated_relay.h"
#include "tests/bench/load.h"
#include "tests/support/test_redis.h"

namespace headgate::test {

constexpr int endUsers = 10'000;

/// Three limits for each user, two for the model and one for everyone, none of which refuses.
extern const char* const sixLimits;

/// Those, with so many users listed.
std::string policyThatLists(int users);

/// The relay stops after the first chunk of a stream with this cap, until it is released.
constexpr TokenCount capOfOpenStreams = 2;

/// `headgatectl serve` with one thread under six limits, its Redis, and a relay that answers at once, with as
/// many tokens as the cap allows.
struct Rig {
    explicit Rig(const Endpoint& relayAt = {.host = "127.0.0.1"});

    /// Lets each of so many users call once.
    void populate(int users) const;

    /// Prints the time and the memory of a whole run of `headgatectl`.
    void timeCommand(const QStringList& arguments, const QByteArray& input = {}) const;

    TestRedis redis;
    PolicyVersion version;
    SimulatedRelay relay;
    Program gateway;
    ApiTarget through;
};

/// User and system time.
Duration cpuTimeOf(qint64 process);
Duration cpuTimeOf(TestRedis& redis);

} // namespace headgate::test
