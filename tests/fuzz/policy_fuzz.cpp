#include "core/base/decimal.h"
#include "core/base/typed_number.h"
#include "core/base/yaml_node.h"
#include "core/policy/diff.h"
#include "core/policy/policy_file.h"
#include "core/redis/address.h"
#include "core/watch/watch_rules.h"
#include "tests/fuzz/fuzz.h"

// What operators write: policies, watch rules, amounts and addresses.
namespace headgate::test {
namespace {

/// What `read` takes, `write` must write so that it reads back the same.
template <typename Read, typename Write>
void roundTrip(const std::string& input, Read read, Write write, const char* promise) {
    std::optional<std::string> written;
    attempt([&] { written = std::invoke(write, read(input)); });
    require(!written || std::invoke(write, read(*written)) == *written, promise);
}

} // namespace

void feed(const std::string& input) {
    std::optional<Policy> policy;
    attempt([&] { policy = readPolicy(input).policy; });
    if (policy) {
        require(readPolicy(writePolicy(*policy)).policy == *policy, "a policy is exported exactly");
        require(readPolicyTree(writePolicyAsTree(*policy)).policy == *policy, "a policy's tree is exact");
        require(!diffPolicies({}, *policy).empty(), "a policy differs from none");
    }
    roundTrip(input, readWatchRules, writeWatchRules, "watch rules are exported exactly");
    roundTrip(input, Money::parse, &Money::decimal, "money reads back");
    roundTrip(input, parseDuration, durationText, "a duration reads back");
    roundTrip(input, RedisAddress::parse, &RedisAddress::text, "a Redis URL reads back");
    roundTrip(input, BaseUrl::parse, &BaseUrl::text, "a relay's URL reads back");
    attempt([&] {
        parseDecimal(plainNumber(QString::fromStdString(input), Fractions::Possible, QLocale::German), 9);
    });
}

} // namespace headgate::test
