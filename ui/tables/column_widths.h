#pragma once

#include <QList>

namespace headgate::ui {

/// In pixels. A hidden column needs nothing.
struct ColumnNeed {
    int least = 0;  ///< For a column of figures, the same as `wanted`.
    int wanted = 0; ///< Enough to cut nothing.
    int share = 0;  ///< Of the room that is left over.
};

/// Gives each column what it wants, and shares out the rest. With too little room the widest columns give way
/// first, but none goes below its least, so the sum may exceed `width`.
QList<int> shareWidth(const QList<ColumnNeed>& needs, int width);

} // namespace headgate::ui
