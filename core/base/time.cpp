#include "core/base/time.h"

#include "core/base/decimal.h"
#include "core/base/error.h"

#include <fmt/chrono.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

namespace headgate {
namespace {

struct TimeUnit {
    std::string_view suffix;
    Duration length;
};

constexpr std::array<TimeUnit, 5> timeUnits{{{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};
constexpr Duration longestDuration = 100'000 * 24h;

} // namespace

Duration parseDuration(std::string_view text) {
    static const RE2 shape(R"(\s*(\d{1,13}(?:\.\d{1,3})?)\s*(d|h|ms|m|s)\s*)");
    if (text == "0") {
        return {};
    }
    std::string number;
    std::string suffix;
    if (!RE2::FullMatch(text, shape, &number, &suffix)) {
        throw BadInput("'{}' is not a duration; write a number and a unit, such as 10s, 5m, 2h or 30d.",
                       text);
    }
    const TimeUnit& unit = *std::ranges::find(timeUnits, suffix, &TimeUnit::suffix);
    const std::int64_t thousandths = parseDecimal(number, 3);
    if (thousandths > longestDuration / (unit.length / 1000)) {
        throw BadInput("'{}' is too long; a duration may be {} at most.", text,
                       durationText(longestDuration));
    }
    return std::chrono::round<std::chrono::milliseconds>(unit.length / 1000 * thousandths);
}

std::string durationText(Duration duration) {
    for (const TimeUnit& unit : timeUnits) {
        if (duration >= unit.length && duration % unit.length == 0s) {
            return fmt::format("{}{}", duration / unit.length, unit.suffix);
        }
    }
    return decimalText(duration / 1ms, 3) + "s";
}

std::string roughDuration(Duration duration) {
    const double seconds = toSeconds(duration);
    if (duration < 1s) {
        return fmt::format("{} ms", toMilliseconds(duration));
    }
    if (duration < 2min) {
        return fmt::format("{:.{}f} s", seconds, duration < 10s ? 1 : 0);
    }
    if (duration < 2h) {
        return fmt::format("{:.0f} min", seconds / toSeconds(1min));
    }
    if (duration < 48h) {
        return fmt::format("{:.1f} h", seconds / toSeconds(1h));
    }
    return fmt::format("{:.0f} days", seconds / toSeconds(24h));
}

std::string instantText(Instant instant) {
    return fmt::format("{:%FT%TZ}", fmt::gmtime(std::chrono::system_clock::to_time_t(instant)));
}

} // namespace headgate
