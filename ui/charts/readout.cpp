#include "ui/charts/readout.h"

#include "ui/theme/theme.h"

#include <QPainter>

#include <algorithm>

namespace headgate::ui {

void Readout::paint(QPainter& painter, double x, const QRectF& within) const {
    constexpr int rowHeight = 15;
    constexpr int padding = 7;
    constexpr int dotWidth = 12;
    constexpr int longestName = 170;
    const QFontMetrics metrics = painter.fontMetrics();
    QStringList rows;
    int widest = metrics.horizontalAdvance(heading);
    for (const Entry& entry : entries) {
        if (static_cast<double>((rows.size() + 2) * rowHeight) + 2 * padding <= within.height()) {
            rows.append(entry.value + "  " + metrics.elidedText(entry.name, Qt::ElideMiddle, longestName));
            widest = std::max(widest, metrics.horizontalAdvance(rows.last()) + dotWidth);
        }
    }
    if (rows.isEmpty()) {
        return;
    }
    QRectF box(x + 10, within.top() + 0.5, widest + 2 * padding,
               static_cast<double>(rows.size() + 1) * rowHeight + 2 * padding - 2);
    if (box.right() > within.right() - 1) {
        box.moveLeft(std::max(x - 10 - box.width(), within.left()));
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(theme().line);
    painter.setBrush(theme().window);
    painter.drawRoundedRect(box, 6, 6);
    QPointF baseline = box.topLeft() + QPointF(padding, padding + 10);
    painter.setPen(theme().dim);
    painter.drawText(baseline, heading);
    for (auto entry = entries.begin(); const QString& row : rows) {
        baseline.ry() += rowHeight;
        painter.setPen(Qt::NoPen);
        painter.setBrush((entry++)->color);
        painter.drawEllipse(baseline + QPointF(3, -4), 3, 3);
        painter.setPen(theme().text);
        painter.drawText(baseline + QPointF(dotWidth, 0), row);
    }
}

} // namespace headgate::ui
