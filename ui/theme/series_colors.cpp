#include "ui/theme/series_colors.h"

#include "ui/theme/theme.h"

#include <algorithm>
#include <set>

namespace headgate::ui {
namespace {

using LineKind = ChartLine::Kind;

std::size_t hueCount() {
    return static_cast<std::size_t>(theme().series.size());
}

std::map<SeriesColors::Name, std::size_t>& listedShades() {
    static std::map<SeriesColors::Name, std::size_t> shades;
    return shades;
}

bool isGrey(const SeriesColors::Name& name) {
    return name.first == LineKind::Everyone || name.first == LineKind::Other || name.second.empty();
}

std::size_t ownShade(const SeriesColors::Name& name) {
    const auto listed = listedShades().find(name);
    // Unlike qHash, a checksum is the same on every machine.
    return listed == listedShades().end() ? qChecksum(name.second) % hueCount() : listed->second;
}

/// The theme's hues come first, and then the same hues darker and lighter by turns.
QColor colorOfShade(std::size_t shade) {
    const QColor hue = theme().series.at(static_cast<qsizetype>(shade % hueCount()));
    const auto round = static_cast<int>(shade / hueCount());
    const int factor = 100 + 45 * ((round + 1) / 2);
    return round % 2 == 1 ? hue.darker(factor) : hue.lighter(factor);
}

} // namespace

void colorNamesOf(const Policy& policy) {
    listedShades().clear();
    const auto list = [](LineKind kind, const auto& entries, std::size_t shade) {
        if (entries.size() <= hueCount()) {
            for (const auto& [name, entry] : entries) {
                listedShades()[{kind, name}] = shade++ % hueCount();
            }
        }
    };
    list(LineKind::Model, policy.models, 0);
    list(LineKind::Team, policy.teams, 0);
    list(LineKind::Plan, policy.plans, hueCount() / 2); // A user's chart has a plan beside a team.
}

QColor seriesColor(ChartLine::Kind kind, const std::string& name) {
    return isGrey({kind, name}) ? theme().dim : colorOfShade(ownShade({kind, name}));
}

SeriesColors::SeriesColors(std::vector<Name> names) {
    std::erase_if(names, isGrey);
    std::set<std::size_t> taken;
    std::vector<Name> displaced;
    for (const Name& name : std::set<Name>(names.begin(), names.end())) {
        if (taken.insert(ownShade(name)).second) {
            shades_[name] = ownShade(name);
        } else {
            displaced.push_back(name);
        }
    }
    for (const Name& name : displaced) {
        const std::size_t own = ownShade(name);
        std::size_t shade = own;
        for (std::size_t step = 1; !taken.insert(shade).second; ++step) {
            shade = step / hueCount() * hueCount() + (own + step) % hueCount();
        }
        shades_[name] = shade;
    }
}

SeriesColors SeriesColors::among(std::initializer_list<const ChartLines*> charts) {
    std::vector<Name> names;
    for (const ChartLines* lines : charts) {
        for (const ChartLine& line : *lines) {
            names.emplace_back(line.kind, line.name);
        }
    }
    return SeriesColors(std::move(names));
}

SeriesColors SeriesColors::among(const Charts& charts) {
    return among({&charts.requests, &charts.spend, &charts.fill, &charts.allowed});
}

QColor SeriesColors::of(ChartLine::Kind kind, const std::string& name) const {
    const auto found = shades_.find({kind, name});
    return found == shades_.end() ? seriesColor(kind, name) : colorOfShade(found->second);
}

} // namespace headgate::ui
