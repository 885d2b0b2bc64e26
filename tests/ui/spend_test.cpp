#include "tests/support/seeded_ledger.h"
#include "tests/ui/console_driver.h"
#include "ui/spend/bar_chart.h"
#include "ui/spend/spend_page.h"
#include "ui/spend/spend_words.h"

#include <QAbstractItemModelTester>
#include <QMenu>
#include <QMimeData>
#include <QSignalSpy>
#include <QTemporaryFile>

#include <ranges>

namespace headgate::test {

class SpendTest : public QObject {
    Q_OBJECT

    std::optional<TestRedis> redis_;
    std::optional<ConsoleDriver> console_;
    const QDate today_ = QDateTime::currentDateTimeUtc().date();
    const DaySpan fortnight_{today_.addDays(-14), today_.addDays(-1)};

    ui::SpendPage& page() { return *console_->window().findChild<ui::SpendPage*>(); }

    /// Once the page shows the whole of a report that passes the check.
    SpendReportPtr shown(const std::function<bool(const SpendReport&)>& isAwaited) {
        const auto hasCome = [&] {
            const SpendReportPtr& report = page().shownReport();
            return report && report->stage == SpendReport::Stage::Whole && isAwaited(*report);
        };
        if (!QTest::qWaitFor(hasCome, ConsoleDriver::patienceMs)) {
            throw Error("The report did not come. The window says: {}", console_->text().toStdString());
        }
        return page().shownReport();
    }

    void pick(const QString& picker, const QString& choice) {
        QTRY_VERIFY(console_->find<QPushButton>(picker)->isEnabled());
        Q_EMIT console_->find<QPushButton>(picker)->menu()->aboutToShow();
        console_->command(choice);
    }

    void open() {
        console_.emplace().open(ConsoleDriver::profileFor(*redis_));
        console_->window().showPage("spend");
    }

    /// The three changes begin on the fortnight's fifth day.
    void openFortnight() {
        seedThreeChanges(*redis_, today_.addDays(-30), fortnight_.first.addDays(4), today_);
        open();
        pick("Period", "Another period…");
        console_->type("Days", fortnight_.isoText().c_str());
        console_->click("Show");
        shown([this](const SpendReport& report) { return report.period == fortnight_; });
    }

    using TotalsByNames = std::map<std::vector<std::string>, Totals>;

    /// With the sums of each outer row, and of all.
    TotalsByNames usageBy(const std::vector<Dimension>& by) {
        TotalsByNames totals;
        for (UsageRow row : redis_->usage(by, fortnight_.first, fortnight_.last)) {
            for (auto [name, dimension] : std::views::zip(row.names, by)) {
                name = dimension == Dimension::User ? user(name, row.service).qualifiedName() : name;
            }
            for (; !row.names.empty(); row.names.pop_back()) {
                totals[row.names].add(row.totals);
            }
            totals[{}].add(row.totals);
        }
        return totals;
    }

    static TotalsByNames totalsIn(const SpendReport& report) {
        TotalsByNames totals{{{}, report.total.totals}};
        for (const SpendRow& row : report.total.rows) {
            totals[{row.name}] = row.totals;
            for (const SpendRow& child : row.rows) {
                totals[{row.name, child.name}] = child.totals;
            }
        }
        return totals;
    }

private Q_SLOTS:
    void init() { redis_.emplace().apply(spendPolicy()); }
    void cleanup() { console_.reset(); }

    void theWindowNamesThreePlantedChangesWithTheirSums() {
        openFortnight();
        const QString since = QLocale::c().toString(fortnight_.first.addDays(4), "' since 'd MMMM");
        CHECK_SHOWS(*console_, "nightly-etl on medium\n+$400.00\nPrompts 2.4 times as long" + since);
        CHECK_SHOWS(*console_,
                    "code-review on large\n+$270.00\nRead from cache fell from 90% to 69%" + since);
        CHECK_SHOWS(*console_, "support-bot\n−$180.00\nCalls moved from medium to small" + since);

        const std::vector<Cause> causes = page().shownReport()->causes;
        QCOMPARE(causes.size(), 4U);
        Money change = redis_->usage({}, fortnight_.first, fortnight_.last).front().totals.spent -
                       redis_->usage({}, fortnight_.first.addDays(-14), fortnight_.first.addDays(-1))
                           .front()
                           .totals.spent;
        CHECK_SHOWS(*console_, ui::Format::moneyChange(change));
        for (std::size_t index = 0; index < threeChangesADay.size(); ++index) {
            QCOMPARE(causes[index].amount.nanos(), 10 * threeChangesADay.at(index).nanos());
            change = change - causes[index].amount;
        }
        QCOMPARE(causes.back().amount, change);
    }

