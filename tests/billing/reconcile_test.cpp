#include "core/billing/reconcile.h"
#include "tests/support/billed_week.h"
#include "tests/support/check.h"
#include "tests/support/program.h"
#include "tests/support/scratch_folder.h"

// Providers' exports beside the ledger.
namespace headgate::test {

class ReconcileTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;
    const std::string costHeader_ = "usage_date_utc,model,token_type,cost_usd\n";

    Reconciliation reconciled(std::string_view file, const std::string& relay = {}) {
        redis_->setTime(at("2027-01-20T00:00:00Z"));
        return redis_->wait(reconcile(redis_->workspace(), readProviderExport(file), relay));
    }

    /// "m 4 January 2027: a wrong price; …".
    static std::string findings(const Reconciliation& result) {
        std::vector<std::string> texts;
        for (const Discrepancy& found : result.discrepancies) {
            texts.push_back(found.subjectText() + ": " + causeText(found.cause));
        }
        std::ranges::sort(texts);
        return joined(texts, "; ");
    }

    /// A million tokens in and a million out on each day from 4 January, which "m" books at $3.
    void bookDays(int days, const std::vector<PastCall>& more = {}) {
        redis_->apply(withModels(""));
        TestLimiter limiter(*redis_);
        for (int day = 0; day < days; ++day) {
            book(*redis_, limiter,
                 {.at = at("2027-01-04T12:00:00Z") + day * 24h, .usage = {1'000'000, 1'000'000}});
        }
        for (const PastCall& call : more) {
            book(*redis_, limiter, call);
        }
    }

    /// The dollars for the input and for the output of "m", on each day from 4 January.
    std::string costs(const std::vector<std::pair<double, double>>& days) const {
        std::string file = costHeader_;
        for (int day = 4; const auto& [input, output] : days) {
            file += fmt::format("2027-01-{0:02},m,input_no_cache,{1:.2f}\n2027-01-{0:02},m,output,{2:.2f}\n",
                                day++, input, output);
        }
        return file;
    }

private Q_SLOTS:
    void aNoBreakSpaceInAModelsNameIsASpace() {
        QCOMPARE(modelKey("Claude\u00a0Sonnet\u00a04.5"), modelKey("claude-sonnet-4-5-20250929"));
    }

    void init() { redis_.emplace(); }

    void aWrongPriceAndADayOfOutsideTrafficAreFound_data() {
        QTest::addColumn<bool>("isAnthropic");
        QTest::addColumn<QString>("layout");
        QTest::newRow("Anthropic usage") << true << "usage";
        QTest::newRow("Anthropic cost") << true << "cost";
        QTest::newRow("OpenAI usage") << false << "usage";
        QTest::newRow("OpenAI cost") << false << "cost";
        QTest::newRow("OpenRouter activity") << true << "activity";
    }

    void aWrongPriceAndADayOfOutsideTrafficAreFound() {
        QFETCH(bool, isAnthropic);
        QFETCH(QString, layout);
        const BilledWeek week(*redis_, isAnthropic);
        const Reconciliation result = reconciled(week.exported(layout).toStdString());
        QCOMPARE(result.rows.size(), 10U); // The third maker's model is no part of it.
        QCOMPARE(result.discrepancies.size(), 2U);
        const auto about = [&](const std::string& model) -> const Discrepancy& {
            return result.discrepancies.at(result.discrepancies[0].model == model ? 0 : 1);
        };
        const Discrepancy& price = about(week.mispriced());
        QCOMPARE(price.cause, layout == "usage" ? LikelyCause::ListPrice : LikelyCause::Price);
        QCOMPARE(price.subjectText(), week.mispriced() + ", 3 to 7 January 2027");
        QCOMPARE(price.correctedPrice.value().rates.output.dollars(), week.trueOutputPrice());
        QVERIFY(std::abs(price.amount.dollars() - 2.19 * week.trueOutputPrice() / 2) < 0.1);
        const Discrepancy& outside = about(week.bypassed());
        QCOMPARE(outside.cause, LikelyCause::Outside);
        QCOMPARE(outside.subjectText(), week.bypassed() + ", 6 January 2027");
        QVERIFY(std::abs(outside.amount.dollars() - week.outsideDollars()) < 0.05);
        QCOMPARE(std::ranges::count_if(result.rows, &ReconciledRow::differs), layout == "usage" ? 1 : 6);
    }

