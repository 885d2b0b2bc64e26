#include "ui/spend/spend_chart.h"

#include "ui/spend/spend_words.h"

#include <QMenu>

#include <ranges>

namespace headgate::ui {
namespace {

using BarStep = SpendReport::Step;

Money toComeIn(const SpendRow& row, std::size_t bar) {
    return row.forecast && bar < row.forecast->toCome.size() ? row.forecast->toCome[bar] : Money();
}

void accumulateBars(std::vector<BarChart::Bar>& bars) {
    for (const auto& [before, bar] : bars | std::views::pairwise) {
        for (const auto& [earlier, part] : std::views::zip(before.parts, bar.parts)) {
            (bar.isAhead ? part.toCome : part.spent) += earlier.spent + earlier.toCome;
        }
        bar.earlier =
            bar.earlier && before.earlier ? std::optional(*bar.earlier + *before.earlier) : std::nullopt;
    }
    for (BarChart::Bar& bar : bars) {
        double sum = 0;
        for (const BarChart::Part& part : bar.parts) {
            sum += bar.isAhead ? part.toCome : part.spent;
        }
        bar.tip += '\n' + SpendChart::tr("Running total: %1").arg(Format::dollars(sum));
    }
}

} // namespace

SpendChart::SpendChart() {
    setProperty("role", "card");
    QVBoxLayout* layout = column(this, 0, 2);
    layout->setContentsMargins(16, 9, 14, 8);
    layout->addLayout(row({title_, nullptr, mode_}));
    key_->setAlignment(Qt::AlignRight);
    layout->addWidget(key_);
    layout->addWidget(chart_, 1);
    connect(mode_, &Segments::chosen, this, &SpendChart::draw);
    connect(chart_, &BarChart::chosen, this, &SpendChart::choose);
    connect(chart_, &BarChart::menuRequested, this, &SpendChart::offerMenu);
}

void SpendChart::present(const SpendReportPtr& report, const StatusPtr& status) {
    report_ = report;
    status_ = status;
    draw();
}

BarChart::Bar SpendChart::barAt(std::size_t index, const std::vector<QColor>& colors) const {
    const SpendBar& span = report_->bars[index];
    const SpendRow& total = report_->total;
    const QDateTime start = wallClock(span.from, *status_);
    const QLocale locale;
    BarChart::Bar bar{.isAhead = span.from > report_->at, .earlier = span.earlier.transform(&Money::dollars)};
    if (report_->step == BarStep::Hour) {
        bar.label = start.toString("HH:mm");
        bar.isMarked = start.time().hour() % 3 == 0;
        bar.tip = tr("%1 to %2").arg(bar.label, wallClock(span.to, *status_).toString("HH:mm"));
    } else if (report_->step == BarStep::Day) {
        bar.label = locale.toString(span.days.first, tr("d MMM"));
        bar.isMarked = span.days.first.dayOfWeek() == Qt::Monday;
        bar.tip = locale.toString(span.days.first, tr("dddd d MMMM"));
    } else {
        bar.label =
            locale.toString(span.days.first, span.days.first.month() == 1 ? tr("MMM yyyy") : tr("MMM"));
        bar.isMarked = true;
        bar.tip = text(span.days.text(report_->today));
    }
    const Money allToCome = toComeIn(total, index);
    QStringList lines{bar.isAhead ? bar.tip : tr("%1: %2").arg(bar.tip, Format::money(total.bars[index]))};

    // The rows' forecasts need not add up to the total's, which gives the bar its height.
    Money spentByOthers = total.bars[index];
    Money rowsToCome;
    for (const auto& [row, color] :
         std::views::zip(total.rows, colors) | std::views::take(SpendReport::mostStacked)) {
        if (!row.bars.empty()) {
            bar.parts.emplace_back(color, row.bars[index].dollars(), toComeIn(row, index).dollars());
            spentByOthers = spentByOthers - row.bars[index];
            rowsToCome += toComeIn(row, index);
            if (row.bars[index] > Money()) {
                lines.append(tr("%1: %2").arg(text(row.label), Format::money(row.bars[index])));
            }
        }
    }
    const bool hasAllRows = bar.parts.size() == total.rows.size();
    const bool rowsFill = rowsToCome > Money() && (hasAllRows || rowsToCome > allToCome);
    for (BarChart::Part& part : bar.parts) {
        part.toCome *= rowsFill ? allToCome.dollars() / rowsToCome.dollars() : 1;
    }
    if (!bar.parts.empty() && spentByOthers > Money()) {
        lines.append(tr("others: %1").arg(Format::money(spentByOthers)));
    }
    bar.parts.emplace_back(bar.parts.empty() ? theme().accent : theme().wash(theme().dim, 0.6F),
                           std::max(spentByOthers, Money()).dollars(),
                           rowsFill ? 0 : (allToCome - rowsToCome).dollars());
    if (allToCome > Money()) {
        lines.append(tr("Forecast: %1").arg(SpendWords::forecast(total.bars[index] + allToCome)));
    }
    if (span.earlier) {
        lines.append(tr("Earlier: %1").arg(Format::money(*span.earlier)));
    }
    bar.tip = lines.join('\n');
    return bar;
}

void SpendChart::draw() {
    if (!report_) {
        key_->clear();
        chart_->setBars({}, {});
        return;
    }
    const std::vector<QColor> colors = colorsOfRows(*report_);
    std::vector<BarChart::Bar> bars;
    for (std::size_t index = 0; index < report_->bars.size(); ++index) {
        bars.push_back(barAt(index, colors));
    }
    const bool isRunning = mode_->current() == 1;
    if (isRunning) {
        accumulateBars(bars);
    }
    const QStringList titles{tr("Spend an hour"), tr("Spend a day"), tr("Spend a month")};
    title_->setText(isRunning ? tr("Spend so far") : titles.at(static_cast<int>(report_->step)));
    const QStringList modes{tr("Hourly"), tr("Daily"), tr("Monthly")};
    setCaption(mode_->findChild<QPushButton*>(), modes.at(static_cast<int>(report_->step)));
    QStringList keys;
    if (std::ranges::none_of(bars, [](const BarChart::Bar& bar) { return bar.earlier > 0.0; })) {
        std::ranges::for_each(bars, [](BarChart::Bar& bar) { bar.earlier.reset(); });
    } else {
        const bool isByWeekday = report_->step == BarStep::Day && report_->period.days() >= 7;
        keys.append((isByWeekday ? tr("dashed: %1, by weekday") : tr("dashed: %1"))
                        .arg(text(report_->earlierPeriod.text(report_->today))));
    }
    if (report_->total.forecast) {
        keys.append(tr("faint: forecast"));
    }
    if (bars.size() == 1 && report_->step == BarStep::Day) {
        keys.append(tr("its hours are not recorded"));
    }
    key_->setText(keys.join(" · "));
    chart_->setBars(std::move(bars), tr("Nothing was spent in this period."));
}

// A bar leads to its days, and one that cannot be taken further apart to its calls.
void SpendChart::choose(int first, int last) {
    const SpendBar from = report_->bars.at(static_cast<std::size_t>(first));
    const SpendBar to = report_->bars.at(static_cast<std::size_t>(last));
    if (report_->period.days() == 1) {
        Q_EMIT callsRequested(from.from, to.to);
    } else {
        Q_EMIT periodChosen({from.days.first, to.days.last});
    }
}

void SpendChart::offerMenu(int bar, const QPoint& globalPlace) {
    const SpendBar span = report_->bars.at(static_cast<std::size_t>(bar));
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    if (report_->period.days() > 1) {
        menu->addAction(tr("Show only %1").arg(text(span.days.text(report_->today))), this,
                        [this, span] { Q_EMIT periodChosen(span.days); });
    }
    menu->addAction(tr("Show its calls"), this, [this, span] { Q_EMIT callsRequested(span.from, span.to); });
    menu->popup(globalPlace);
}

} // namespace headgate::ui
