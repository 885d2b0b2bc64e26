#include "core/ledger/call_search.h"
#include "core/ledger/typed_time.h"
#include "tests/support/past_calls.h"
#include "tests/support/program.h"
#include "tests/ui/console_driver.h"

#include <QHeaderView>
#include <QJsonObject>

#include <random>

// Finding calls by their time and their names: in the journal, from the command line and in the window.
namespace headgate::test {

class CallsTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;

    /// In Tokyo, Tuesday 5 January runs from 15:00 UTC on the 4th.
    void bookAWeek() {
        TestLimiter limiter(*redis_);
        for (const PastCall& call : std::initializer_list<PastCall>{
                 {.at = at("2027-01-04T14:59:59Z"), .user = "monday", .usage = {.input = 9000}},
                 {.at = at("2027-01-04T15:00:00Z"), .user = "ann", .tag = "search", .took = 9s},
                 {.at = at("2027-01-05T03:00:00Z"),
                  .user = "42",
                  .service = "shop",
                  .outcome = Outcome::Refused},
                 {.at = at("2027-01-05T04:00:00Z"),
                  .user = "42",
                  .service = "shop",
                  .model = "far",
                  .took = 1s},
                 {.at = at("2027-01-05T14:59:59Z"), .user = "bob", .usage = {.input = 5000}, .took = 2s},
                 {.at = at("2027-01-05T15:00:00Z"), .user = "wednesday", .outcome = Outcome::Refused}}) {
            book(*redis_, limiter, call);
        }
        redis_->setTime({});
    }

    void bookOne(const PastCall& call) {
        TestLimiter limiter(*redis_);
        book(*redis_, limiter, call);
        redis_->setTime({});
    }

    Finished calls(const QStringList& options) {
        return ctl(QStringList{"calls", "--redis", redis_->url().c_str()} + options);
    }

    QString usersOf(const QStringList& options) {
        QStringList users;
        for (const QJsonValue call : calls(options + QStringList{"--json"}).json()) {
            users.append(call["user"].toString());
        }
        return users.join(' ');
    }

    static QString usersIn(const QTableView* table) {
        QStringList users;
        for (int row = 0; row < table->model()->rowCount(); ++row) {
            users.append(table->model()->index(row, 1).data().toString());
        }
        return users.join(", ");
    }

