#pragma once

#include "core/base/time.h"

namespace headgate {

/// Paces the parts of a reading that are too dear to repeat five times a second.
class EverySecond {
public:
    /// True at most once a second. A clock that was set back does not stop it.
    bool isDue(Instant now) {
        const bool due = std::chrono::abs(now - last_) >= 1s;
        last_ = due ? now : last_;
        return due;
    }

private:
    Instant last_;
};

} // namespace headgate