    void itsTotalsEqualUsageUnderEveryGrouping() {
        openFortnight();
        for (const Dimension outer : ui::spendDimensions) {
            for (const Dimension inner : ui::spendDimensions) {
                if (!arePaired(outer, inner)) {
                    continue;
                }
                const std::vector<Dimension> by =
                    outer == inner ? std::vector{outer} : std::vector{outer, inner};
                pick("Group by", "By " + ui::SpendWords::grouping(by) + (outer == inner ? " alone" : ""));
                const SpendReportPtr report =
                    shown([&](const SpendReport& read) { return read.query.by == by; });

                TotalsByNames expected = usageBy(by);
                QVERIFY2(totalsIn(*report) == expected, qPrintable(ui::SpendWords::grouping(by)));
                const SpendRow& dearest = report->total.rows.front();
                QCOMPARE(tableRow(console_->find<QTableView>("Spend"), dearest.label.c_str(), 2),
                         ui::text(dearest.label) + " | " + ui::Format::money(expected[{dearest.name}].spent));
            }
        }
    }

    void rowsOpenAndLeadToTheirCalls() {
        openFortnight();
        auto* table = console_->find<QTableView>("Spend");
        const QAbstractItemModelTester tester(table->model());
        console_->clickRow("Spend", "data");
        QCOMPARE(tableRow(table, "nightly-etl", 3), "nightly-etl | $736.00 | +119%");
        QTest::keyClick(table, Qt::Key_Left);
        QCOMPARE(tableRow(table, "nightly-etl", 1), "");
        console_->clickRow("Spend", "no team");
        console_->clickRow("Spend", "ann of shop");
        QTest::keyClick(table, Qt::Key_Return);

        const CallQuery calls =
            std::get<CallsQuery>(console_->window().findChild<ui::Page*>("calls")->query()).list;
        QVERIFY(!page().isVisible());
        QVERIFY(calls.subject == user("ann", "shop"));
        QCOMPARE(instantText(calls.ended.value().first), dayName(fortnight_.first) + "T00:00:00Z");
        QCOMPARE(instantText(calls.ended.value().second), dayName(fortnight_.last) + "T23:59:59Z");
    }

    void barsCausesAndFiltersNarrowTheViewAndBackReturns() {
        openFortnight();
        auto* bars = console_->find<ui::BarChart>("Spend over time");
        QTest::mousePress(bars, Qt::LeftButton, {}, bars->columnOf(6).center().toPoint());
        QTest::mouseRelease(bars, Qt::LeftButton, {}, bars->columnOf(4).center().toPoint());
        const DaySpan dragged{fortnight_.first.addDays(4), fortnight_.first.addDays(6)};
        shown([&](const SpendReport& report) { return report.period == dragged; });

        console_->click("nightly-etl on medium");
        CHECK_SHOWS(*console_, "$192.00");
        console_->click("Back");
        console_->click("+ Filter");
        console_->choose("Filter by", "tag");
        console_->type("Name", "review");
        console_->click("Filter");
        CHECK_SHOWS(*console_, "$162.00");
        console_->click("Remove the filter on the tag");
        shown([](const SpendReport& report) { return report.query.filters.empty(); });

        QTest::keyClick(bars, Qt::Key_Left);
        QTest::keyClick(bars, Qt::Key_Return);
        shown(
            [&](const SpendReport& report) { return report.period == DaySpan{dragged.last, dragged.last}; });
        const QSignalSpy toCalls(&page(), &ui::Page::callsRequested);
        QTest::mouseClick(bars, Qt::LeftButton, {}, bars->columnOf(0).center().toPoint());
        QCOMPARE(toCalls.size(), 1);
    }

    void aDroppedFileIsReconciled() {
        open();
        shown([](const SpendReport&) { return true; });
        QTemporaryFile dropped;
        QVERIFY(dropped.open());
        QMimeData file;
        file.setUrls({QUrl::fromLocalFile(dropped.fileName())});
        QDragEnterEvent enter({9, 9}, Qt::CopyAction, &file, Qt::LeftButton, {});
        QDropEvent drop({9, 9}, Qt::CopyAction, &file, Qt::LeftButton, {});
        QCoreApplication::sendEvent(&page(), &enter);
        QCoreApplication::sendEvent(&page(), &drop);
        CHECK_SHOWS(*console_, QFileInfo(dropped).fileName());
    }

    void longRangesFitASmallWindow() {
        open();
        console_->window().resize(1280, 720);
        shown([](const SpendReport&) { return true; });
        page().explore({.period = DaySpan{today_.addDays(-300), today_}.isoText()});
        shown([this](const SpendReport& report) { return report.period.first == today_.addDays(-300); });
        QCoreApplication::processEvents();
        QVERIFY2(console_->window().minimumSizeHint().width() <= 1280,
                 qPrintable(QString::number(console_->window().minimumSizeHint().width())));
    }

    void anEmptyLedgerAndAWrongPeriodSayWhatTheyAre() {
        open();
        CHECK_SHOWS(*console_, "Too little history");
        CHECK_SHOWS(*console_, "There were no calls then");
        QTRY_COMPARE(console_->find<QTableView>("Spend")->accessibleDescription(),
                     "No calls were made in this period.");
        pick("Period", "Another period…");
        console_->type("Days", "soon");
        console_->click("Show");
        CHECK_SHOWS(*console_, "'soon' is not a period");
        console_->type("Days", "2020-01");
        console_->click("Show");
        CHECK_SHOWS(*console_, "The ledger keeps 13 months");
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::SpendTest)
#include "spend_test.moc"
