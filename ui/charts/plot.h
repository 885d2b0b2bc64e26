#pragma once

#include "ui/theme/series_colors.h"

#include <QGraphicsScene>

class QAreaSeries;
class QChart;
class QLineSeries;
class QValueAxis;
class QAbstractSeries;

namespace headgate::ui {

/// The lines themselves, drawn by Qt Charts; nothing else in the program knows of that library. Its own
/// labels are not used, because they read HTML and lay the chart out again whenever their width changes.
class Plot {
public:
    explicit Plot(bool stacked);

    /// The greatest value that would be drawn.
    double highest(const ChartLines& lines) const;

    void setLines(const ChartLines& lines, const SeriesColors& colors, Instant from, Instant to);
    void paint(QPainter& painter, const QRectF& area, double top);

    QMap<QString, double> latest() const;

private:
    void adopt(QAbstractSeries* series);
    void setPlainLines(const ChartLines& lines, const SeriesColors& colors, Instant from, Instant to);
    void setStackedLines(const ChartLines& lines, const SeriesColors& colors, Instant from, Instant to);

    bool stacked_;
    QGraphicsScene scene_;
    QChart* chart_;
    QValueAxis* across_;
    QValueAxis* up_;
    /// Kept from frame to frame. A line with gaps takes one for each of its unbroken runs.
    QList<QLineSeries*> runs_;
    QList<QAreaSeries*> areas_;
};

} // namespace headgate::ui
