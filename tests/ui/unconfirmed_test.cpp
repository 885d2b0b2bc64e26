#include "core/admin/audit.h"
#include "core/admin/operations.h"
#include "core/monitor/unconfirmed_spend.h"
#include "tests/support/test_gateway.h"
#include "tests/ui/console_driver.h"

// Unconfirmed spend on the Overview, and its release from the window.
namespace headgate::test {

class UnconfirmedTest : public QObject {
    Q_OBJECT

    std::optional<TestGateway> rig_;

    /// A hold of the admit API for so many dollars, which lapses because its time passes without a
    /// settlement.
    void abandonHold(const std::string& name, int dollars, Instant time) {
        rig_->redis.setTime(time);
        const Chat admit{.key = rig_->redis.key("app", true), .path = "/headgate/v1/admit"};
        const std::string body =
            fmt::format(R"({{"model":"e","user":"{}","input_tokens":{},"ttl":1}})", name, dollars * 1000);
        QCOMPARE(HttpCall(rig_->endpoint(), admit.wire(body)).finish().status, 200);
        rig_->redis.advance(2s);
        QTRY_COMPARE_WITH_TIMEOUT(
            rig_->redis.call("HLEN", rig_->redis.workspace().key("holds:external")).integer, 0,
            ConsoleDriver::patienceMs);
    }

    std::string unconfirmedUsers() {
        std::vector<std::string> users;
        for (const UnconfirmedCall& call : rig_->redis.wait(listUnconfirmed(rig_->redis.workspace()))) {
            users.push_back(call.user.name);
        }
        return joined(users);
    }

    /// The console runs on Redis's own clock, so these are a few days and a few seconds before now.
    void abandonThreeHolds() {
        const Instant now = rig_->redis.wait(rig_->redis.workspace().askTime());
        abandonHold("ann", 1, now - 72h);
        abandonHold("<b>bob", 2, now - 20s);
        abandonHold("cy", 4, now - 10s);
        rig_->gateway.reset();
        rig_->redis.setTime({});
    }

private Q_SLOTS:
    void init() { rig_.emplace("models: {e: {price: {input: 1000, output: 0}}}"); }

    void chosenCallsAreReleasedAndThenTheRest() {
        abandonThreeHolds();
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(rig_->redis));
        console.click("$7.00 unconfirmed");
        CHECK_SHOWS(console, "In all: $7.00 from 3 calls");
        QVERIFY(!console.find("Release selected…")->isEnabled());
        console.clickRow("Unconfirmed calls", "<b>bob of app", 1);
        console.click("Release selected…");
        CHECK_SHOWS(console, "Release $2.00 from 1 call");
        console.type("Why", "Not on the invoice");
        console.click("Release");
        CHECK_SHOWS(console, "Released $2.00 from 1 call.");
        CHECK_SHOWS(console, "In all: $5.00 from 2 calls");
        QCOMPARE(unconfirmedUsers(), "ann, cy");
        QCOMPARE(rig_->redis.wait(readAudit(rig_->redis.workspace())).at(0).reason, "Not on the invoice");
        console.find("$5.00 unconfirmed");

        console.click("Release all…");
        console.click("Release");
        CHECK_SHOWS(console, "Released $5.00 from 2 calls.");
        QCOMPARE(unconfirmedUsers(), "");
        QCOMPARE(rig_->redis.usage({}, QDate::currentDate().addDays(-9)).at(0).totals.spent, Money());
        QTRY_COMPARE_WITH_TIMEOUT(console.result<OverviewResult>().unconfirmed, Money(),
                                  ConsoleDriver::patienceMs);
        QVERIFY(console.all("$5.00 unconfirmed").isEmpty() && console.all("$0.00 unconfirmed").isEmpty());
    }

    void aReadOnlyConnectionOnlyLooks() {
        abandonThreeHolds();
        Profile profile = ConsoleDriver::profileFor(rig_->redis);
        profile.readOnly = true;
        const std::int64_t writes = rig_->redis.writes();
        ConsoleDriver console;
        console.open(profile);
        console.click("$7.00 unconfirmed");
        console.clickRow("Unconfirmed calls", "cy of app", 1);
        CHECK_SHOWS(console, "selected: $4.00 from 1 call · this connection is read-only");
        QVERIFY(!console.find("Release selected…")->isEnabled());
        QVERIFY(!console.find("Release all…")->isEnabled());
        QCOMPARE(rig_->redis.writes(), writes);
    }

    void spendThatIsTooOldToReleaseIsLeftOut() {
        abandonHold("ann", 1, at("2027-01-26T12:00:00Z"));
        abandonHold("bob", 2, at("2027-01-27T12:00:00Z"));
        UnconfirmedSpend spend;
        const auto readAt = [&](const char* time) {
            rig_->redis.setTime(at(time));
            return rig_->redis.wait(
                spend.read(rig_->redis.workspace(), QDateTime::fromString(time, Qt::ISODate).date()));
        };
        QCOMPARE(readAt("2027-02-28T13:00:00Z"), usd("3"));
        QCOMPARE(readAt("2027-03-01T13:00:00Z"), usd("2"));
        QCOMPARE(readAt("2027-03-02T13:00:00Z"), Money());
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::UnconfirmedTest)
#include "unconfirmed_test.moc"
