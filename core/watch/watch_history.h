#pragma once

#include "core/trends/charts.h"
#include "core/watch/watch_findings.h"

#include <deque>
#include <map>

namespace headgate {

/// How watched keys have moved since the console connected. The history stays in memory, as watching never
/// writes.
class WatchHistory {
public:
    void add(Instant now, const std::vector<WatchedKey>& keys);

    /// Fills in the lines of fill and requests, for the keys that have come nearest to running dry.
    void addLines(Charts& charts) const;

private:
    struct Point {
        Instant at;
        std::optional<double> fill;
        std::optional<double> callsPerMinute;
    };

    std::map<std::string, std::deque<Point>> keys_;
};

} // namespace headgate
