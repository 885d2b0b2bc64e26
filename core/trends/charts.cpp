#include "core/trends/charts.h"

#include <algorithm>

namespace headgate {

std::optional<double> costPerCall(const Totals& used) {
    return used.requests > 0 ? std::optional(used.spent.dollars() / static_cast<double>(used.requests))
                             : std::nullopt;
}

Latency Latency::of(std::vector<Duration> calls) {
    std::ranges::sort(calls);
    const auto at = [&](std::size_t percent) { return calls.at(calls.size() * percent / 100); };
    return {at(50), at(90), at(99)};
}

} // namespace headgate
