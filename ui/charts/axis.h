#pragma once

#include "core/base/time.h"

namespace headgate::ui {

/// A round number at or above `value`, whose half is round too.
double roundTop(double value);

/// A round time between ticks.
Duration tickStep(Duration span, int mostTicks);

} // namespace headgate::ui