    /// Entries of 1 to 40 calls, as a gateway's runs make them, a few minutes apart. Returns each call's
    /// time.
    std::vector<Instant> writeJournal(int entries, std::int64_t dropped) {
        std::mt19937 random(7);
        std::vector<Instant> times;
        Instant time = at("2027-01-01T00:00:00Z");
        const std::string attribution = pack(Attribution());
        for (; entries > 0; --entries) {
            time += random() % 200 * 1s;
            std::string records;
            for (auto count = 1 + random() % 40; count > 0; --count) {
                const auto nanos = static_cast<std::int64_t>(times.size() * 7919 % 10'007);
                records += pack(JournalRecord{
                    .user = "u:ann", .attribution = attribution, .bill = {.usd = Money::fromNanos(nanos)}});
                times.push_back(time);
            }
            redis_->call("XADD", redis_->workspace().key("calls"),
                         std::to_string(dropped + std::ssize(times)), std::to_string(countOf(time)), records);
        }
        return times;
    }

    CallSearch search(const CallQuery& query, std::size_t most) {
        CallSearch found = redis_->wait(CallSearch::begin(redis_->workspace(), query, most));
        while (!found.isDone()) {
            redis_->wait(found.stepBack(redis_->workspace()));
        }
        return found;
    }

private Q_SLOTS:
    void init() {
        redis_.emplace().apply("timezone: Asia/Tokyo\n"
                               "models:\n"
                               "  m: {price: {input: 1, output: 2}}\n"
                               "  far: {price: {input: 2, output: 2}, relay: west}\n"
                               "teams: {data: {}}\n"
                               "users: {ann: {team: data}}\n");
    }

    void timesAreReadAsPeopleTypeThem_data() {
        QTest::addColumn<QString>("typed");
        QTest::addColumn<QString>("range");
        for (const auto& [typed, range] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"2027-01-05", "2027-01-04T15:00:00Z 2027-01-05T14:59:59Z"},
                 {"last Tuesday", "2027-01-04T15:00:00Z 2027-01-05T14:59:59Z"},
                 {"friday", "2026-12-31T15:00:00Z 2027-01-01T14:59:59Z"},
                 {"yesterday 9:30", "2027-01-07T00:30:00Z 2027-01-07T00:30:00Z"},
                 {"14:30", "2027-01-08T05:30:00Z 2027-01-08T05:30:00Z"},
                 {"2027-01-05T14:30:07Z", "2027-01-05T14:30:07Z 2027-01-05T14:30:07Z"},
                 {"2027-01-05 14:30-05:00", "2027-01-05T19:30:00Z 2027-01-05T19:30:00Z"},
                 {"2h ago", "2027-01-08T10:00:00Z 2027-01-08T10:00:00Z"},
                 {"05/01/2027", "is not a time"},
                 {"2027-02-30", "is not a time"},
                 {"someday", "is not a time"},
                 {"25:00", "is not a time"}}) {
            QTest::newRow(typed) << QString(typed) << QString(range);
        }
    }

    void timesAreReadAsPeopleTypeThem() {
        QFETCH(QString, typed);
        QFETCH(QString, range);
        std::string read;
        read += failureOf<BadInput>([&] {
            const auto [from, to] = parseTimeRange(typed.toStdString(), typed.toStdString(),
                                                   Calendar("Asia/Tokyo"), at("2027-01-08T12:00:00Z"));
            read = instantText(from) + ' ' + instantText(to);
        });
        CHECK_CONTAINS(read, range);
    }

    void aRangeHasJustItsCallsAndReadsFewOthers() {
        const std::vector<Instant> times = writeJournal(150, 500);
        std::mt19937 random(11);
        for (int trial = 0; trial < 20; ++trial) {
            const Instant from = times[random() % times.size()] - random() % 3 * 1h;
            const Instant to = times[random() % times.size()];
            const auto expected =
                std::ranges::count_if(times, [&](Instant t) { return from <= t && t <= to; });
            const CallQuery query{.ended = std::pair(from, to)};
            const CallSearch found = search(query, times.size());
            QCOMPARE(std::ssize(found.calls()), expected);
            QVERIFY(found.span().last - found.span().first < expected + 300);
            QCOMPARE(found.span().journalBegins.has_value(), from <= times.front());
            std::int64_t visited = 0;
            redis_->wait(forEachCall(redis_->workspace(), query, [&](const CallRecord&) { ++visited; }));
            QCOMPARE(visited, expected);
        }
    }

    void theDearestAreOfTheWholeJournalAndNotOfItsNewest() {
        std::vector<std::int64_t> costs;
        for (std::size_t index = writeJournal(150, 0).size(); index-- > 0;) {
            costs.push_back(static_cast<std::int64_t>(index * 7919 % 10'007));
        }
        std::ranges::sort(costs, std::greater());
        const auto dearest = search({.order = {CallOrder::By::Cost}}, 10).calls();
        QCOMPARE(dearest.size(), 10U);
        for (std::size_t place = 0; place < dearest.size(); ++place) {
            QCOMPARE(dearest[place]->cost.nanos(), costs[place]);
        }
    }

    void theCommandFiltersSortsAndExports() {
        bookAWeek();
        const QStringList tuesday{"--from", "2027-01-05", "--to", "2027-01-05"};
        QCOMPARE(usersOf(tuesday), "ann 42 42 bob");
        QCOMPARE(usersOf(tuesday + QStringList{"--last", "1"}), "bob");
        QCOMPARE(usersOf(tuesday + QStringList{"--outcome", "refused"}), "42");
        QCOMPARE(usersOf(tuesday + QStringList{"--sort", "cost", "--last", "2"}), "bob 42");
        QCOMPARE(usersOf({"--sort", "latency", "--last", "2"}), "ann bob");
        QCOMPARE(usersOf({"--team", "data"}), "ann");
        QCOMPARE(usersOf({"--tag", "search"}), "ann");
        QCOMPARE(usersOf({"--relay", "west"}), "42");
        const QStringList lines = calls(tuesday + QStringList{"--csv"}).out.split("\r\n", Qt::SkipEmptyParts);
        QCOMPARE(lines.size(), 5);
        CHECK_CONTAINS(lines[0], "id,admitted_at,ended_at,user,plan,team,service,key,tag,relay,");
        CHECK_CONTAINS(lines[1], ",2027-01-04T15:00:00Z,ann,,data,,,search,default,");
        const Finished swapped = calls({"--from", "2027-01-06", "--to", "2027-01-05"});
        QCOMPARE(swapped.status, 2);
        CHECK_CONTAINS(swapped.err, "swap them");
        CHECK_CONTAINS(calls({"--outcome", "refuse"}).err, "did you mean 'refused'?");
    }

    void aRangeThatTheJournalHasDroppedIsNotTakenForAQuietOne() {
        writeJournal(3, 500);
        CHECK_CONTAINS(calls({"--from", "2026-12-01", "--to", "2026-12-02"}).err,
                       "The journal begins at 2027-01-01");
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(*redis_));
        console.click("Calls");
        CHECK_SHOWS(console, "so those before 1 Jan");
    }

    void anOldCallLeadsToItsUser() {
        const Calendar tokyo("Asia/Tokyo");
        const QDate today = tokyo.dateAt(systemNow());
        bookOne({.at = tokyo.startOf(today.addDays(-today.day())), .user = "ann"});
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(*redis_));
        console.click("Calls");
        console.clickRow("Calls", "ann", 1);
        console.click("Open the user");
        CHECK_SHOWS(console, "In the team data.");
    }

    void tuesdaysRefusalIsFoundInTheWindowAndBackReturns() {
        bookAWeek();
        bookOne({.at = systemNow(), .user = "42", .service = "shop"});
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(*redis_));
        console.click("Calls");
        const auto* table = console.find<QTableView>("Calls");
        console.command("Another time…");
        console.type("From", "5 Jan");
        console.click("Show");
        CHECK_SHOWS(console, "'5 Jan' is not a time");
        console.type("From", "2027-01-05");
        console.type("To", "2027-01-05");
        console.click("Show");
        QTRY_COMPARE(usersIn(table), "bob, 42 of shop, 42 of shop, ann");
        console.find("Tue 5 Jan");

        const QHeaderView* header = table->horizontalHeader();
        const int latency = static_cast<int>(CallOrder::By::Latency);
        QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                          {header->sectionViewportPosition(latency) + header->sectionSize(latency) / 2, 10});
        QTRY_COMPARE(usersIn(table), "ann, bob, 42 of shop, 42 of shop");

        console.command("By team…");
        console.click("Show");
        QTRY_COMPARE(usersIn(table), "bob, 42 of shop, 42 of shop");
        console.click("Remove the filter: No team");
        QTRY_COMPARE(table->model()->rowCount(), 4);
        console.command("By service…");
        console.type("Service", "shop");
        console.click("Show");
        console.choose("Outcome", "Refused");
        QTRY_COMPARE(usersIn(table), "42 of shop");

        console.clickRow("Calls", "refused 429", 3);
        console.click("Open the user");
        console.click("All calls");
        QTRY_COMPARE(table->model()->rowCount(), 3);
        console.click("Back to Users");
        console.command("Back");
        QTRY_COMPARE(usersIn(table), "42 of shop");
        console.find("Remove the filter: Service shop");
        CHECK_CONTAINS(failureOf([&] { console.command("Back"); }), "is not offered");
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::CallsTest)
#include "calls_test.moc"
