#include "core/trends/headline.h"

namespace headgate {

std::optional<double> Headline::refusedShare() const {
    const std::int64_t calls = lastMinute.requests + lastMinute.refused;
    if (calls <= 0) {
        return std::nullopt;
    }
    return static_cast<double>(lastMinute.refused + lastMinute.failed) / static_cast<double>(calls);
}

} // namespace headgate
