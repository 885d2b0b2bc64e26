#include "core/billing/chargeback.h"
#include "core/billing/statement_sheet.h"
#include "core/billing/wording.h"
#include "tests/support/billed_week.h"
#include "tests/support/program.h"
#include "tests/support/scratch_folder.h"
#include "tests/ui/console_driver.h"
#include "ui/billing/reconcile_dialog.h"
#include "ui/billing/statement_pages.h"

#include <QMimeData>

#include <random>

// Statements, and the window's side of reconciling.
namespace headgate::test {

class BillingTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;
    ScratchFolder folder_;

    QDate lastMonth() {
        const QDate today = Calendar("Asia/Tokyo").dateAt(redis_->wait(redis_->workspace().askTime()));
        return today.addDays(1 - today.day()).addMonths(-1);
    }

    /// Three teams spend $1.004 each, which rounded one by one would lose a cent, and a customer spends $2.
    void bookLastMonth() {
        redis_->apply(withModels("timezone: Asia/Tokyo\n"
                                 "teams: {data: {}, =ops: {}, Zoë: {}}\n"
                                 "users: {ann: {team: data}, bob: {team: =ops}, cy: {team: Zoë}}\n"));
        const Instant start = Calendar("Asia/Tokyo").startOf(lastMonth());
        TestLimiter limiter(*redis_);
        book(*redis_, limiter, {.at = start - 1s, .user = "ann", .usage = {50'000'000}});
        for (const char* name : {"ann", "bob", "cy"}) {
            book(*redis_, limiter, {.at = start, .user = name, .usage = {1'004'000}});
        }
        book(*redis_, limiter, {.at = start + 1h, .user = "42", .service = "shop", .usage = {2'000'000}});
        book(*redis_, limiter,
             {.at = start + 2h, .user = "42", .service = "shop", .usage = {700'000}, .isTest = true});
        redis_->setTime({});
    }

    Finished statement(const QStringList& options) {
        return ctl(QStringList{"statement", "--redis", redis_->url().c_str()} + options);
    }

    /// As poppler reads it, with single spaces.
    static QString textOfPdf(const QString& path) {
        return Program("pdftotext", {"-layout", path, "-"}).finish().out.simplified();
    }

private Q_SLOTS:
    void init() { redis_.emplace(); }

    void centsAddUpAndStayWithinOneOfTheExactAmount() {
        std::mt19937 random(3);
        const std::function<void(const StatementLine&)> check = [&](const StatementLine& line) {
            QCOMPARE(line.amount, toCents(line.amount));
            QVERIFY(std::abs((line.amount - line.totals.spent).nanos()) < nanosPerCent);
            Money sum;
            for (const StatementLine& part : line.parts) {
                sum += part.amount;
                check(part);
            }
            QVERIFY(line.parts.empty() || sum == line.amount);
        };
        for (int trial = 0; trial < 200; ++trial) {
            StatementLine whole{.parts = std::vector<StatementLine>(1 + random() % 30)};
            for (StatementLine& party : whole.parts) {
                party.parts.resize(1 + random() % 4);
                for (StatementLine& model : party.parts) {
                    model.totals.spent =
                        Money::fromNanos(static_cast<std::int64_t>(random() % 40 * 1'000'000));
                    party.totals.add(model.totals);
                }
                whole.totals.add(party.totals);
            }
            apportionCents(whole);
            QCOMPARE(whole.amount, toCents(whole.totals.spent));
            check(whole);
        }
    }

    void theCommandChargesLastMonthAndKeepsTestsApart() {
        bookLastMonth();
        const Finished byTeam = statement({"--json"});
        CHECK_CONTAINS(byTeam.err, ": $5.01.");
        Money charged;
        Money exact;
        for (const QJsonValue row : byTeam.json()) {
            charged += usd(row["usd"].toString().toStdString());
            exact += usd(row["exact_usd"].toString().toStdString());
            QCOMPARE(row["test_usd"].toString(), row["test"].toBool() ? "0.70" : "0.00");
            QCOMPARE(row["from"].toString(), lastMonth().toString(Qt::ISODate));
        }
        QCOMPARE(charged, usd("5.01"));
        QCOMPARE(exact,
                 redis_->usage({}, lastMonth(), lastMonth().addMonths(1).addDays(-1)).at(0).totals.spent);

        const QString pdf = folder_.path("customer.pdf");
        QCOMPARE(statement({"--by", "customer", "--only", "42", "--pdf", pdf}).status, 0);
        CHECK_CONTAINS(textOfPdf(pdf), "42 of shop 1 2,000,000 0 $2.00");
        CHECK_CONTAINS(textOfPdf(pdf), "Total not charged 1 700,000 0 $0.70");
        QVERIFY(!textOfPdf(pdf).contains("bob"));
        CHECK_CONTAINS(statement({"--only", "nobody"}).err, "No team named 'nobody'");
        CHECK_CONTAINS(statement({"--pdf", folder_.path("no/such.pdf")}).err, "Cannot write");
    }

    void aLongStatementLosesNoLineBetweenPages() {
        Statement many{.query = {QDate(2027, 1, 1), QDate(2027, 1, 31)}};
        const Totals cent{.requests = 1, .spent = usd("0.01")};
        for (std::size_t team = 0; team < StatementSheet::mostParties + 5; ++team) {
            many.charges.parts.push_back({{Subject::Kind::Team, fmt::format("t{}", team)}, cent, cent.spent});
            many.charges.totals.add(cent);
        }
        apportionCents(many.charges);
        const ui::StatementPages pages(StatementSheet::fromBytes(StatementSheet::of(many).toBytes()));
        const QString text = textOfPdf(folder_.write("long.pdf", pages.pdf()));
        QCOMPARE(text.count("$0.01"), static_cast<qsizetype>(StatementSheet::mostParties));
        QCOMPARE(text.count("Team and model"), pages.count());
        CHECK_CONTAINS(text, "5 more, which the CSV lists 5 0 0 $0.05 Total charged 2,005 0 0 $20.05");
    }

    void theWindowSavesWhatItPreviews() {
        bookLastMonth();
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(*redis_));
        console.command("Statement for teams or customers…");
        CHECK_SHOWS(console, "$5.01");
        console.click("Save as CSV…");
        console.pickFile(folder_.path("window.csv"));
        CHECK_SHOWS(console, "Saved as window.csv.");
        QCOMPARE(statement({"--csv", "--output", folder_.path("command.csv")}).status, 0);
        QCOMPARE(folder_.read("window.csv"), folder_.read("command.csv"));
        CHECK_CONTAINS(QString(folder_.read("window.csv")),
                       ",Asia/Tokyo,'=ops,m,1,1004000,0,0,1.01,0.00,1.004,");

        console.click("Save as PDF…");
        console.pickFile(folder_.path("window.pdf"));
        CHECK_SHOWS(console, "Saved as window.pdf.");
        const QString text = textOfPdf(folder_.path("window.pdf"));
        CHECK_CONTAINS(text, daysText(lastMonth(), lastMonth().addMonths(1).addDays(-1)));
        CHECK_CONTAINS(text, "Zoë 1 1,004,000 0 $1.00");
        CHECK_CONTAINS(text, "Total charged 4 5,012,000 0 $5.01");

        console.type("To", "soon");
        QTest::keyClick(console.find("To"), Qt::Key_Return);
        CHECK_SHOWS(console, "'soon' is not a date");
        QVERIFY(!console.find("Save as PDF…")->isEnabled());
    }

    void aDroppedExportLeadsToBothMends() {
        redis_->apply(withModels("timezone: Asia/Tokyo"));
        const Instant noon = std::chrono::floor<std::chrono::days>(systemNow()) - 36h;
        {
            TestLimiter limiter(*redis_);
            book(*redis_, limiter, {.at = noon, .usage = {1'000'000, 1'000'000}});
            book(*redis_, limiter, {.at = noon, .model = "n", .usage = {100'000}});
            book(*redis_, limiter,
                 {.at = noon, .model = "n", .usage = {50'000}, .outcome = Outcome::Unconfirmed});
        }
        redis_->setTime({});
        const std::string bill =
            fmt::format("usage_date_utc,model,token_type,cost_usd\n"
                        "{0},m,input_no_cache,1\n{0},m,output,8\n{0},n,input_no_cache,1\n",
                        instantText(noon));
        ConsoleDriver console;
        console.open(ConsoleDriver::profileFor(*redis_));
        console.command("Reconcile a provider's export…");
        console.click("Choose a file…");
        console.pickFile(folder_.write("wrong.csv", "usage_date_utc,model\n"));
        CHECK_SHOWS(console, "has no column 'cost_usd'");

        QMimeData file;
        file.setUrls({QUrl::fromLocalFile(folder_.write("bill.csv", QByteArray::fromStdString(bill)))});
        QDragEnterEvent enter({9, 9}, Qt::CopyAction, &file, Qt::LeftButton, {});
        QDropEvent drop({9, 9}, Qt::CopyAction, &file, Qt::LeftButton, {});
        QCoreApplication::sendEvent(console.window().findChild<ui::ReconcileDialog*>(), &enter);
        QCoreApplication::sendEvent(console.window().findChild<ui::ReconcileDialog*>(), &drop);
        CHECK_SHOWS(console, "$10.00 billed, and $4.50 booked");
        CHECK_SHOWS(console, "The bill fits $1 in, $8 out. The policy has $1 in, $2 out.");

        console.click("Release the unconfirmed spend…");
        console.click("Release");
        CHECK_SHOWS(console, "$10.00 billed, and $4.00 booked. 1 of 2 rows differs");
        console.click("Correct the price");
        console.click("Review and apply…");
        console.click("Apply");
        CHECK_SHOWS(console, "Applied as version 2");
        QCOMPARE(redis_->wait(redis_->workspace().loadRules())->policy->models.find("m")->price.text(),
                 "$1 in, $8 out");
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::BillingTest)
#include "billing_test.moc"
