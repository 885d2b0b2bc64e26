#include "core/watch/watch_history.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t mostKeysFollowed = 64;
constexpr Duration reach = 2h;
constexpr Duration longestSilence = 12s;

} // namespace

void WatchHistory::add(Instant now, const std::vector<WatchedKey>& keys) {
    std::vector<const WatchedKey*> emptiest;
    for (const WatchedKey& key : keys) {
        if (key.fill() || key.callsPerMinute) {
            emptiest.push_back(&key);
        }
    }
    std::ranges::stable_sort(emptiest, {}, [](const WatchedKey* key) {
        return std::pair(key->fill().value_or(1), -key->callsPerMinute.value_or(0));
    });
    emptiest.resize(std::min(emptiest.size(), mostKeysFollowed));
    for (const WatchedKey* key : emptiest) {
        std::deque<Point>& points = keys_[key->key];
        points.push_back({now, key->fill(), key->callsPerMinute});
        while (points.front().at < now - reach) {
            points.pop_front();
        }
    }
    while (keys_.size() > 2 * mostKeysFollowed) {
        keys_.erase(
            std::ranges::min_element(keys_, {}, [](const auto& entry) { return entry.second.back().at; }));
    }
}

void WatchHistory::addLines(Charts& charts) const {
    // There is no history from before the console connected, so the charts open out as it gathers.
    Instant first = charts.to - 2min;
    for (const auto& entry : keys_) {
        first = std::min(first, entry.second.front().at);
    }
    charts.from = std::max(charts.from, first);

    // Among keys that are equally full, or have no gauge, the busiest come first.
    std::vector<std::pair<std::pair<double, double>, const std::string*>> ranked;
    for (const auto& [key, points] : keys_) {
        double lowest = 2;
        for (auto point = points.rbegin(); point != points.rend() && point->at >= charts.from; ++point) {
            lowest = std::min(lowest, point->fill.value_or(1));
        }
        if (lowest <= 1) {
            ranked.emplace_back(std::pair(lowest, -points.back().callsPerMinute.value_or(0)), &key);
        }
    }
    while (ranked.size() > Charts::mostLines) {
        ranked.erase(std::ranges::max_element(ranked));
    }
    const Duration width = (charts.to - charts.from) / Charts::mostPoints;
    for (const auto& entry : ranked) {
        ChartLine fill{ChartLine::Kind::Watched, *entry.second};
        ChartLine requests = fill;
        const std::deque<Point>& points = keys_.at(*entry.second);
        for (auto point = std::ranges::lower_bound(points, charts.from, {}, &Point::at);
             point != points.end() && point->at <= charts.to; ++point) {
            const auto next = std::next(point);
            const bool endsRun = next == points.end() || next->at - point->at > longestSilence;
            if (endsRun || fill.points.empty() || point->at - fill.points.back().at >= width) {
                fill.points.push_back({point->at, point->fill});
                requests.points.push_back({point->at, point->callsPerMinute});
            }
            if (endsRun && next != points.end()) {
                fill.points.push_back({next->at});
                requests.points.push_back({next->at});
            }
        }
        if (std::ranges::any_of(fill.points,
                                [](const ChartPoint& point) { return point.value.has_value(); })) {
            charts.fill.push_back(std::move(fill));
        }
        charts.requests.push_back(std::move(requests));
    }
}

} // namespace headgate
