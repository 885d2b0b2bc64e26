#pragma once

#include <QColor>
#include <QString>

#include <vector>

class QPainter;
class QRectF;

namespace headgate::ui {

/// The box of values beside a chart's crosshair.
struct Readout {
    struct Entry {
        QColor color;
        QString value;
        QString name;
    };

    QString heading;
    std::vector<Entry> entries; ///< The most important first, as not all may fit.

    /// To the right of `x`, or else to its left, in the painter's font.
    void paint(QPainter& painter, double x, const QRectF& within) const;
};

} // namespace headgate::ui
