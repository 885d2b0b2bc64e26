#pragma once

#include "core/monitor/snapshot.h"

#include <QWidget>

#include <functional>

namespace headgate::ui {

class Plot;

/// Lines or stacked areas over time, with a crosshair that is drawn without redrawing them.
class TimeChart : public QWidget {
    Q_OBJECT

public:
    enum class Measure { Share, Count, Dollars };

    struct Content {
        Instant from;
        Instant to;
        ChartLines lines;
        std::function<QDateTime(Instant)> clock;
        /// Is shown if there is nothing to draw.
        QString emptyText;
        std::optional<Money> budget;
        std::optional<ChartPoint> forecast;
    };

    /// Dollars are stacked.
    TimeChart(const QString& title, Measure measure);
    ~TimeChart() override;
    TimeChart(const TimeChart&) = delete;
    TimeChart& operator=(const TimeChart&) = delete;

    void setContent(Content content);
    void setCrosshair(std::optional<Instant> at);

    /// The value at which each line ends, as it is plotted.
    QMap<QString, double> latest() const;

Q_SIGNALS:
    void pointedAt(std::optional<headgate::Instant> at);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    QRectF plotArea() const;
    QPointF place(Instant at, double value) const;
    QString valueText(double value) const;
    void render();
    void drawAxes(QPainter& painter) const;
    void drawBudget(QPainter& painter) const;
    void drawReadout(QPainter& painter, Instant at) const;

    Measure measure_;
    Content content_;
    std::unique_ptr<Plot> plot_;
    double top_ = 1;
    QPixmap picture_;
    bool stale_ = true;
    std::optional<Instant> crosshair_;
};

} // namespace headgate::ui
