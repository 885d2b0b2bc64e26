#include "core/watch/watch_monitor.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr Duration shortestReadInterval = 500ms;
constexpr Duration readIntervalPerKey = 200us; // So Redis gets at most 10,000 commands a second.
constexpr Duration discoveryInterval = 2s;

std::vector<WatchRuleUse> usesOf(const std::vector<WatchedKey>& keys) {
    std::map<std::pair<std::string, WatchKind>, WatchRuleUse> byRule;
    for (const WatchedKey& key : keys) {
        WatchRuleUse& use = byRule[{key.rule->keys, key.kind}];
        if (use.keyCount++ == 0) {
            use.rule = key.rule;
            use.labels = key.labels;
        }
        for (const auto label : {&WatchLabels::model, &WatchLabels::user, &WatchLabels::plan}) {
            if (use.labels.*label != key.labels.*label) {
                (use.labels.*label).clear();
            }
        }
    }
    std::vector<WatchRuleUse> uses;
    uses.reserve(byRule.size());
    for (const auto& entry : byRule) {
        uses.push_back(entry.second);
    }
    return uses;
}

} // namespace

Task<> WatchMonitor::refresh(Instant now) {
    if (newRules_) {
        watcher_.emplace(redis_, *std::exchange(newRules_, std::nullopt));
        history_ = {};
        keys_.clear();
        nextDiscovery_ = {};
    }
    if (!watcher_) {
        co_return;
    }
    Watcher& watcher = *watcher_;
    if (now >= nextDiscovery_) {
        const bool complete = co_await watcher.discover(now);
        nextDiscovery_ = now + (complete ? discoveryInterval : 0s);
    }
    const Duration interval = std::max(shortestReadInterval, readIntervalPerKey * std::ssize(keys_));
    const bool searchEnded = findings_.progress && !watcher.progress();
    if (keys_.empty() || searchEnded || std::chrono::abs(now - readAt_) >= interval) {
        readAt_ = now;
        keys_ = co_await watcher.read(now);
        history_.add(now, keys_);
        std::ranges::stable_sort(keys_, {}, [](const WatchedKey& key) { return key.fill().value_or(2); });
        findings_.rulesInUse = usesOf(keys_);
    }
    findings_.proposals = watcher.proposals();
    findings_.hasKeys = !keys_.empty() || !findings_.proposals.empty();
    findings_.progress = watcher.progress();
    findings_.isFull = watcher.isFull();
}

} // namespace headgate
