#pragma once

#include "core/monitor/status.h"
#include "ui/theme/theme.h"

#include <QWidget>

namespace headgate::ui {

/// What a gauge shows: what is left, so full is good, and after it, fainter, what is only held.
struct Level {
    double fill = 0;
    double held = 0;
    Tone tone = Tone::Plain;

    static Level of(const BucketStatus& bucket);
    void paint(QPainter& painter, const QRectF& place) const;
    bool operator==(const Level&) const = default;
};

class Gauge : public QWidget {
public:
    Gauge();
    void setLevel(const Level& level);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Level level_;
};

} // namespace headgate::ui
