#include "core/trends/forecast.h"
#include "tests/support/check.h"

#include <random>

namespace headgate::test {
namespace {

Instant startOf(QDate day) {
    return day.toStdSysDays();
}

PastDays pastOf(QDate today, const std::function<double(QDate)>& spentOn,
                std::size_t days = PastDays::count) {
    PastDays past;
    for (std::size_t day = PastDays::count - days; day < PastDays::count; ++day) {
        past.add(day,
                 std::llround(spentOn(today.addDays(static_cast<qint64>(day) - qint64{PastDays::count}))),
                 false);
    }
    return past;
}

/// At the start of `today`, without a pace.
Forecast forecastOn(QDate today, const PastDays& past) {
    return {startOf(today), startOf(today.addDays(1)), std::nullopt, DayModel::fit(past, today)};
}

double weekdayShare(QDate day) {
    return day.dayOfWeek() >= Qt::Saturday ? 0.3 : 1;
}

const QDate wednesday(2027, 3, 10);

} // namespace

class ForecastTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    // Weekends at 30%, growth of 0 to 20% a month, daily noise of 10%, and eight weeks of history.
    void onTheTenthItHalvesTheErrorOfAStraightLine() {
        constexpr int months = 200;
        std::mt19937 random(20270110);
        double error = 0;
        double straightError = 0;
        int held = 0;
        for (int month = 0; month < months; ++month) {
            const QDate first = QDate(2027, 1, 1).addMonths(month);
            const QDate today = first.addDays(10);
            const double growth = std::uniform_real_distribution(1.0, 1.2)(random);
            std::normal_distribution noise(1.0, 0.1);
            std::map<QDate, double> spent;
            double soFar = 0;
            double outcome = 0;
            for (QDate day = today.addDays(-qint64{PastDays::count}); day < first.addMonths(1);
                 day = day.addDays(1)) {
                spent[day] = 1e9 * weekdayShare(day) *
                             std::pow(growth, static_cast<double>(first.daysTo(day)) / 30) * noise(random);
                soFar += day >= first && day < today ? spent[day] : 0;
                outcome += day >= first ? spent[day] : 0;
            }
            const Forecast forecast =
                forecastOn(today, pastOf(today, [&](QDate day) { return spent.at(day); }));
            const Instant end = startOf(first.addMonths(1));
            const double miss = std::abs(soFar + forecast.until(end) - outcome);
            error += miss / outcome / months;
            straightError += std::abs(soFar / 10 * first.daysInMonth() - outcome) / outcome / months;
            held += miss <= forecast.margin(end).value() ? 1 : 0;
        }
        qInfo("Mean error %.2f%%, a straight line's %.2f%%; the range held %d of %d", 100 * error,
              100 * straightError, held, months);
        QVERIFY(error <= straightError / 2);
        QVERIFY(held >= 170 && held <= 190); // Nine in ten, give or take 2.4 standard deviations.
    }

    void weekdaysAreTakenIntoAccount() {
        for (const std::size_t days : {8U, 20U, 56U}) {
            const auto model = DayModel::fit(
                pastOf(wednesday, [](QDate day) { return 1000 * weekdayShare(day); }, days), wednesday);
            for (int ahead = 0; ahead < 14; ++ahead) {
                QCOMPARE(std::round(model.value().on(ahead)), 1000 * weekdayShare(wednesday.addDays(ahead)));
            }
        }
    }

    void aStepIsFollowedAndASpikeIsNot() {
        const auto nextWeek = [](const std::function<double(qint64 daysAgo)>& level) {
            std::mt19937 random(7);
            std::normal_distribution noise(1000.0, 50.0);
            const PastDays past =
                pastOf(wednesday, [&](QDate day) { return level(day.daysTo(wednesday)) * noise(random); });
            return forecastOn(wednesday, past).until(startOf(wednesday.addDays(7))) / 7000;
        };
        QVERIFY(std::abs(nextWeek([](qint64 ago) { return ago <= 4 ? 3 : 1; }) - 3) < 0.3);
        QVERIFY(nextWeek([](qint64 ago) { return ago <= 4 ? 0 : 1; }) < 0.01);
        QVERIFY(std::abs(nextWeek([](qint64 ago) { return ago == 1 ? 5 : 1; }) - 1) < 0.35);
    }

    void withTooLittleHistoryItReachesOnlyToMidnight() {
        const auto days = DayModel::fit(pastOf(wednesday, [](QDate) { return 1000; }, 7), wednesday);
        QVERIFY(!days);
        const Forecast forecast(startOf(wednesday) + 12h, startOf(wednesday) + 24h, 2, days);
        QVERIFY(forecast.reaches(startOf(wednesday) + 24h));
        QVERIFY(!forecast.reaches(startOf(wednesday) + 48h));
        QVERIFY(!forecast.margin(startOf(wednesday) + 24h));
    }

    void aBudgetLastsThroughTheWeekend() {
        const Forecast forecast =
            forecastOn(wednesday, pastOf(wednesday, [](QDate day) { return 1e6 * weekdayShare(day); }));
        const Instant end = startOf(wednesday.addDays(20));
        const Instant runsOut = forecast.whenUsed(4.1e6, end).value();
        QCOMPARE(instantText(std::chrono::round<std::chrono::minutes>(runsOut)), "2027-03-15T12:00:00Z");
        QVERIFY(!forecast.whenUsed(1e8, end));
    }
};

} // namespace headgate::test

QTEST_GUILESS_MAIN(headgate::test::ForecastTest)
#include "forecast_test.moc"
