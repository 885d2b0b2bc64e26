#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace headgate {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;
using Instant = std::chrono::sys_time<Duration>;

inline Instant systemNow() {
    return std::chrono::floor<Duration>(std::chrono::system_clock::now());
}

inline double toSeconds(Duration duration) {
    return std::chrono::duration<double>(duration).count();
}

inline Duration fromSeconds(double seconds) {
    return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

/// Rounded up, so that a caller who waits this long has waited long enough.
inline std::int64_t toMilliseconds(Duration duration) {
    return std::chrono::ceil<std::chrono::milliseconds>(duration).count();
}

/// Time since it was made, on a clock that never steps.
class Stopwatch {
public:
    Duration elapsed() const {
        return std::chrono::floor<Duration>(std::chrono::steady_clock::now() - start_);
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// Reads "250ms", "10s", "5m", "1.5h" or "30d". Throws BadInput.
Duration parseDuration(std::string_view text);

/// The shortest text that parseDuration reads back exactly.
std::string durationText(Duration duration);

/// Rounded for reading: "210 ms", "1.4 s", "12 min", "3.5 h", "4 days".
std::string roughDuration(Duration duration);

/// RFC 3339 in UTC, to the second.
std::string instantText(Instant instant);

} // namespace headgate
