#pragma once

#include "ui/widgets/parts.h"

namespace headgate::ui {

/// A small line of values from zero up, without axes.
void paintTrend(QPainter& painter, const QRectF& place, const std::vector<double>& values,
                const QColor& color);

/// A card with one large figure, its trend beside it, and a line of detail below.
class Tile : public QFrame {
public:
    explicit Tile(const QString& caption);

    void setCaption(const QString& caption);

    /// `exact` goes in the tool tip.
    void setFigure(const QString& rounded, const QString& exact = {}) { figure_->setFigure(rounded, exact); }
    void setDetail(const QString& detail, Tone tone = Tone::Plain);

    /// Oldest first. The trend takes only the room that the figure leaves.
    void setTrend(std::vector<double> values);
    const std::vector<double>& trend() const;

private:
    class Trend;

    Line* caption_ = new Line("note");
    Line* figure_ = new Line("figure");
    Line* detail_ = new Line("note");
    Trend* trend_;
};

} // namespace headgate::ui
