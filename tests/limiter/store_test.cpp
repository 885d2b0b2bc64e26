#include "core/admin/backup.h"
#include "core/admin/operations.h"
#include "core/doctor/doctor.h"
#include "core/ledger/fold.h"
#include "core/limiter/openings.h"
#include "core/store/linker.h"
#include "tests/support/check.h"
#include "tests/support/flaky_link.h"
#include "tests/support/test_limiter.h"

#include <QBuffer>
#include <QDirIterator>

#include "core/store/lua_schema.h"
#include <fmt/format.h>
#include <random>
#include <thread>

namespace headgate::test {
namespace {

constexpr const char* manyLimits = R"(
limits: [{usd: 0.05, per: day}, {concurrent: 12}, {tokens: 30000, per: hour, algorithm: fixed_window}]
default_plan: p
plans:
  p:
    limits: [{requests: 9, per: minute}, {tokens: 2500, per: minute, algorithm: token_bucket},
             {usd: 0.01, per: week, model: n}, {requests: 3, per: hour, mode: watch}]
teams: {t: {limits: [{usd: 0.03, per: month}]}}
users: {ann: {team: t}, bob: {team: t}}
)";

Task<> admitOne(Limiter& limiter, Ticket& ticket) {
    ticket.verdict = co_await limiter.admit(ticket.request);
}

/// So that they share runs.
Task<> admitTogether(Limiter& limiter, std::vector<Ticket>& tickets) {
    TaskGroup admitting(Executor::current());
    for (Ticket& ticket : tickets) {
        admitting.spawn(admitOne(limiter, ticket));
    }
    co_await admitting.join();
}

std::string accountOf(const Verdict& verdict) {
    std::string text = fmt::format("{} {} {} {}", std::to_underlying(verdict.kind), verdict.limitsChecked,
                                   verdict.requests.value_or(Headroom()).remaining,
                                   verdict.tokens.value_or(Headroom()).remaining);
    std::set<std::string> budgets;
    for (const BudgetReport& budget : verdict.budgets) {
        budgets.insert(
            fmt::format("{} {} {} {}", budget.key, budget.unspent.text(), budget.held.text(), budget.calls));
    }
    return fmt::format("{} {}", text, fmt::join(budgets, ", "));
}

/// Seeded calls, in bursts, over some days that include the end of a week and of a month. Returns every
/// verdict.
QStringList playSeeded(TestRedis& redis, unsigned seed, bool goOneByOne) {
    std::mt19937 random(seed);
    const auto upTo = [&](int most) { return std::uniform_int_distribution(0, most)(random); };
    redis.setTime(at("2027-02-27T20:00:00Z"));
    redis.apply(withModels(manyLimits));
    TestLimiter limiter(redis);
    QStringList verdicts;
    std::deque<Ticket> running;
    for (int burst = 0; burst < 60; ++burst) {
        const std::string name = std::array{"ann", "bob", "cy"}.at(static_cast<std::size_t>(upTo(2)));
        const std::string model = upTo(3) == 0 ? "n" : "m";
        std::vector<Ticket> tickets;
        for (int call = upTo(3); call >= 0; --call) {
            AdmitRequest& request =
                tickets.emplace_back(limiter.requestFor({name, model, 1 + upTo(200), upTo(200)})).request;
            request.offers.front().wantsBudgets = true;
            if (goOneByOne) { // A key that ends within the minute keeps a call out of the sum.
                request.keyExpiresAt = redis.time() + 1us;
            }
        }
        redis.wait(admitTogether(limiter.limiter(), tickets));
        for (const Ticket& ticket : tickets) {
            verdicts.append(accountOf(ticket.verdict).c_str());
            if (ticket.admitted()) {
                running.push_back(ticket);
            }
        }
        for (int ending = upTo(5); ending > 0 && !running.empty(); --ending, running.pop_front()) {
            const Offer& offer = running.front().request.offers.front();
            const Outcome outcome = upTo(9) == 0 ? Outcome::Unconfirmed : Outcome::Reported;
            limiter.settle(running.front(), {offer.input, upTo(static_cast<int>(offer.cap)), offer.input / 2},
                           outcome);
        }
        redis.advance(upTo(7) == 0 ? Duration(7h) : upTo(4) * 3s);
        if (upTo(1) == 0) {
            limiter.heartbeat();
        }
    }
    return verdicts;
}

std::string usageText(TestRedis& redis) {
    std::string text;
    for (const Dimension by : {Dimension::User, Dimension::Team, Dimension::Model}) {
        for (const UsageRow& row : redis.usage({by, Dimension::Day}, QDate(2027, 2, 27))) {
            text += fmt::format("{} {}\n", joined(row.names), pack(row.totals));
        }
    }
    return text;
}

Money spentBy(TestRedis& redis, Dimension dimension) {
    Money sum;
    for (const UsageRow& row : redis.usage({dimension})) {
        sum += row.totals.spent;
    }
    return sum;
}

std::int64_t metaNumber(TestRedis& redis, const char* field) {
    return redis.call("HGET", redis.workspace().key("meta"), field).number();
}

std::int64_t scriptRunsIn(TestRedis& redis) {
    static const QRegularExpression line(R"(cmdstat_evalsha\w*:calls=(\d+))");
    std::int64_t runs = 0;
    for (const auto& match : line.globalMatch(redis.call("INFO", "commandstats").text.c_str())) {
        runs += match.captured(1).toLongLong();
    }
    return runs;
}

} // namespace

class StoreTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;

    std::string key(const char* name) { return redis_->workspace().key(name); }

private Q_SLOTS:
    void init() { redis_.emplace().setTime(at("2027-03-10T12:00:00Z")); }

    void everyScriptLinksAndCompiles() {
        int scripts = 0;
        for (QDirIterator files(":/lua/scripts"); files.hasNext(); ++scripts) {
            const Script script = linkScript(files.nextFileInfo().baseName().toStdString());
            QCOMPARE(redis_->call("SCRIPT", "LOAD", script.source).text, script.sha1);
        }
        QVERIFY(scripts > 10);
    }

    void aScriptsLocalsMustMatchTheSchema() {
        CHECK_CONTAINS(withLocalsExpanded("return Slice.pack(expires_at, amount)"), "struct_pack(");
        CHECK_CONTAINS(failureOf([] { withLocalsExpanded("return Slice.pack(amount, expires_at)"); }),
                       "not the fields of Slice");
        CHECK_CONTAINS(failureOf([] { withLocalsExpanded("local expires_at = Slice.unpack(bytes)"); }),
                       "not the fields of Slice");
    }

    void aShortRecordIsAnErrorAndALongerOneIsRead() {
        const std::string whole = pack(AlertLeader{"one", at("2027-03-10T12:00:00Z")});
        QVERIFY(!failureOf<DamagedRecord>([&] {
                     unpack<AlertLeader>(pack(std::vector<std::string>{"one"}));
                 }).empty());
        QVERIFY(!failureOf<DamagedRecord>([&] {
                     unpack<AlertLeader>(whole.substr(0, whole.size() - 1));
                 }).empty());
        // The list of aliases says that it has nearly four billion items.
        QVERIFY(
            !failureOf<DamagedRecord>([] { unpack<LineageRecord>("\x92\xdd\xdd\xdd\xdd\xdd\xc2"); }).empty());
        QCOMPARE(unpack<AlertLeader>((Packer().array(3) << "one" << 5us << "a later field").take()).name,
                 "one");
        const std::string flat = flatten(SubjectRecord());
        QVERIFY(isWholeSubjectRecord(flat) && !isWholeSubjectRecord(flat.substr(1)) &&
                !isWholeSubjectRecord(flat + 'x'));
    }

    void aSumDecidesAsTheCallsWouldOneByOne() {
        for (unsigned seed = 1; seed <= 6; ++seed) {
            TestRedis summed;
            TestRedis stepped;
            const QStringList verdicts = playSeeded(summed, seed, false);
            QCOMPARE(verdicts, playSeeded(stepped, seed, true));
            const qsizetype admitted = verdicts.filter(QRegularExpression("^5 ")).size();
            QVERIFY(admitted > 40 && admitted < verdicts.size());
            QCOMPARE(usageText(summed), usageText(stepped));
        }
    }

    void theLedgerItsTailAndTheSubjectsOwnTotalsAgree() {
        for (unsigned seed = 1; seed <= 6; ++seed) {
            TestRedis redis;
            playSeeded(redis, seed, false);
            TestLimiter last(redis);
            last.call({"dee", "m", 1, 1});
            QVERIFY(metaNumber(redis, "folded") < metaNumber(redis, "calls"));
            const std::string withTail = usageText(redis);
            const std::vector<std::string> records{"*",   "m:m",   "m:n",  "t:t",
                                                   "p:p", "u:ann", "u:cy", "u:bob\tn"};
            for (const Opening& opening : redis.wait(openingsFor(redis.workspace(), records))) {
                const PeriodTotals nothing{{}, opening.missing.day, opening.missing.basis};
                QVERIFY2(pack(opening.missing) == pack(nothing), opening.name.c_str());
            }
            redis.advance(housekeeperLease);
            last.heartbeat();
            QCOMPARE(metaNumber(redis, "folded"), metaNumber(redis, "calls"));
            QCOMPARE(usageText(redis), withTail);
        }
    }

    void aFoldThatDiedHalfWayCountsNoCallTwice() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        limiter.calls(3, {.input = 1000});
        limiter.heartbeat();
        // As if the accounts had been written, and the last part had not.
        redis_->call("HSET", key("meta"), "folded", "0");
        redis_->call("HDEL", key("groups:2027-03-10"), groupAccountName("", ""));
        limiter.call({.input = 1000});
        for (int fold = 0; fold < 2; ++fold) {
            for (const Dimension dimension : {Dimension::User, Dimension::Team, Dimension::Model}) {
                QCOMPARE(spentBy(*redis_, dimension), usd("0.004"));
            }
            redis_->advance(1s);
            limiter.heartbeat();
        }
        QCOMPARE(metaNumber(*redis_, "folded"), 4);
        QVERIFY(!redis_->wait(foldJournal(redis_->workspace(), 1, false))); // Not the housekeeper's term.
    }

    void theJournalKeepsWhatTheLedgerLacks() {
        redis_->apply(withModels("journal: 1000"));
        TestLimiter limiter(*redis_);
        limiter.calls(1400, {.input = 1});
        QCOMPARE(redis_->call("XLEN", key("calls")).integer, 1400);
        limiter.heartbeat();
        limiter.call();
        QVERIFY(redis_->call("XLEN", key("calls")).integer < 1200);
        QCOMPARE(redis_->today().requests, 1401);
    }

    void aNewLimitOnOneModelCountsWhatWasUsedBefore() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        limiter.call({.model = "n", .input = 1000});
        limiter.heartbeat();
        limiter.call({.model = "n", .input = 1000});
        limiter.call({.model = "m", .input = 1000});
        redis_->advance(1h);
        redis_->apply(withModels("users: {alice: {limits: [{usd: 0.03, per: month, model: n}]}}"));
        QCOMPARE(redis_->buckets(user("alice")).at(0).used.money(), usd("0.02"));
        QCOMPARE(limiter.calls(3, {.model = "n", .input = 1000}), 1);
        QCOMPARE(redis_->buckets(user("alice")).at(0).used.money(), usd("0.03"));
    }

    void aNewLimitOnOneModelOrOnAKeyKnowsTheCallsInFlight() {
        redis_->apply(withModels(""));
        const std::string id = keyIdOf(hashOfSecret(redis_->key("alice")));
        TestLimiter limiter(*redis_);
        Ticket inFlight{limiter.requestFor({.model = "n", .input = 1000})};
        inFlight.request.caller.key = id;
        QCOMPARE(redis_->wait(limiter.limiter().admit(inFlight.request)).kind, Verdict::Kind::Admitted);
        limiter.admit({.model = "m", .input = 1000});
        redis_->apply(withModels("limits: [{usd: 0.015, per: day, model: n}]"));
        redis_->wait(setKeyLimits(redis_->workspace(), id, {Limit::dailyBudget(usd("1"))}));
        const auto ofKey = [&] {
            return redis_->wait(inspectKeys(redis_->workspace())).subjects.at(0).buckets.at(0);
        };
        QCOMPARE(ofKey().held.money(), usd("0.01"));
        QCOMPARE(limiter.admit({.model = "n", .input = 1000}).verdict.kind, Verdict::Kind::HeldByOthers);
        limiter.settle(inFlight, {.input = 400});
        for (const BucketReading& bucket : {ofKey(), redis_->buckets({}).at(0)}) {
            QCOMPARE((QList{bucket.used.money(), bucket.held.money()}), (QList{usd("0.004"), Money()}));
        }
    }

    void aRecordDoesNotGrowWithTheModels() {
        std::string models = "limits: [{usd: 5, per: day}]\nmodels:\n";
        for (int number = 0; number < 50; ++number) {
            models += fmt::format("  m{}: {{price: {{input: 1, output: 1}}}}\n", number);
        }
        redis_->apply(models);
        TestLimiter limiter(*redis_);
        limiter.admit({.model = "m0", .input = 1});
        const std::int64_t size = redis_->call("HSTRLEN", key("subjects"), "*").integer;
        for (int number = 1; number < 50; ++number) {
            limiter.admit({.model = fmt::format("m{}", number), .input = 1});
        }
        QCOMPARE(redis_->call("HSTRLEN", key("subjects"), "*").integer, size);
    }

    void aDamagedRecordFailsOnlyItsOwnCallsUntilItIsReset() {
        redis_->apply(withModels("default_plan: p\nplans: {p: {limits: [{usd: 0.003, per: day}]}}"));
        TestLimiter limiter(*redis_);
        limiter.calls(2, {"ann", "m", 1000});
        redis_->call("HSET", key("subjects"), "u:ann", "garbage");
        std::vector<Ticket> together{{limiter.requestFor({"ann"})}, {limiter.requestFor({"bob"})}};
        redis_->wait(admitTogether(limiter.limiter(), together));
        QVERIFY(!together[0].admitted() && together[1].admitted());
        CHECK_CONTAINS(failureOf([&] { limiter.admit({"ann"}); }),
                       "The record of user ann in Redis is damaged");

        const std::vector<Finding> findings = redis_->wait(examine(redis_->workspace(), {}));
        const auto finding = std::ranges::find(findings, "subjects", &Finding::topic);
        QVERIFY(finding != findings.end() && finding->level == Finding::Level::Problem);
        CHECK_CONTAINS(finding->text, "user ann");
        redis_->wait(resetBuckets(redis_->workspace(), user("ann"), {}));
        QVERIFY(limiter.call({"ann", "m", 1000}).admitted());
        QVERIFY(redis_->wait(findDamagedSubjects(redis_->workspace())).empty());
    }

    void aFullRedisStillFreesExpiredLedgers() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        limiter.call({.input = 1000});
        limiter.heartbeat();
        redis_->advance((userDaysKept + 2) * 24h);
        redis_->call("CONFIG", "SET", "maxmemory", "1", "maxmemory-policy", "noeviction");
        Housekeeper housekeeper(redis_->address(), 5s, "one");
        CHECK_CONTAINS(failureOf([&] { redis_->wait(housekeeper.offer(0, {})); }), "memory");
        redis_->wait(housekeeper.stop(false));
        QCOMPARE(redis_->call("EXISTS", key("ledger:2027-03-10")).integer, 0);
        QCOMPARE(redis_->call("HEXISTS", key("top:2027-03-10"), "u:alice").integer, 1);
        redis_->call("CONFIG", "SET", "maxmemory", "0");
    }

    void aRemovedLimitsBucketIsRetired() {
        redis_->apply(withModels("limits: [{requests: 9, per: minute}]"));
        TestLimiter limiter(*redis_);
        limiter.call();
        const auto buckets = [&] {
            const Reply record = redis_->call("HGET", key("subjects"), "*");
            std::string_view bytes = record.text;
            return takeFlat<SubjectRecord>(bytes).bucketCount;
        };
        QCOMPARE(buckets(), 1);
        redis_->apply(withModels(""));
        redis_->advance(33 * 24h);
        limiter.call();
        limiter.heartbeat();
        QCOMPARE(buckets(), 0);
    }

    void aDayWithoutGroupsStillAddsUp() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        limiter.call({.input = 1000});
        limiter.heartbeat();
        redis_->call("DEL", key("groups:2027-03-10"));
        QCOMPARE(redis_->usage({Dimension::Team}).at(0).names.at(0), "(not recorded)");
        QCOMPARE(spentBy(*redis_, Dimension::Team), usd("0.001"));
    }

    void tagsBeyondADaysThousandAreBookedAsOther() {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        for (int number = 0; number < 1003; ++number) {
            Ticket ticket{limiter.requestFor({})};
            ticket.request.tag = std::to_string(number == 1002 ? 0 : number);
            redis_->wait(limiter.limiter().book(ticket.request, Outcome::Failed, "m", {}));
        }
        limiter.heartbeat();
        std::map<std::string, std::int64_t> calls;
        for (const UsageRow& row : redis_->usage({Dimension::Tag})) {
            calls[row.names.front()] = row.totals.requests;
        }
        QCOMPARE(calls.size(), 1001U);
        QCOMPARE((QList{calls["0"], calls["999"], calls["other"]}), (QList<std::int64_t>{2, 1, 2}));
    }

    void aBackupTakenUnderTrafficHasSumsThatAgree() {
        redis_->setTime({});
        redis_->apply(withModels("limits: [{usd: 500, per: month}]"));
        FlakyLink link(redis_->address().redis.endpoint);
        link.delayReplies(20ms);
        TestRedis distant(RedisAddress{link.endpoint()});
        QBuffer file;
        file.open(QIODevice::ReadWrite);
        {
            TestLimiter limiter(*redis_);
            limiter.call({.input = 1000});
            limiter.heartbeat();
            const std::jthread traffic([&](const std::stop_token& stop) {
                for (int number = 0; !stop.stop_requested(); ++number) {
                    limiter.call({fmt::format("user-{}", number % 700), number % 2 == 0 ? "m" : "n", 1000});
                    if (number % 50 == 0) {
                        limiter.heartbeat();
                    }
                }
            });
            distant.wait(backUp(distant.workspace(), file));
        }
        TestRedis copy;
        file.seek(0);
        copy.wait(restore(copy.workspace(), file, Existing::Refuse, {}));
        const Money spent = spentBy(copy, Dimension::Model);
        QVERIFY(copy.today().requests > 20);
        QCOMPARE(copy.today().requests, metaNumber(copy, "calls"));
        QCOMPARE(spentBy(copy, Dimension::User), spent);
        QCOMPARE(spentBy(copy, Dimension::Team), spent);
        QCOMPARE(copy.buckets({}).at(0).used.money(), spent);
    }

    void aGuessAtABudgetsShareIsCheckedWithTheAdmission() {
        redis_->apply(withModels("limits: [{usd: 0.01, per: day}]\ntiers: {t: [m]}\n"
                                 "routes: [{when: {budget_used_over: 0.25}, tier: t}, {tier: t}]"));
        TestLimiter limiter(*redis_);
        QStringList tries;
        const auto call = [&] {
            Ticket ticket{limiter.requestFor({.input = 1000})};
            const double guess = limiter.limiter().guessBudgetUsed(ticket.request);
            ticket.verdict = redis_->wait(limiter.limiter().admit(ticket.request));
            tries.append(QString::number(guess) + (ticket.admitted() ? " held" : " did not"));
            if (ticket.admitted()) {
                limiter.settle(ticket, {.input = 1000});
            }
        };
        call();
        const std::int64_t runs = scriptRunsIn(*redis_);
        call();
        call();
        QCOMPARE(scriptRunsIn(*redis_) - runs, 4);
        call();
        call();
        QCOMPARE(tries, (QStringList{"0 held", "0 held", "0 held", "0 did not", "0.3 held"}));
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::StoreTest)
#include "store_test.moc"
