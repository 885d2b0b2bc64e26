#pragma once

#include "core/base/time.h"

#include <map>
#include <optional>
#include <string>

namespace headgate {

class Event;

/// Calls of one priority that wait for one bucket. Users take turns, and a user's own calls go in order of
/// arrival. Turns are times on Redis's clock, so that they compare across gateways; no two are equal.
class Lane {
public:
    struct Call {
        std::string user;
        Instant arrival;
        Instant turn;
        std::int64_t need = 0;
        Event* wakeup = nullptr;
    };

    /// The call must stay where it is until it is removed.
    void add(Call& call);

    /// The user's next call takes over the turn or, if this one has used it, gets `nextTurn`.
    void remove(const Call& call, std::optional<Instant> nextTurn);

    const Call& first() const { return *turns_.begin()->second->begin()->second; }
    std::int64_t size() const { return size_; }
    std::int64_t need() const { return need_; }

    /// How many will go before a call that is in this lane, or that would join it at the back.
    std::int64_t callsAheadOf(const Call& call) const;

    /// How many users' turns come before this one.
    std::int64_t turnsBefore(Instant turn) const;

private:
    using UserCalls = std::map<Instant, Call*>;

    std::map<std::string, UserCalls> users_;
    std::map<Instant, UserCalls*> turns_; ///< By the turn of each user's first call.
    std::int64_t size_ = 0;
    std::int64_t need_ = 0;
};

} // namespace headgate
