#include "core/queue/fair_queue.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr std::int64_t mostUsersCounted = 64; // Each of the rest counts as one call.

template <typename Map>
std::int64_t countBelow(const Map& map, Instant key) {
    return map.empty() || map.rbegin()->first < key ? std::ssize(map)
                                                    : std::distance(map.begin(), map.lower_bound(key));
}

} // namespace

void FairQueue::add(Call& call) {
    UserCalls& calls = users_[call.user];
    if (!calls.empty() && call.arrival < calls.begin()->first) {
        const Instant rank = calls.begin()->second->rank;
        ranks_.erase(rank);
        call.rank = rank;
    }
    calls.emplace(call.arrival, &call);
    if (calls.begin()->second == &call) {
        ranks_.emplace(call.rank, &calls);
    }
    ++size_;
    need_ += call.need;
}

void FairQueue::remove(const Call& call, std::optional<Instant> nextRank) {
    UserCalls& calls = users_.at(call.user);
    const bool wasUsersFirst = calls.begin()->first == call.arrival;
    calls.erase(call.arrival);
    --size_;
    need_ -= call.need;
    if (wasUsersFirst) {
        ranks_.erase(call.rank);
    }
    if (calls.empty()) {
        users_.erase(call.user);
    } else if (wasUsersFirst) {
        Call& next = *calls.begin()->second;
        next.rank = nextRank.value_or(std::max(next.arrival, call.rank));
        ranks_.emplace(next.rank, &calls);
    }
}

std::int64_t FairQueue::ranksBefore(Instant rank) const {
    return countBelow(ranks_, rank);
}

std::int64_t FairQueue::callsAheadOf(const Call& call) const {
    const auto own = users_.find(call.user);
    const std::int64_t rounds = own == users_.end() ? 0 : countBelow(own->second, call.arrival);
    if (rounds == 0) {
        return ranksBefore(call.rank);
    }
    std::int64_t ahead = std::ssize(users_);
    std::int64_t counted = 0;
    for (auto user = users_.begin(); user != users_.end() && counted++ < mostUsersCounted; ++user) {
        ahead += std::min(std::ssize(user->second), rounds) - 1;
    }
    return std::max(ahead, rounds);
}

} // namespace headgate
