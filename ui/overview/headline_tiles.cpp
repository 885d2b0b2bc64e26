#include "ui/overview/headline_tiles.h"

#include "ui/widgets/format.h"

namespace headgate::ui {

HeadlineTiles::HeadlineTiles() {
    QHBoxLayout* layout = row({}, 12);
    setLayout(layout);
    for (const auto& [tile, caption] :
         {std::pair(&requests_, tr("Requests / min")), std::pair(&tokens_, tr("Tokens / min")),
          std::pair(&spend_, tr("Spent today")), std::pair(&refused_, tr("Refused")),
          std::pair(&latency_, tr("Latency p99"))}) {
        QFrame* card = frame("card");
        card->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        QVBoxLayout* lines = column(card, 0, 2);
        lines->setContentsMargins(15, 11, 12, 11);
        lines->addWidget(new Line("note", caption));
        lines->addWidget(tile->figure);
        lines->addWidget(tile->detail);
        tile->figure->setAccessibleName(caption);
        layout->addWidget(card, 1);
    }
}

void HeadlineTiles::Tile::show(const QString& figureText, const QString& detailText) const {
    figure->setText(figureText);
    detail->setText(detailText);
}

void HeadlineTiles::present(const Status& status, const BucketList& buckets) {
    if (!status.rules) {
        presentWatched(buckets.watched);
        return;
    }
    const Headline& now = status.headline;
    const Totals& minute = now.lastMinute;
    const QString waiting =
        now.waiting > 0
            ? tr("%1 waiting, up to %2").arg(Format::count(now.waiting), Format::duration(now.longestWait))
            : tr("0 waiting");
    requests_.show(Format::count(minute.requests),
                   tr("%1 · %2 in flight").arg(waiting, Format::count(now.inFlight)));
    tokens_.show(Format::count(minute.tokens()),
                 tr("%1 in · %2 out").arg(Format::count(minute.input), Format::count(minute.output)));

    const QString budget = now.dailyBudget
                               ? tr("of %1").arg(Format::amount(now.dailyBudget->reading.capacity))
                               : tr("no daily budget");
    spend_.show(Format::money(now.today.spent), budget + tr(" · %1 held").arg(Format::money(now.held)));

    const QString noCalls = tr("no calls in the last minute");
    if (const auto share = now.refusedShare()) {
        refused_.show(Format::percent(*share, 1),
                      tr("%1 by limits · %2 by the relay")
                          .arg(Format::count(minute.refused), Format::count(minute.failed)));
    } else {
        refused_.show(Format::unknown(), noCalls);
    }
    if (now.p99Latency && now.medianLatency) {
        latency_.show(Format::duration(*now.p99Latency),
                      tr("p50 %1").arg(Format::duration(*now.medianLatency)));
    } else {
        latency_.show(Format::unknown(), tr("no answers in the last minute"));
    }
}

void HeadlineTiles::presentWatched(const std::vector<WatchedKey>& keys) {
    // One call may draw on several keys, so their rates cannot be added up.
    std::optional<double> busiest;
    for (const WatchedKey& key : keys) {
        busiest = std::max(busiest, key.callsPerMinute);
    }
    requests_.show(busiest ? Format::count(*busiest) : Format::unknown(),
                   tr("estimated, on the busiest key"));
    for (const Tile* tile : {&tokens_, &spend_, &refused_, &latency_}) {
        tile->show(Format::unknown(), tr("not in these keys"));
    }
}

} // namespace headgate::ui
