#pragma once

#include "core/policy/policy.h"
#include "core/trends/charts.h"

#include <QColor>

namespace headgate::ui {

/// Gives the policy's models, plans and teams a colour each, in its order, where there are colours enough.
void colorNamesOf(const Policy& policy);

/// A name's own colour. It depends only on the name and the policy, so every console shows the same.
QColor seriesColor(ChartLine::Kind kind, const std::string& name);

/// The colours of lines that are shown together. Of two names with one colour, the later in the alphabet
/// takes a colour that no other line has.
class SeriesColors {
public:
    using Name = std::pair<ChartLine::Kind, std::string>;

    SeriesColors() = default;
    explicit SeriesColors(std::vector<Name> names);

    /// The lines' own names.
    static SeriesColors among(std::initializer_list<const ChartLines*> charts);

    /// For all the charts that share a legend.
    static SeriesColors among(const Charts& charts);

    QColor of(ChartLine::Kind kind, const std::string& name) const;
    QColor of(const ChartLine& line) const { return of(line.kind, line.name); }

private:
    std::map<Name, std::size_t> shades_;
};

} // namespace headgate::ui
