#include "core/limiter/activity.h"

#include <algorithm>
#include <cmath>

namespace headgate {
namespace {

constexpr std::size_t mostTrackedUsers = 4096;
constexpr std::size_t busiestUsersSampled = 8;
constexpr double usersKeptPerTick = 0.98; // About half after half a minute.
constexpr double callsKeptPerTick = 0.8;

} // namespace

void Activity::note(const Caller& caller) {
    const std::string user = caller.subject().qualifiedName();
    ++calls_;
    if (users_.size() < mostTrackedUsers || users_.contains(user)) {
        ++users_[user];
    }
}

std::int64_t Activity::callsPerMinute() const {
    return std::llround(60 * calls_ * (1 - callsKeptPerTick) / callsKeptPerTick);
}

std::vector<std::string> Activity::tick() {
    calls_ *= callsKeptPerTick;
    std::vector<std::pair<double, std::string>> ranked;
    for (auto& [user, calls] : users_) {
        calls *= usersKeptPerTick;
        ranked.emplace_back(calls, user);
    }
    std::ranges::sort(ranked, std::greater());
    std::vector<std::string> busiest;
    for (std::size_t rank = 0; rank < ranked.size(); ++rank) {
        if (ranked[rank].first < 0.1 || rank >= mostTrackedUsers / 8) {
            users_.erase(ranked[rank].second);
        } else if (rank < busiestUsersSampled) {
            busiest.push_back(ranked[rank].second);
        }
    }
    return busiest;
}

} // namespace headgate
