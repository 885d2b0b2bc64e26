#pragma once

#include "core/monitor/status.h"
#include "core/spend/spend_report.h"
#include "ui/spend/bar_chart.h"
#include "ui/widgets/parts.h"
#include "ui/widgets/segments.h"

namespace headgate::ui {

/// The card with a report's bars.
class SpendChart : public QFrame {
    Q_OBJECT

public:
    SpendChart();
    void present(const SpendReportPtr& report, const StatusPtr& status);

Q_SIGNALS:
    void periodChosen(const headgate::DaySpan& days);
    void callsRequested(headgate::Instant from, headgate::Instant to);

private:
    void draw();
    BarChart::Bar barAt(std::size_t index, const std::vector<QColor>& colors) const;
    void choose(int first, int last);
    void offerMenu(int bar, const QPoint& globalPlace);

    SpendReportPtr report_;
    StatusPtr status_;
    Line* title_ = new Line("heading");
    Line* key_ = new Line("note");
    Segments* mode_ = new Segments({tr("Daily"), tr("Running total")}, true);
    BarChart* chart_ = new BarChart(tr("Spend over time"));
};

} // namespace headgate::ui
