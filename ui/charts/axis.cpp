#include "ui/charts/axis.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace headgate::ui {

double roundTop(double value) {
    const double decade = std::pow(10, std::floor(std::log10(value)));
    constexpr std::array<double, 9> steps{1, 1.2, 1.6, 2, 3, 4, 6, 8, 10};
    return decade *
           *std::ranges::find_if(steps, [&](double step) { return step * decade >= value || step == 10; });
}

Duration tickStep(Duration span, int mostTicks) {
    constexpr std::array<Duration, 17> steps{5s, 15s, 1min, 2min, 5min,    15min,    30min,    1h,       2h,
                                             6h, 12h, 24h,  48h,  7 * 24h, 14 * 24h, 91 * 24h, 182 * 24h};
    return *std::ranges::find_if(
        steps, [&](Duration step) { return span / step <= mostTicks || step == steps.back(); });
}

} // namespace headgate::ui