    void aPriceThatNoCatalogueHasIsWorkedOutFromTheBill() {
        bookDays(4);
        const Reconciliation result = reconciled(costs({{1.25, 10}, {1.25, 10}, {5, 14}, {1.25, 10}}));
        QCOMPARE(findings(result),
                 "m, 4 to 7 January 2027: a wrong price; m, 6 January 2027: traffic round the gateway");
        QCOMPARE(result.discrepancies.at(0).correctedPrice.value().text(), "$1.25 in, $10 out");
        QCOMPARE(result.discrepancies.at(0).amount, usd("33"));
        QCOMPARE(result.discrepancies.at(1).amount, usd("7.75"));

        redis_->apply("models: {m: {price: {input: 1.25, output: 10}}}");
        const Discrepancy mended = reconciled(costs({{1.25, 10}})).discrepancies.at(0);
        QVERIFY(mended.cause == LikelyCause::Price && !mended.correctedPrice);
    }

    void moneyAloneIsBlamedOnAPriceOnlyWithEvidence() {
        bookDays(4);
        QCOMPARE(findings(reconciled(costs({{1, 2}, {1, 2.02}}))), "");
        QCOMPARE(findings(reconciled(costs({{1, 4}}))), "m, 4 January 2027: a wrong price");
        QCOMPARE(findings(reconciled(costs({{2, 4}}))),
                 "m, 4 January 2027: a low price, or traffic round the gateway");
        QCOMPARE(findings(reconciled(costs({{1, 2}, {2, 4}, {2, 4}, {1, 2}}))),
                 "m, 5 to 6 January 2027: traffic round the gateway");
        QCOMPARE(findings(reconciled(costs({{1, 2}, {0.9, 1.8}, {1.1, 2.2}}))),
                 "m, 5 to 6 January 2027: calls at midnight");
        QCOMPARE(findings(reconciled(costs({{1, 2}, {0, 0}, {1, 2}}))),
                 "m, 5 January 2027: not in this export");
        QCOMPARE(
            findings(reconciled(costs({{1, 2}}) + "2027-01-04,--,--,0.50\n2027-01-04,Other 2,output,1\n")),
            "4 January 2027: charges without a model; Other 2, 4 January 2027: traffic round the gateway");
        QCOMPARE(findings(reconciled(costHeader_ + "2025-01-04,m,output,1\n")),
                 "m, 4 January 2025: not in the ledger");
    }

    void unconfirmedCallsAreOfferedForReleaseOnlyIfNoneWasBilled() {
        bookDays(2,
                 {{.at = at("2027-01-05T13:00:00Z"), .usage = {2'000'000}, .outcome = Outcome::Unconfirmed}});
        const Discrepancy unbilled = reconciled(costs({{1, 2}, {1, 2}})).discrepancies.at(0);
        QCOMPARE(unbilled.cause, LikelyCause::Unconfirmed);
        QCOMPARE(unbilled.callsToRelease.size(), 1U);
        const Discrepancy halfBilled = reconciled(costs({{1, 2}, {2, 2}})).discrepancies.at(0);
        QVERIFY(halfBilled.cause == LikelyCause::Unconfirmed && halfBilled.callsToRelease.empty());
    }

    void aRelayLimitsWhatIsComparedAndAFileWithoutModelsComparesDays() {
        redis_->apply("models:\n"
                      "  m: {price: {input: 1, output: 2}}\n"
                      "  west-m: {price: {input: 1, output: 2}, relay: west, upstream_name: m}\n");
        TestLimiter limiter(*redis_);
        for (const char* model : {"m", "west-m"}) {
            book(*redis_, limiter, {.at = at("2027-01-04T12:00:00Z"), .model = model, .usage = {3'000'000}});
        }
        const Reconciliation both = reconciled(costs({{3, 0}}));
        QVERIFY(both.differs());
        CHECK_CONTAINS(joined(both.notes), "add up the relays default, west");
        QVERIFY(!reconciled(costs({{3, 0}}), "west").differs());
        CHECK_CONTAINS(failureOf([&] { reconciled(costs({{3, 0}}), "wets"); }), "did you mean 'west'?");
        const Reconciliation days =
            reconciled("start_time,amount_value,line_item\n1799020800,6.0,\n1799107200\n");
        QVERIFY(days.rows.size() == 1 && days.rows[0].model.empty() && !days.differs());
        QCOMPARE(days.lastDay, QDate(2027, 1, 5));
    }

