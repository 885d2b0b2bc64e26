#include "core/queue/lane.h"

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

void Lane::add(Call& call) {
    UserCalls& calls = users_[call.user];
    if (!calls.empty() && call.arrival < calls.begin()->first) {
        const Instant turn = calls.begin()->second->turn;
        turns_.erase(turn);
        call.turn = turn;
    }
    calls.emplace(call.arrival, &call);
    if (calls.begin()->second == &call) {
        turns_.emplace(call.turn, &calls);
    }
    ++size_;
    need_ += call.need;
}

void Lane::remove(const Call& call, std::optional<Instant> nextTurn) {
    UserCalls& calls = users_.at(call.user);
    const bool wasUsersFirst = calls.begin()->first == call.arrival;
    calls.erase(call.arrival);
    --size_;
    need_ -= call.need;
    if (wasUsersFirst) {
        turns_.erase(call.turn);
    }
    if (calls.empty()) {
        users_.erase(call.user);
    } else if (wasUsersFirst) {
        Call& next = *calls.begin()->second;
        next.turn = nextTurn.value_or(std::max(next.arrival, call.turn));
        turns_.emplace(next.turn, &calls);
    }
}

std::int64_t Lane::turnsBefore(Instant turn) const {
    return countBelow(turns_, turn);
}

std::int64_t Lane::callsAheadOf(const Call& call) const {
    const auto own = users_.find(call.user);
    const std::int64_t rounds = own == users_.end() ? 0 : countBelow(own->second, call.arrival);
    if (rounds == 0) {
        return turnsBefore(call.turn);
    }
    std::int64_t ahead = std::ssize(users_);
    std::int64_t counted = 0;
    for (auto user = users_.begin(); user != users_.end() && counted++ < mostUsersCounted; ++user) {
        ahead += std::min(std::ssize(user->second), rounds) - 1;
    }
    return std::max(ahead, rounds);
}

} // namespace headgate
