#pragma once

#include "ui/charts/legend.h"
#include "ui/charts/time_chart.h"
#include "ui/overview/closest_limits.h"
#include "ui/overview/headline_tiles.h"
#include "ui/shell/page.h"
#include "ui/widgets/segments.h"

namespace headgate::ui {

/// Is all well, and if not, who?
class OverviewPage : public Page {
    Q_OBJECT

public:
    explicit OverviewPage(Session& session);

    void describe(View& view) const override;

protected:
    void present(const Snapshot& snapshot) override;
    bool needsWorkspace() const override { return false; }

private:
    void addTools();
    void addCharts();
    void showAlert(const Snapshot& snapshot);
    void showCharts();

    Segments* grouping_ = new Segments({tr("By model"), tr("By user")});
    QComboBox* range_ = comboBox(tr("Time range"));
    QAction* pause_;
    Banner* alert_ = new Banner;
    HeadlineTiles* tiles_ = new HeadlineTiles;
    Legend* legend_ = new Legend;
    TimeChart* fill_ = new TimeChart(tr("Bucket fill"), TimeChart::Measure::Share);
    TimeChart* requests_ = new TimeChart(tr("Requests per minute"), TimeChart::Measure::Count);
    TimeChart* tokens_ = new TimeChart(tr("Tokens per minute"), TimeChart::Measure::Count);
    TimeChart* spend_ = new TimeChart(tr("Spend today"), TimeChart::Measure::Dollars);
    Line* tightest_ = new Line("note");
    ClosestLimits* closest_ = new ClosestLimits;
    SnapshotPtr shown_;
};

} // namespace headgate::ui
