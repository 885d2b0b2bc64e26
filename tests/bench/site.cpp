#include "tests/bench/site.h"

namespace headgate::test {
namespace {

std::string policyOf(const SiteShape& shape) {
    std::string policy = R"(
limits: [{usd: 900000, per: day}]
default_plan: free
plans:
  free:
    limits: [{requests: 100000, per: minute}, {requests: 1000000, per: day}, {usd: 1000, per: month}]
tiers: {usual: [m], cheap: [m]}
)";
    policy += shape.routesByBudget ? "routes: [{when: {budget_used_over: 0.8}, tier: cheap}, {tier: usual}]\n"
                                   : "routes: [{tier: usual}]\n";
    policy += "models:\n";
    for (int model = 0; model < shape.models; ++model) {
        policy += "  " + modelName(model) +
                  ": {price: {input: 0.10, output: 0.42}, limits: [{tokens: 900000000000, per: minute, "
                  "burst: 900000000000}, {concurrent: 100000}]}\n";
    }
    policy += "teams:\n";
    for (int team = 0; team < shape.teams; ++team) {
        policy += fmt::format("  team-{}: {{limits: [{{usd: 5000, per: month}}]}}\n", team);
    }
    policy += "users:\n";
    for (int user = 0; user < endUsers; ++user) {
        policy += fmt::format("  user-{}: {{team: team-{}}}\n", user, user % shape.teams);
    }
    return policy;
}

} // namespace

std::string modelName(int number) {
    return number == 0 ? "m" : fmt::format("m{}", number);
}

Site::Site(const SiteShape& given)
    : shape(given), version(redis.apply(policyOf(given))),
      gateway(HEADGATECTL,
              {"serve", "--listen", "0", "--threads", "1", "--redis",
               RedisAddress{redisOverTcp}.text().c_str(), "--relay", relay->target().url.text().c_str()}),
      through{gateway.url(), redis.key("app", true)} {
    runLoad(through, {.connections = 64, .calls = endUsers, .users = endUsers, .takesTurns = true});
}

} // namespace headgate::test
