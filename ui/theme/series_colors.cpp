#include "ui/theme/series_colors.h"

#include "ui/theme/theme.h"

#include <algorithm>

namespace headgate::ui {

QColor seriesColor(ChartLine::Kind kind, const std::string& name) {
    if (kind == ChartLine::Kind::Everyone || kind == ChartLine::Kind::Other) {
        return theme().dim;
    }
    struct Holder {
        std::string name;
        std::uint64_t lastAsked = 0;
    };
    static std::map<ChartLine::Kind, std::vector<Holder>> holdersByKind;
    static std::uint64_t asked = 0;

    std::vector<Holder>& holders = holdersByKind[kind];
    holders.resize(static_cast<std::size_t>(theme().series.size()));
    auto holder = std::ranges::find(holders, name, &Holder::name);
    if (holder == holders.end()) {
        holder = std::ranges::min_element(holders, {}, &Holder::lastAsked);
    }
    *holder = {name, ++asked};
    return theme().series.at(holder - holders.begin());
}

} // namespace headgate::ui
