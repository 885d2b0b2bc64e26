#pragma once

#include "core/trends/charts.h"

#include <QColor>

namespace headgate::ui {

/// The colour of a model, user or watched key, which is the same everywhere. When there are more names than
/// colours, a new name takes the colour of the one that was asked for longest ago.
QColor seriesColor(ChartLine::Kind kind, const std::string& name);

} // namespace headgate::ui
