#pragma once

#include "core/base/time.h"
#include "ui/buckets/bucket_row.h"

#include <QHash>

namespace headgate::ui {

/// Each bucket's fill over the last minute that its page was on screen.
class Sparklines {
public:
    /// Takes a reading, at most once a second, and forgets the buckets that have gone.
    void note(const std::vector<BucketRow>& rows);
    void paint(QPainter& painter, const QRectF& place, const QString& id) const;

private:
    QHash<QString, QList<float>> fills_;
    std::optional<Stopwatch> sinceNoted_;
};

} // namespace headgate::ui
