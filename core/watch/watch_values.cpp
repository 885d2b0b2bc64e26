#include "core/watch/watch_values.h"

#include <QString>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace headgate {
namespace {

constexpr double earliestSeconds = 1e9;
constexpr double latestSeconds = 1e11;

bool isControl(char byte) {
    return static_cast<unsigned char>(byte) < ' ' || byte == '\x7f';
}

} // namespace

std::optional<double> storedNumber(const Reply& reply) {
    double number = 0;
    const char* end = reply.text.data() + reply.text.size();
    const auto [stop, error] = std::from_chars(reply.text.data(), end, number);
    return error == std::errc() && stop == end && !std::isnan(number) ? std::optional(number) : std::nullopt;
}

std::optional<StoredTime> storedTime(const Reply& reply) {
    const double number = storedNumber(reply).value_or(0);
    for (const double ticksPerSecond : {1.0, 1e3, 1e6, 1e9}) {
        if (const double seconds = number / ticksPerSecond;
            seconds >= earliestSeconds && seconds < latestSeconds) {
            return StoredTime{Instant(fromSeconds(seconds)), ticksPerSecond};
        }
    }
    return std::nullopt;
}

bool isRecentTime(const Reply& reply, Instant now) {
    const std::optional<StoredTime> time = storedTime(reply);
    return time && std::chrono::abs(time->at - now) < std::chrono::years(1);
}

std::string shownName(const std::string& storedName) {
    // A name that already holds \x is escaped too, so that no two keys are shown alike.
    if (QByteArrayView(storedName).isValidUtf8() && std::ranges::none_of(storedName, isControl) &&
        !storedName.contains("\\x")) {
        return storedName;
    }
    std::string shown;
    for (const char byte : storedName) {
        const auto code = static_cast<unsigned char>(byte);
        shown += isControl(byte) || code > '~' || byte == '\\' ? fmt::format("\\x{:02x}", code)
                                                               : std::string(1, byte);
    }
    return shown;
}

} // namespace headgate
