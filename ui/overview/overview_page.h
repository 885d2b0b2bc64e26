#pragma once

#include "ui/charts/chart_card.h"
#include "ui/overview/closest_limits.h"
#include "ui/overview/headline_tiles.h"
#include "ui/shell/page.h"
#include "ui/widgets/segments.h"

namespace headgate::ui {

/// Is all well, and if not, who?
class OverviewPage : public Page {
    Q_OBJECT

public:
    OverviewPage(Session& session, TimeFocus& focus);

    PageQuery query() const override;

protected:
    void present(const Status& status) override;
    bool needsWorkspace() const override { return false; }
    bool showsAllAlerts() const override { return true; }

private:
    void addTools();
    void addCharts();
    void showUnconfirmed(Money all, Money today);
    void offerFilters(const Status& status);
    void showCharts();
    void openCallsOfRange();

    TimeFocus& focus_;
    QAction* calls_ = nullptr;
    QAction* review_;
    QPushButton* unconfirmed_;
    Segments* grouping_ = new Segments({tr("By model"), tr("By user"), tr("By team"), tr("Watched keys")});
    QComboBox* filter_ = comboBox(tr("Whose calls"));
    std::vector<Subject> filters_{Subject()};
    HeadlineTiles* tiles_ = new HeadlineTiles;
    Legend* legend_ = new Legend;
    std::vector<ChartCard*> charts_;
    ClosestLimits* closest_ = new ClosestLimits;
    StatusPtr shownStatus_;
    ChartsPtr shownCharts_;
};

} // namespace headgate::ui
