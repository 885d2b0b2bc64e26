#pragma once

#include "core/monitor/bucket_list.h"
#include "core/monitor/status.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// The five figures at the top of the Overview.
class HeadlineTiles : public QWidget {
    Q_OBJECT

public:
    HeadlineTiles();
    void present(const Status& status, const BucketList& buckets);

private:
    struct Tile {
        Line* figure = new Line("figure");
        Line* detail = new Line("note");

        void show(const QString& figureText, const QString& detailText) const;
    };

    void presentWatched(const std::vector<WatchedKey>& keys);

    Tile requests_;
    Tile tokens_;
    Tile spend_;
    Tile refused_;
    Tile latency_;
};

} // namespace headgate::ui
