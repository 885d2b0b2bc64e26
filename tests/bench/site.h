#pragma once

#include "tests/bench/peers.h"
#include "tests/bench/rig.h"

namespace headgate::test {

/// The size of a workspace. Every user is listed, in a team.
struct SiteShape {
    int models = 20;
    int teams = 200;
    /// The policy has a route with `budget_used_over`, which calls to "auto" must pass.
    bool routesByBudget = false;
};

/// "m", "m1", "m2" and so on.
std::string modelName(int number);

/// `headgatectl serve` with one thread, its Redis over TCP, and nginx as its relay. Each call meets seven
/// limits, none of which refuses, and every user has called once.
struct Site {
    explicit Site(const SiteShape& given = {});

    SiteShape shape;
    TestRedis redis;
    Endpoint redisOverTcp = redis.listenOnTcp();
    PolicyVersion version;
    std::unique_ptr<Peer> relay = Peer::fixedRelay();
    Program gateway;
    ApiTarget through;
};

} // namespace headgate::test
