#include "ui/overview/headline_tiles.h"

#include "ui/widgets/format.h"

namespace headgate::ui {
namespace {

constexpr int stepsPerTrend = 32;

void showUnknown(std::initializer_list<Tile*> tiles, const QString& reason) {
    for (Tile* tile : tiles) {
        tile->setFigure(Format::unknown());
        tile->setDetail(reason);
    }
}

} // namespace

HeadlineTiles::HeadlineTiles() {
    QHBoxLayout* layout = row({}, 12);
    setLayout(layout);
    for (const auto& [tile, share] : {std::pair(requests_, 13), std::pair(tokens_, 9), std::pair(spend_, 11),
                                      std::pair(refused_, 12), std::pair(latency_, 8)}) {
        layout->addWidget(tile, share);
    }
}

void HeadlineTiles::present(const Status& status, const OverviewResult& result) {
    if (std::exchange(trendsOf_, result.charts) != result.charts) {
        showTrends(*result.charts);
    }
    if (!status.rules) {
        presentWatched(result.buckets.watched);
        return;
    }
    const Headline& now = result.scoped ? *result.scoped : status.headline;
    const QString budget = now.dailyBudget
                               ? tr("of %1").arg(Format::amount(now.dailyBudget->reading.capacity))
                               : tr("no daily budget");
    spend_->setFigure(Format::money(now.today.spent), Format::exactMoney(now.today.spent));
    spend_->setDetail(budget + tr(" · %1 held").arg(Format::money(now.held)));
    if (result.scoped && result.lacksLastMinute) {
        showUnknown({requests_, tokens_, refused_, latency_}, tr("under a minute is known"));
    } else {
        showLastMinute(now, result);
    }
}

void HeadlineTiles::showLastMinute(const Headline& now, const OverviewResult& result) {
    const Totals& minute = now.lastMinute;
    QStringList load{tr("%1 in flight").arg(Format::count(now.inFlight))};
    if (!result.scoped) {
        load.prepend(now.waiting > 0 ? tr("%1 waiting, up to %2")
                                           .arg(Format::count(now.waiting), Format::duration(now.longestWait))
                                     : tr("0 waiting"));
    }
    requests_->setFigure(Format::count(minute.requests));
    requests_->setDetail(load.join(" · "));
    tokens_->setFigure(Format::count(minute.tokens()), Format::exactAmount({Unit::Tokens, minute.tokens()}));
    tokens_->setDetail(tr("%1 in · %2 out").arg(Format::count(minute.input), Format::count(minute.output)));
    showRefused(now, result.blocked);
    if (now.p99Latency && now.medianLatency) {
        latency_->setFigure(Format::duration(*now.p99Latency));
        latency_->setDetail(tr("p50 %1").arg(Format::duration(*now.medianLatency)));
    } else {
        showUnknown({latency_}, tr("no recent answers"));
    }
}

void HeadlineTiles::showRefused(const Headline& now, std::int64_t blocked) {
    const std::optional<double> share = now.refusedShare();
    if (!share) {
        showUnknown({refused_}, tr("no calls in the last minute"));
        return;
    }
    // The refusals are counted from samples, whose minute may begin a second apart from the journal's.
    const std::int64_t byBlocks = std::min(blocked, now.lastMinute.refused);
    QStringList causes{tr("%1 by limits").arg(Format::count(now.lastMinute.refused - byBlocks))};
    if (byBlocks > 0) {
        causes.append(tr("%1 blocked").arg(Format::count(byBlocks)));
    }
    if (byBlocks == 0 || now.lastMinute.failed > 0) {
        causes.append((byBlocks == 0 ? tr("%1 by the relay") : tr("%1 failed"))
                          .arg(Format::count(now.lastMinute.failed)));
    }
    refused_->setFigure(Format::percent(*share, 1));
    refused_->setDetail(causes.join(" · "));
}

void HeadlineTiles::showTrends(const Charts& charts) {
    const Duration step = (charts.to - charts.from) / stepsPerTrend;
    const bool isOurs = charts.grouping != Grouping::ByWatchedKey;
    const auto trend = [&](std::span<const ChartLine> lines) {
        return isOurs ? trendOf(lines, step) : std::vector<double>();
    };
    requests_->setTrend(trend(charts.requests));
    tokens_->setTrend(trend(charts.tokens));
    spend_->setTrend(trend(charts.spendRate));
    refused_->setTrend(trend({&charts.turnedAway, 1}));
    latency_->setTrend(trend(std::span(charts.latency).last(charts.latency.empty() ? 0 : 1)));
}

void HeadlineTiles::presentWatched(const std::vector<WatchedKey>& keys) {
    // One call may draw on several keys, so their rates cannot be added up.
    std::optional<double> busiest;
    for (const WatchedKey& key : keys) {
        busiest = std::max(busiest, key.callsPerMinute);
    }
    requests_->setFigure(busiest ? Format::count(*busiest) : Format::unknown());
    requests_->setDetail(tr("estimated, on the busiest key"));
    showUnknown({tokens_, spend_, refused_, latency_}, tr("not in these keys"));
}

} // namespace headgate::ui
