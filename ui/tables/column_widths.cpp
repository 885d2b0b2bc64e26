#include "ui/tables/column_widths.h"

#include <algorithm>
#include <ranges>

namespace headgate::ui {

QList<int> shareWidth(const QList<ColumnNeed>& needs, int width) {
    const auto widthUnder = [](const ColumnNeed& need, int ceiling) {
        return std::max(need.least, std::min(need.wanted, ceiling));
    };
    const auto spareUnder = [&](int ceiling) {
        int spare = width;
        for (const ColumnNeed& need : needs) {
            spare -= widthUnder(need, ceiling);
        }
        return spare;
    };
    const auto ceilings = std::views::iota(1, std::max(width, 0) + 1);
    const auto ceiling = static_cast<int>(
        std::ranges::partition_point(ceilings, [&](int each) { return spareUnder(each) >= 0; }) -
        ceilings.begin());

    int spare = std::max(spareUnder(ceiling), 0);
    int shares = 0;
    for (const ColumnNeed& need : needs) {
        shares += need.share;
    }
    QList<int> widths;
    for (const ColumnNeed& need : needs) {
        const int extra = need.share > 0 ? spare * need.share / shares : 0;
        widths.append(widthUnder(need, ceiling) + extra);
        spare -= extra;
        shares -= need.share;
    }
    return widths;
}

} // namespace headgate::ui
