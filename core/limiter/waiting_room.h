#pragma once

#include "core/limiter/verdict.h"
#include "core/net/sync.h"

#include <map>

namespace headgate {

/// The calls of one gateway thread that wait for a bucket. Each bucket has a line, by priority and then
/// by arrival, and only the first in line asks Redis again.
class WaitingRoom {
    using LineName = std::pair<std::string, std::string>; ///< The subject's key and the bucket's id.
    using Rank = std::pair<Priority, std::uint64_t>;
    using Lines = std::map<LineName, std::map<Rank, Alarm*>>;

public:
    static constexpr std::size_t capacity = 10'000;

    /// One call's place. It is in no line until it first waits.
    class Place {
    public:
        Place(WaitingRoom& room, Priority priority, Alarm& alarm)
            : room_(room), rank_(priority, room.arrivals_++), alarm_(alarm) {}
        ~Place() { leave(); }
        Place(const Place&) = delete;
        Place& operator=(const Place&) = delete;

        bool hasRoom() const { return line_ || room_.size_ < capacity; }

        /// Returns when it is worth asking again, when the alarm is rung, or at the end of `patience`.
        Task<> waitFor(const Verdict& verdict, const std::vector<Offer>& offers, Duration patience);

    private:
        void leave();

        WaitingRoom& room_;
        Rank rank_;
        Alarm& alarm_;
        std::optional<Lines::iterator> line_;
    };

    /// Lets the calls that wait for any of a subject's buckets ask again.
    void wake(const std::string& subjectKey);

    bool empty() const { return size_ == 0; }
    std::size_t size() const { return size_; }

private:
    Lines lines_;
    std::uint64_t arrivals_ = 0;
    std::size_t size_ = 0;
};

} // namespace headgate
