#include "tests/support/check.h"
#include "tests/support/look.h"
#include "tests/support/test_redis.h"

// Lists of more users than one reading takes.
namespace headgate::test {

class ManyUsersTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aLongListIsSortedOnlyAsItDoubles() {
        constexpr int users = 50'000;
        TestRedis redis;
        redis.setTime(at("2027-03-10T12:00:00Z"));
        redis.apply(withModels(""));
        Workspace& workspace = redis.workspace();
        Command fill("HSET", workspace.key("ledger:2027-03-10"));
        const std::string record = pack(LedgerRecord{0, {{"m", "", "", {.requests = 1}}}});
        for (int number = 0; number < users; ++number) {
            fill.words.insert(fill.words.end(), {fmt::format("u:{}", number), record});
        }
        redis.wait(workspace.redis().call(fill));

        UserDirectory directory;
        const RulesPtr rules = redis.wait(workspace.loadRules());
        UserList list;
        std::size_t rowsSorted = 0;
        do {
            const auto before = list.rows;
            list = redis.wait(directory.read(workspace, rules, {}, {}));
            rowsSorted += list.rows == before ? 0 : list.rows->size();
        } while (list.progress);
        QCOMPARE(list.known, users);
        QVERIFY2(rowsSorted < 3UZ * users, std::to_string(rowsSorted).c_str());
    }

    void bucketsSayWhenOnlySomeUsersHaveBeenRead() {
        TestRedis redis;
        std::string users = "users:\n";
        for (int number = 0; number < 2000; ++number) {
            users += fmt::format("  u{}: {{limits: [{{requests: 5, per: minute}}]}}\n", number);
        }
        redis.apply(withModels(users));
        const BucketList some = look(redis.address(), BucketsQuery()).result<BucketsResult>()->buckets;
        QCOMPARE(some.progress.value_or(1), static_cast<double>(some.own.size()) / 2000);
        QVERIFY(some.progress);

        redis.apply(withModels("users: {ann: {limits: [{requests: 5, per: minute}]}}"));
        QVERIFY(!look(redis.address(), BucketsQuery()).result<BucketsResult>()->buckets.progress);
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::ManyUsersTest)
#include "many_users_test.moc"
