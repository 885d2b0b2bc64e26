#pragma once

#include "core/trends/charts.h"
#include "ui/theme/series_colors.h"

#include <QWidget>

#include "ui/charts/readout.h"
#include <functional>

namespace headgate::ui {

class Plot;

/// Lines or stacked areas over time, with a crosshair that is drawn without redrawing them.
class TimeChart : public QWidget {
    Q_OBJECT

public:
    enum class Measure { Share, Count, Seconds, Dollars, StackedDollars };

    struct Content {
        Instant from;
        Instant to;
        ChartLines lines;
        std::function<QDateTime(Instant)> clock;
        /// Is shown if there is nothing to draw.
        QString emptyText;
        std::optional<Money> budget;
        std::optional<ChartPoint> forecast;
        std::vector<ChartMark> marks;
        bool isOneDay = false;
        SeriesColors colors;
        /// The same lines more finely, over a part of the time. They are read out, and not drawn.
        ChartLines detail;
    };

    TimeChart();
    ~TimeChart() override;
    TimeChart(const TimeChart&) = delete;
    TimeChart& operator=(const TimeChart&) = delete;

    void setMeasure(Measure measure);
    void setOnWell(bool isOnWell) { isOnWell_ = isOnWell; }

    /// The chart is drawn again only if that would move something by a pixel.
    void setContent(Content content);
    void setCrosshair(std::optional<Instant> at);

    /// The value at which each line ends, as it is plotted.
    QMap<QString, double> latest() const;

    /// The values at the point nearest to an instant, under that point's time.
    Readout readoutAt(Instant at) const;

Q_SIGNALS:
    void pointedAt(std::optional<headgate::Instant> at);
    void dragged(headgate::Instant from, headgate::Instant to);
    /// With the time that the point stands for, and the line that is highest there.
    void clicked(headgate::Instant from, headgate::Instant to,
                 const std::optional<headgate::ChartLine>& highest);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void focusOutEvent(QFocusEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    QRectF plotArea() const;
    QPointF place(Instant at, double value) const;
    Instant timeAt(double x) const;
    void pick(Instant at);
    void drawMarks(QPainter& painter) const;
    QFont labelFont() const;
    QString valueText(double value) const;
    QString axisText(double value) const;
    void render();
    void drawAxes(QPainter& painter) const;
    void drawBudget(QPainter& painter) const;
    std::size_t appearance() const;
    const ChartLines& linesAround(Instant at) const;

    Measure measure_ = Measure::Count;
    bool isOnWell_ = false;
    std::optional<double> dragStart_;
    Content content_;
    std::unique_ptr<Plot> plot_;
    double top_ = 1;
    double labelWidth_ = 0;
    QPixmap picture_;
    bool hasPoints_ = false;
    mutable bool isPlotStale_ = true;
    std::size_t appearance_ = 0;
    bool stale_ = true;
    std::optional<Instant> crosshair_;
};

} // namespace headgate::ui
