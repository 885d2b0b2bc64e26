#pragma once

#include "core/base/time.h"

#include <map>
#include <optional>
#include <string>

namespace headgate {

class Event;

/// Calls of one priority that wait for one bucket. Users alternate, and a user's own calls go in order of
/// arrival. Ranks are times on Redis's clock, so that they compare across gateways; no two are equal.
class FairQueue {
public:
    struct Call {
        std::string user;
        Instant arrival;
        Instant rank;
        std::int64_t need = 0;
        Event* wakeup = nullptr;
    };

    /// The call must stay where it is until it is removed.
    void add(Call& call);

    /// The user's next call takes over the rank or, if this one has used it, gets `nextRank`.
    void remove(const Call& call, std::optional<Instant> nextRank);

    const Call& first() const { return *ranks_.begin()->second->begin()->second; }
    std::int64_t size() const { return size_; }
    std::int64_t need() const { return need_; }

    /// How many will go before a call that is in this queue, or that would join it at the back.
    std::int64_t callsAheadOf(const Call& call) const;

    /// How many users' ranks come before this one.
    std::int64_t ranksBefore(Instant rank) const;

private:
    using UserCalls = std::map<Instant, Call*>;

    std::map<std::string, UserCalls> users_;
    std::map<Instant, UserCalls*> ranks_; ///< By the rank of each user's first call.
    std::int64_t size_ = 0;
    std::int64_t need_ = 0;
};

} // namespace headgate
