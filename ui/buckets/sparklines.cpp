#include "ui/buckets/sparklines.h"

#include <QPainter>

namespace headgate::ui {
namespace {

constexpr qsizetype readingsKept = 60;

} // namespace

void Sparklines::note(const std::vector<BucketRow>& rows) {
    if (sinceNoted_ && sinceNoted_->elapsed() < 1s) {
        return;
    }
    QHash<QString, QList<float>> earlier = std::exchange(fills_, {});
    const bool followsOn = sinceNoted_ && sinceNoted_->elapsed() < 3s;
    sinceNoted_.emplace();
    for (const BucketRow& row : rows) {
        if (row.level) {
            QList<float>& fills = fills_[row.id] = followsOn ? earlier.take(row.id) : QList<float>();
            fills.append(static_cast<float>(row.level->fill));
            fills.remove(0, std::max<qsizetype>(fills.size() - readingsKept, 0));
        }
    }
}

void Sparklines::paint(QPainter& painter, const QRectF& place, const QString& id) const {
    const QList<float> fills = fills_.value(id);
    QPolygonF line;
    for (const float fill : fills) {
        const auto ago = static_cast<double>(fills.size() - 1 - line.size()) / (readingsKept - 1);
        line.append({place.right() - ago * place.width(), place.bottom() - fill * place.height()});
    }
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(theme().dim, 1.2));
    painter.drawPolyline(line);
    painter.restore();
}

} // namespace headgate::ui
