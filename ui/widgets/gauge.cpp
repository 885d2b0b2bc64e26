#include "ui/widgets/gauge.h"

#include "ui/widgets/format.h"

#include <QPainter>

namespace headgate::ui {
namespace {

constexpr int thickness = 8;

} // namespace

Level Level::of(const BucketStatus& bucket) {
    return {bucket.reading.fill(), bucket.reading.heldShare(), toneOf(bucket)};
}

void Level::paint(QPainter& painter, const QRectF& place) const {
    const QRectF track(place.left(), place.center().y() - thickness / 2.0, place.width(), thickness);
    const QColor color = theme().of(tone);
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    const auto bar = [&](double share, const QColor& brush) {
        if (share > 0) {
            painter.setBrush(brush);
            const double width = std::max(track.width() * std::min(share, 1.0), 3.0);
            painter.drawRoundedRect(QRectF(track.topLeft(), QSizeF(width, thickness)), thickness / 2.0,
                                    thickness / 2.0);
        }
    };
    bar(1, tone == Tone::Over ? theme().wash(color, 0.2F) : theme().line);
    bar(fill + held, theme().wash(color, 0.42F));
    bar(fill, color);
    painter.restore();
}

Gauge::Gauge() {
    setMinimumSize(60, thickness + 2);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
}

void Gauge::setLevel(const Level& level) {
    if (std::exchange(level_, level) != level) {
        setAccessibleName(tr("%1 left").arg(Format::percent(level.fill)));
        update();
    }
}

void Gauge::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    level_.paint(painter, rect());
}

} // namespace headgate::ui
