#include "ui/widgets/tile.h"

#include <QPainter>

#include <algorithm>

namespace headgate::ui {

void paintTrend(QPainter& painter, const QRectF& place, const std::vector<double>& values,
                const QColor& color) {
    if (values.size() < 2) {
        return;
    }
    const double top = std::ranges::max(values);
    const double step = place.width() / static_cast<double>(values.size() - 1);
    QPolygonF line;
    for (const double value : values) {
        line.append({place.left() + step * static_cast<double>(line.size()),
                     place.bottom() - (top > 0 ? value / top : 0) * place.height()});
    }
    QColor shade = color;
    shade.setAlphaF(0.12F);
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(shade);
    painter.drawPolygon(line + QPolygonF{place.bottomRight(), place.bottomLeft()});
    painter.setPen(QPen(color, 1.3));
    painter.drawPolyline(line);
    painter.restore();
}

class Tile::Trend : public QWidget {
public:
    std::vector<double> values;

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        constexpr int narrowest = 28;
        constexpr int widest = 72;
        if (width() >= narrowest) {
            QPainter painter(this);
            paintTrend(painter, rect().adjusted(std::max(width() - widest, 0), 7, -1, -6), values,
                       theme().accent);
        }
    }
};

Tile::Tile(const QString& caption) : trend_(new Trend) {
    setProperty("role", "card");
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    QVBoxLayout* lines = column(this, 0, 2);
    lines->setContentsMargins(15, 11, 12, 11);
    QHBoxLayout* middle = row({figure_, trend_});
    middle->setStretch(1, 1);
    lines->addWidget(caption_);
    lines->addLayout(middle);
    lines->addWidget(detail_);
    figure_->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    setCaption(caption);
}

void Tile::setCaption(const QString& caption) {
    if (caption != caption_->text()) {
        caption_->setText(caption);
        figure_->setAccessibleName(caption);
    }
}

void Tile::setDetail(const QString& detail, Tone tone) {
    detail_->setText(detail);
    setTone(detail_, tone);
}

void Tile::setTrend(std::vector<double> values) {
    if (values != trend_->values) {
        trend_->values = std::move(values);
        trend_->update();
    }
}

const std::vector<double>& Tile::trend() const {
    return trend_->values;
}

} // namespace headgate::ui
