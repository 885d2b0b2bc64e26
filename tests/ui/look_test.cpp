#include "tests/ui/console_driver.h"
#include "ui/tables/cells.h"
#include "ui/tables/column_widths.h"
#include "ui/tables/data_table.h"
#include "ui/theme/series_colors.h"
#include "ui/widgets/form_dialog.h"

#include <QHeaderView>
#include <QRawFont>

#include <set>

namespace headgate::test {

using namespace ::headgate::ui;

class LookTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void moneyHasCentsOrThreeSignificantDigits_data() {
        QTest::addColumn<QString>("amount");
        QTest::addColumn<QString>("written");
        for (const auto& [amount, written] :
             std::initializer_list<std::pair<const char*, const char*>>{{"0", "$0.00"},
                                                                        {"1204.5", "$1,204.50"},
                                                                        {"1.005", "$1.01"},
                                                                        {"0.9996", "$1.00"},
                                                                        {"0.5", "$0.50"},
                                                                        {"0.1234", "$0.123"},
                                                                        {"0.006125", "$0.00613"},
                                                                        {"0.000000007", "$0.000000007"}}) {
            QTest::newRow(amount) << amount << written;
        }
    }

    void moneyHasCentsOrThreeSignificantDigits() {
        QFETCH(QString, amount);
        QFETCH(QString, written);
        QLocale::setDefault(QLocale(QLocale::English));
        QCOMPARE(Format::money(Money::parse(amount.toStdString())), written);
    }

    void moneyHasItsSignAndTheUsersSeparators() {
        const Money amount = Money::parse("1204.503");
        QLocale::setDefault(QLocale(QLocale::German));
        QCOMPARE(Format::moneyChange(amount), "+$1.204,50");
        QCOMPARE(Format::moneyChange(Money() - amount), "−$1.204,50");
        QCOMPARE(Format::exactMoney(Money() - amount), "−$1.204,503");
    }

    void aNameKeepsItsColourWhateverWasShownBefore() {
        const QColor first = seriesColor(ChartLine::Kind::User, "alice");
        for (int other = 0; other < 25; ++other) {
            seriesColor(ChartLine::Kind::User, "user-" + std::to_string(other));
        }
        QCOMPARE(seriesColor(ChartLine::Kind::User, "alice"), first);
        QCOMPARE(SeriesColors({{ChartLine::Kind::User, "alice"}}).of(ChartLine::Kind::User, "alice"), first);
    }

    void noTwoLinesOfAChartShareAColour() {
        std::vector<SeriesColors::Name> names;
        for (int user = 0; user < 24; ++user) {
            names.emplace_back(ChartLine::Kind::User, "user-" + std::to_string(user));
            const SeriesColors colors(names);
            const SeriesColors backwards({names.rbegin(), names.rend()});
            std::set<QRgb> seen;
            for (const auto& [kind, name] : names) {
                QVERIFY(seen.insert(colors.of(kind, name).rgb()).second);
                QCOMPARE(backwards.of(kind, name), colors.of(kind, name));
            }
        }
    }

    void columnsShareTheWidthByNeed() {
        const QList<ColumnNeed> needs{{80, 300, 1}, {60, 100, 1}, {90, 90, 2}, {}};
        QCOMPARE(shareWidth(needs, 530), QList({310, 110, 110, 0}));
        QCOMPARE(shareWidth(needs, 400), QList({210, 100, 90, 0}));
        QCOMPARE(shareWidth(needs, 250), QList({80, 80, 90, 0}));
        QCOMPARE(shareWidth(needs, 100), QList({80, 60, 90, 0}));
    }

    void aNarrowTableShortensNamesAndNeverAFigure() {
        const ConsoleDriver console;
        DataTable table("narrow", "Narrow", {{"Name", "name", 90}, {"USD", "usd", 1, true}});
        table.resize(300, 200);
        table.show();
        const auto show = [&](Money spent) {
            table.rowModel().setRows({1, [](int) { return std::string_view("row"); },
                                      [spent](int, int column) {
                                          return column == 0 ? Cell{QString(200, 'w')} : moneyCell(spent);
                                      }});
        };
        show(Money::parse("1"));
        show(Money::parse("1234567.891"));
        const QModelIndex figure = table.model()->index(0, 1);
        QVERIFY(table.columnWidth(1) >= table.sizeHintForIndex(figure).width());
        QCOMPARE(table.horizontalHeader()->length(), table.viewport()->width());
        QCOMPARE(figure.data().toString(), "$1,234,567.89");
        QVERIFY(figure.data(Qt::ToolTipRole).toString().contains("$1,234,567.891"));
    }

    void theIconFontIsInstalled() {
        const QRawFont font = QRawFont::fromFont(QFont("Material Icons"));
        QCOMPARE(font.familyName(), "Material Icons");
        QVERIFY(font.supportsCharacter(QChar(std::to_underlying(Icon::Buckets))));
    }

    void aDestructiveActionIsRedAndConfirmed() {
        ConsoleDriver console;
        auto* dialog = new FormDialog(&console.window(), "Remove <b>it</b>", "", "Remove");
        dialog->setDestructive();
        dialog->ask(dialog->success("Removed <b>it</b>"));
        QCOMPARE(console.find("Remove")->grab().toImage().pixelColor(8, 8), theme().over);
        console.click("Remove");
        CHECK_SHOWS(console, "Removed <b>it</b>");
    }
};

} // namespace headgate::test

QTEST_MAIN(headgate::test::LookTest)
#include "look_test.moc"