    void aFileIsReadAsSpreadsheetsSaveIt_data() {
        QTest::addColumn<QString>("file");
        const QString header = "Usage Date UTC;Model;Cost USD\n";
        for (const auto& [name, rows] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"decimal commas", "14.01.2027;m;1.234,5\n"},
                 {"a mark that another row shows", "2027-01-14;m;1,234\n2027-01-14;m;1233,266\n"},
                 {"month first", "1/14/27 0:00;m;\"$1,234.50\"\n"},
                 {"a day that another row shows", "14/01/2027;m;1234.5\n02/01/2027;m;0\n"},
                 {"a serial number", "46401;m;1.2345E+3\n"},
                 {"in words", "14-Jan-27;m;1234\nJanuary 14, 2027;m;.5\n"},
                 {"another zone", "2027-01-15T08:00:00+09:00;m;1234.5\n"},
                 {"a credit", "2027-01-14;m;1240.5\n2027-01-14;m;(6.00)\n"},
                 {"blank rows and a total",
                  "\n2027-01-14;m;1234.5\n;;\nTotal;;1234.5\nExported on Friday\n"}}) {
            QTest::newRow(name) << "Costs for January\n\n" + header + rows;
        }
    }

    void aFileIsReadAsSpreadsheetsSaveIt() {
        QFETCH(QString, file);
        const ProviderExport read = readProviderExport(file.toStdString());
        QCOMPARE(read.billed.at({QDate(2027, 1, 14), "m"}).usd, usd("1234.5"));
        QCOMPARE(read.lastDay, QDate(2027, 1, 14));
    }

    void aWrongFileSaysWhatIsWrong() {
        const std::string header = "usage_date_utc;model;cost_usd\n";
        for (const auto& [file, message] : std::initializer_list<std::pair<std::string, const char*>>{
                 {"usage_date_utc,model,token_type\n",
                  "Anthropic's cost export, but has no column 'cost_usd'"},
                 {"start_time,model,input_tokens\n",
                  "OpenAI's usage export, but has no column 'output_tokens'"},
                 {"user,requests,usd\nann,1,2\n", "'usage_date_utc' (Anthropic)"},
                 {header, "and no rows"},
                 {header + "01/02/2027;m;1\n", "Line 2: In the column usage_date_utc: '01/02/2027' may have"},
                 {header + "2027-01-04;m;1,234\n", "'1,234' can be read in two ways"},
                 {header + "2027-01-04;m;1\nsoon;m;1\n",
                  "Line 3: In the column usage_date_utc: 'soon' is not"},
                 {header + "2027-01-04;m;€2\n", "'€2' is not a number"},
                 {header + "2027-01-04;m;n/a\n", "'n/a' is not a number"},
                 {header + "2027-01-04;m;1e300\n", "over a billion dollars"},
                 {header + "2027-01-04;m\n", "It ends before the column cost_usd"},
                 {"start_time,amount_value\n1.79902E+09,1\n", "'1.79902E+09' is not a date"},
                 {"start_time,amount_value,amount_currency\n1799020800,1,eur\n", "'eur' is not USD"}}) {
            CHECK_CONTAINS(failureOf<BadInput>([&] { readProviderExport(file); }), message);
        }
    }

    void theCommandPrintsItsFieldsAndFailsOnADifference() {
        bookDays(2);
        const ScratchFolder folder;
        const auto run = [&](const std::string& file) {
            return ctl({"reconcile", folder.write("bill.csv", QByteArray::fromStdString(file)), "--json",
                        "--redis", redis_->url().c_str()});
        };
        const Finished agreed = run(costs({{1, 2}, {1, 2.02}}));
        QCOMPARE(agreed.status, 0);
        QCOMPARE(agreed.json().at(1).toObject(), (QJsonObject{{"day", "2027-01-05"},
                                                              {"model", "m"},
                                                              {"billed_input_tokens", QJsonValue()},
                                                              {"input_tokens", 1'000'000},
                                                              {"billed_output_tokens", QJsonValue()},
                                                              {"output_tokens", 1'000'000},
                                                              {"billed_usd", "3.02"},
                                                              {"usd", "3"}}));
        const Finished differed = run(costs({{1, 2}, {1, 2.04}}));
        QCOMPARE(differed.status, 1);
        QCOMPARE(differed.json().size(), 2);
        CHECK_CONTAINS(differed.err, "$6.04 billed, and $6.00 booked. 1 of 2 rows differs");
        const Finished wrong = run("usage_date_utc,model\n");
        QCOMPARE(wrong.status, 2);
        CHECK_CONTAINS(wrong.err, "bill.csv: It looks like");
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::ReconcileTest)
#include "reconcile_test.moc"
