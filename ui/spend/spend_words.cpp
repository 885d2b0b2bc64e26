#include "ui/spend/spend_words.h"

#include <QLocale>

#include <cmath>
#include <ranges>

namespace headgate::ui {

QString SpendWords::dimension(Dimension which) {
    const QStringList words{tr("user"), tr("model"), tr("team"),  tr("plan"),   tr("day"),
                            tr("key"),  tr("tag"),   tr("relay"), tr("service")};
    return words.at(static_cast<int>(which));
}

QString SpendWords::grouping(const std::vector<Dimension>& by) {
    return by.size() == 1 ? dimension(by.front())
                          : tr("%1, then %2").arg(dimension(by.front()), dimension(by.back()));
}

QString SpendWords::forecast(Money amount) {
    std::int64_t step = 1;
    while (amount.nanos() >= 1000 * step) {
        step *= 10;
    }
    const Money rounded = Money::fromNanos((amount.nanos() + step / 2) / step * step);
    return step >= Money::nanosPerDollar ? Format::exactMoney(rounded) : Format::money(rounded);
}

QString SpendWords::change(double before, double after) {
    if (before <= 0) {
        return after > 0 ? tr("new") : Format::unknown();
    }
    if (after >= 10 * before) {
        return QStringLiteral("×") + Format::count(std::round(after / before));
    }
    const double share = std::round(100 * (after / before - 1)) / 100;
    const QString sign = share < 0 ? QStringLiteral("−") : QStringLiteral("+");
    return (share == 0 ? QString() : sign) + Format::percent(std::abs(share));
}

QString SpendWords::runningOut(const BucketStatus& budget, const Status& status) {
    if (budget.reading.used.count >= budget.reading.capacity.count) {
        return tr("used up");
    }
    if (!budget.runsOutAt) {
        return {};
    }
    const QDateTime when = wallClock(*budget.runsOutAt, status);
    const QDateTime now = wallClock(status.at, status);
    return when.date() == now.date() ? tr("runs out at %1").arg(Format::time(when, now))
                                     : tr("runs out %1").arg(QLocale().toString(when.date(), tr("d MMM")));
}

bool isForPeriod(const Limit& budget, const SpendReport& report) {
    return std::chrono::abs(budget.per.length - report.period.days() * 24h) <= budget.per.length / 10 &&
           (budget.per.length <= 24h || report.period.isWholeMonths() ||
            (report.period.days() == 7 && report.period.first.dayOfWeek() == Qt::Monday));
}

Tone toneOfChange(double before, double after) {
    constexpr double largeRise = 1.2;
    return before > 0 && after > largeRise * before ? Tone::Near : Tone::Plain;
}

std::vector<QColor> colorsOfRows(const SpendReport& report) {
    std::vector<SeriesColors::Name> names;
    for (const SpendRow& row : report.total.rows | std::views::take(SpendReport::mostStacked)) {
        const std::optional<Subject> subject = subjectNamed(report.query.by.front(), row.name);
        const bool hasOwnKind = subject && subject->kind != Subject::Kind::Key;
        names.emplace_back(hasOwnKind ? ChartLine::of(*subject).kind : ChartLine::Kind::Figure, row.name);
    }
    const SeriesColors shown(names);
    std::vector<QColor> colors;
    for (const auto& [kind, name] : names) {
        colors.push_back(shown.of(kind, name));
    }
    colors.resize(report.total.rows.size(), theme().wash(theme().dim, 0.6F));
    return colors;
}

} // namespace headgate::ui
