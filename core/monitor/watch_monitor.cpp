#include "core/monitor/watch_monitor.h"

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>

namespace headgate {
namespace {

constexpr Duration readInterval = 500ms;
constexpr Duration discoveryInterval = 2s;

} // namespace

Task<> WatchMonitor::read(Snapshot& snapshot, const View& view) {
    if (snapshot.state != Snapshot::State::NoWorkspace && !view.showsAllUsers) {
        co_return;
    }
    if (newRules_) {
        watcher_.emplace(redis_, *std::exchange(newRules_, std::nullopt));
        history_ = {};
        readAt_ = nextDiscovery_ = {};
    }
    if (watcher_ && snapshot.at >= nextDiscovery_) {
        const bool complete = co_await watcher_->discover();
        nextDiscovery_ = snapshot.at + (complete ? discoveryInterval : 0s);
    }
    if (watcher_ && std::chrono::abs(snapshot.at - readAt_) >= readInterval) {
        readAt_ = snapshot.at;
        keys_ = co_await watcher_->read(snapshot.at);
        history_.add(snapshot.at, keys_);
        std::ranges::stable_sort(keys_, {}, [](const WatchedKey& key) { return key.fill().value_or(2); });
    }
    snapshot.watch.hasKeys = !keys_.empty();
    for (const WatchedKey& key : keys_) {
        if (!boost::icontains(key.key, view.bucketFilter)) {
            continue;
        }
        if (snapshot.watch.keys.size() < Snapshot::mostBuckets) {
            snapshot.watch.keys.push_back(key);
        } else {
            ++snapshot.watch.leftOut;
        }
    }
    if (snapshot.state == Snapshot::State::NoWorkspace && view.showsCharts) {
        history_.addLines(snapshot.charts);
    }
}

} // namespace headgate
