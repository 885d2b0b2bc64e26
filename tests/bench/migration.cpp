#include "core/migration/migration.h"
#include "core/store/packed.h"
#include "tests/bench/parts.h"
#include "tests/bench/rig.h"

namespace headgate::test {
namespace {

/// Writes users as format 1 had them after one call each: a sliding window, two calendar limits, and a day's
/// and a month's ledger.
constexpr const char* addOldUsers = R"(
local prefix, day, first, last = ARGV[1], ARGV[2], tonumber(ARGV[3]), tonumber(ARGV[4])
local now = redis.call("TIME")[1] * 1e6
local window = {1, 0, false, true, 6e7, now, 0, 0, 0, 0, 1, now, now + 6e7, 1}
local subject = cmsgpack.pack({now, false, {}, {r60 = window, r86400 = true, u2592000 = true}, false})
for number = first, last do
    local rows = cmsgpack.pack({{"m", "free", "team-" .. number % 200, 1, 0, 0, 250, 20, 0, 0, 33400, 0, 0, 0, 0}})
    redis.call("HSET", prefix .. "subjects", "u:user-" .. number, subject)
    redis.call("HSET", prefix .. "ledger:" .. day, "u:user-" .. number, rows)
    redis.call("HSET", prefix .. "ledger:" .. string.sub(day, 1, 7), "u:user-" .. number, rows)
end
local totals = cmsgpack.pack({{"m", false, false, last, 0, 0, 250 * last, 20 * last, 0, 0, 33400 * last, 0, 0, 0, 0}})
redis.call("HSET", prefix .. "totals", day, totals, string.sub(day, 1, 7), totals)
redis.call("HSET", prefix .. "meta", "format", "1")
)";

std::int64_t bytesUsed(TestRedis& redis) {
    return redis.call("MEMORY", "STATS").field("total.allocated").integer;
}

} // namespace

void benchMigration() {
    constexpr int usersPerScript = 50'000;
    for (const int users : {100'000, 1'000'000}) {
        TestRedis redis;
        redis.apply(sixLimits);
        const std::int64_t empty = bytesUsed(redis);
        const std::string today = dayName(QDateTime::currentDateTimeUtc().date());
        for (int added = 0; added < users; added += usersPerScript) {
            redis.call("EVAL", addOldUsers, "0", redis.workspace().key(""), today, std::to_string(added + 1),
                       std::to_string(added + usersPerScript));
        }
        const std::int64_t before = bytesUsed(redis) - empty;
        const Stopwatch migrating;
        redis.wait(migrateUnlessInUse(redis.workspace()));
        fmt::print("Migrating {} users: {:.1f} s; {} bytes a user before, and {} after\n", users,
                   toSeconds(migrating.elapsed()), before / users, (bytesUsed(redis) - empty) / users);
        if (std::ssize(redis.usage({Dimension::Team})) != 200 ||
            redis.buckets(user("user-7")).at(1).used.count != 1) {
            throw Error("The migrated workspace does not read as it should.");
        }
    }
}

} // namespace headgate::test
