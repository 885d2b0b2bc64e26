#include "ui/spend/spend_tiles.h"

#include "ui/spend/spend_words.h"

#include <algorithm>

namespace headgate::ui {
namespace {

double dollarsPerCall(const Totals& totals) {
    return totals.requests > 0 ? totals.spent.dollars() / static_cast<double>(totals.requests) : 0;
}

} // namespace

SpendTiles::SpendTiles() {
    setLayout(row({spent_, forecast_, call_, cache_}, 12));
}

void SpendTiles::present(const SpendReport* report, const Status& status) {
    if (report == nullptr) {
        spent_->setCaption(tr("Spent"));
        for (Tile* tile : {spent_, forecast_, call_, cache_}) {
            tile->setFigure(Format::unknown());
            tile->setDetail({});
        }
        return;
    }
    presentSpent(*report);
    if (report->isOver()) {
        presentAverageDay(*report);
    } else {
        presentForecast(*report, status);
    }
    presentCostOfCall(report->total);
    presentCache(*report);
}

void SpendTiles::presentSpent(const SpendReport& report) {
    const SpendRow& total = report.total;
    spent_->setCaption(tr("Spent, %1").arg(text(report.period.upTo(report.today).text(report.today))));
    spent_->setFigure(Format::money(total.totals.spent), Format::exactMoney(total.totals.spent));
    if (!total.earlier || total.earlier->spent <= Money()) {
        spent_->setDetail(tr("nothing earlier to compare with"));
        return;
    }
    const double before = total.earlier->spent.dollars();
    const double after = total.compared.spent.dollars();
    const QString earlier = text(report.earlier->text(report.today));
    if (report.compared.contains(report.today)) {
        spent_->setDetail(tr("so far %1 of %2").arg(Format::percent(after / before), earlier),
                          toneOfChange(before, after));
    } else {
        spent_->setDetail(tr("%1 on %2").arg(SpendWords::change(before, after), earlier),
                          toneOfChange(before, after));
    }
}

void SpendTiles::presentForecast(const SpendReport& report, const Status& status) {
    const SpendRow& total = report.total;
    forecast_->setCaption(tr("Forecast for %1").arg(text(report.period.text(report.today))));
    if (!total.forecast) {
        forecast_->setFigure(Format::unknown());
        forecast_->setDetail(text(report.noForecast));
        return;
    }
    const auto& range = total.forecast->range;
    forecast_->setFigure(SpendWords::forecast(total.forecast->expected),
                         range ? tr("The range holds the outcome nine times in ten.") : QString());
    QString detail =
        range ? tr("%1 to %2").arg(SpendWords::forecast(range->first), SpendWords::forecast(range->second))
              : tr("at the last minutes' pace");
    const QString runningOut = total.budget ? SpendWords::runningOut(*total.budget, status) : QString();
    if (!runningOut.isEmpty()) {
        detail += tr(" · %1").arg(runningOut);
    } else if (total.budget && isForPeriod(total.budget->reading.limit, report)) {
        detail += tr(" · budget %1").arg(Format::exactMoney(total.budget->reading.capacity.money()));
    }
    forecast_->setDetail(detail, runningOut.isEmpty() ? Tone::Plain : Tone::Near);
}

void SpendTiles::presentAverageDay(const SpendReport& report) {
    const SpendRow& total = report.total;
    const bool isOneDay = report.period.days() == 1;
    forecast_->setCaption(isOneDay ? tr("An hour on average") : tr("A day on average"));
    forecast_->setFigure(
        Format::money(Money::fromNanos(total.totals.spent.nanos() / (isOneDay ? 24 : report.period.days()))));
    const auto dearest = std::ranges::max_element(total.bars);
    if (report.bars.size() < 2 || *dearest == Money()) {
        forecast_->setDetail({});
        return;
    }
    const DaySpan& days = report.bars[static_cast<std::size_t>(dearest - total.bars.begin())].days;
    forecast_->setDetail(
        isOneDay ? tr("the dearest hour cost %1").arg(Format::money(*dearest))
                 : tr("%1 cost most, %2").arg(text(days.text(report.today)), Format::money(*dearest)));
}

void SpendTiles::presentCostOfCall(const SpendRow& total) {
    const Totals& totals = total.totals;
    call_->setFigure(totals.requests > 0 ? Format::dollars(dollarsPerCall(totals)) : Format::unknown());
    QString detail = totals.requests == 1 ? tr("1 call") : tr("%1 calls").arg(Format::count(totals.requests));
    if (total.earlier && total.earlier->spent > Money() && total.compared.requests > 0) {
        detail = tr("%1, on %2")
                     .arg(SpendWords::change(dollarsPerCall(*total.earlier), dollarsPerCall(total.compared)),
                          detail);
    }
    call_->setDetail(totals.fees > Money() ? tr("%1 · %2 in fees").arg(detail, Format::money(totals.fees))
                                           : detail);
}

void SpendTiles::presentCache(const SpendReport& report) {
    const Totals& totals = report.total.totals;
    cache_->setFigure(totals.input > 0 ? Format::percent(static_cast<double>(totals.cached) /
                                                         static_cast<double>(totals.input))
                                       : Format::unknown(),
                      tr("%1 of %2 input tokens. The saving is at today's prices.\nOf the spend, %3 is "
                         "estimated and %4 unconfirmed.")
                          .arg(Format::count(totals.cached), Format::count(totals.input),
                               Format::money(totals.estimated), Format::money(totals.unconfirmed)));
    QStringList details;
    if (report.savedByCache > Money()) {
        details.append(tr("saved %1").arg(SpendWords::forecast(report.savedByCache)));
    }
    if (const Money unsure = totals.estimated + totals.unconfirmed; unsure > Money()) {
        const double share = unsure.dollars() / totals.spent.dollars();
        details.append(
            tr("%1 estimated").arg(share < 0.001 ? Format::money(unsure) : Format::percent(share, 1)));
    } else if (totals.spent > Money()) {
        details.append(tr("nothing estimated"));
    }
    cache_->setDetail(details.join(" · "));
}

} // namespace headgate::ui
