#pragma once

#include "core/client/batch_run.h"
#include "ui/charts/legend.h"
#include "ui/charts/time_chart.h"
#include "ui/widgets/fact_list.h"

namespace headgate::ui {

/// How far a batch is, and how many of its calls were throttled.
class BatchProgressCard : public QFrame {
    Q_OBJECT

public:
    BatchProgressCard();

    void showResults(const BatchResults& results);

    /// Empties the chart for a run that begins now.
    void begin();
    void forgetRun();
    void record(const BatchProgress& progress);

private:
    void draw();

    FactList* facts_ = new FactList(tr("Progress"));
    Legend* legend_ = new Legend;
    TimeChart* chart_ = new TimeChart;
    Charts charts_;
    Duration step_{};
};

} // namespace headgate::ui
