#pragma once

#include "core/monitor/pages.h"
#include "core/monitor/status.h"
#include "ui/widgets/tile.h"

namespace headgate::ui {

/// The five figures at the top of the Overview, each with its trend over the charts' range.
class HeadlineTiles : public QWidget {
    Q_OBJECT

public:
    HeadlineTiles();
    void present(const Status& status, const OverviewResult& result);

private:
    void showLastMinute(const Headline& now, const OverviewResult& result);
    void showRefused(const Headline& now, std::int64_t blocked);
    void showTrends(const Charts& charts);
    void presentWatched(const std::vector<WatchedKey>& keys);

    Tile* requests_ = new Tile(tr("Requests / min"));
    Tile* tokens_ = new Tile(tr("Tokens / min"));
    Tile* spend_ = new Tile(tr("Spent today"));
    Tile* refused_ = new Tile(tr("Refused"));
    Tile* latency_ = new Tile(tr("Latency p99"));
    ChartsPtr trendsOf_;
};

} // namespace headgate::ui
