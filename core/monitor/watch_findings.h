#pragma once

#include "core/monitor/watcher.h"

namespace headgate {

/// What a snapshot has of other programs' limiter keys.
struct WatchFindings {
    std::vector<WatchedKey> keys; ///< The emptiest first.
    bool hasKeys = false;         ///< Before the filter.
    std::size_t leftOut = 0;
};

} // namespace headgate
