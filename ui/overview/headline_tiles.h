#pragma once

#include "core/monitor/snapshot.h"
#include "ui/widgets/parts.h"

namespace headgate::ui {

/// The five figures at the top of the Overview.
class HeadlineTiles : public QWidget {
    Q_OBJECT

public:
    HeadlineTiles();
    void present(const Snapshot& snapshot);

private:
    struct Tile {
        Line* figure = new Line("figure");
        Line* detail = new Line("note");

        void show(const QString& figureText, const QString& detailText) const;
    };

    void presentWatched(const Snapshot& snapshot);

    Tile requests_;
    Tile tokens_;
    Tile spend_;
    Tile refused_;
    Tile latency_;
};

} // namespace headgate::ui
