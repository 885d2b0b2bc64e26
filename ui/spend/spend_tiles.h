#pragma once

#include "core/monitor/status.h"
#include "core/spend/spend_report.h"
#include "ui/widgets/tile.h"

namespace headgate::ui {

/// The four figures at the top of the Spend page.
class SpendTiles : public QWidget {
    Q_OBJECT

public:
    SpendTiles();

    /// Without a report, the figures are unknown.
    void present(const SpendReport* report, const Status& status);

private:
    void presentSpent(const SpendReport& report);
    void presentForecast(const SpendReport& report, const Status& status);
    void presentAverageDay(const SpendReport& report);
    void presentCostOfCall(const SpendRow& total);
    void presentCache(const SpendReport& report);

    Tile* spent_ = new Tile(tr("Spent"));
    Tile* forecast_ = new Tile(tr("Forecast"));
    Tile* call_ = new Tile(tr("Cost a call"));
    Tile* cache_ = new Tile(tr("Input read from cache"));
};

} // namespace headgate::ui
