#pragma once

#include "core/monitor/chart_query.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// The one time range, crosshair and pause of all the window's charts.
class TimeFocus : public QObject {
    Q_OBJECT

public:
    TimeFocus();

    QAction* pause() const { return pause_; }
    const TimeRange& range() const { return range_; }
    void setRange(const TimeRange& range);

    /// Back to the range from before the first zoom.
    void zoomOut() { setRange(beforeZoom_); }

Q_SIGNALS:
    void rangeChanged();
    void pointedAt(std::optional<headgate::Instant> at);

private:
    TimeRange range_;
    TimeRange beforeZoom_;
    QAction* pause_;
};

class RangePicker : public QWidget {
    Q_OBJECT

public:
    explicit RangePicker(TimeFocus& focus);

private:
    void follow();

    TimeFocus& focus_;
    QComboBox* ranges_ = comboBox(tr("Time range"));
    QPushButton* zoomOut_ = withIcon(button(tr("Zoom out")), Icon::ZoomOut);
};

} // namespace headgate::ui
