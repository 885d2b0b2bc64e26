#include "core/trends/charts.h"

#include <algorithm>
#include <ranges>

namespace headgate {

std::optional<double> costPerCall(const Totals& used) {
    return used.requests > 0 ? std::optional(used.spent.dollars() / static_cast<double>(used.requests))
                             : std::nullopt;
}

std::vector<double> trendOf(std::span<const ChartLine> lines, Duration step) {
    std::map<std::int64_t, std::pair<double, int>> sums;
    for (const ChartLine& line : lines) {
        for (const ChartPoint& point : line.points) {
            auto& [sum, points] = sums[point.at.time_since_epoch() / step];
            sum += point.value.value_or(0);
            points += &line == lines.data() ? 1 : 0;
        }
    }
    std::vector<double> trend;
    for (const auto& [sum, points] : sums | std::views::values) {
        trend.push_back(points > 0 ? sum / points : 0);
    }
    return trend.size() > 2 ? std::vector(trend.begin() + 1, trend.end() - 1) : std::vector<double>();
}

Latency Latency::of(std::vector<Duration> calls) {
    std::ranges::sort(calls);
    const auto at = [&](std::size_t percent) { return calls.at(calls.size() * percent / 100); };
    return {at(50), at(90), at(99)};
}

} // namespace headgate
