#pragma once

#include "core/gateway/hold_size.h"

#include <unordered_map>

namespace headgate {

/// How budgets stand, as Redis last reported that to one gateway thread and as the thread's own calls have
/// changed it since. Caps are sized from the board. The board errs toward a fuller budget: Redis refuses a
/// hold that is too large and says why, whereas nothing would correct a cap that is too low.
class BudgetBoard {
    struct Entry;

public:
    /// Counts a call against its budgets for as long as it lives.
    class Reservation {
    public:
        Reservation() = default;
        Reservation(Reservation&& other) noexcept { *this = std::move(other); }
        Reservation& operator=(Reservation&& other) noexcept;
        ~Reservation();

        /// The call was admitted, so later reports count it too.
        void confirm() { isConfirmed_ = true; }

    private:
        friend class BudgetBoard;

        std::vector<Entry*> entries_;
        Money amount_;
        bool isConfirmed_ = false;
    };

    /// Reports under another stamp of the rules do not count: a grant, say, may have come between.
    void fill(Candidate& candidate, std::int64_t stamp, Instant now) const;
    void note(const std::vector<BudgetReport>& reports, std::int64_t stamp, Instant now);
    Reservation reserve(const Candidate& candidate, Money amount);

private:
    struct Entry {
        std::optional<BudgetReport> report;
        std::int64_t stamp = 0;
        Instant reportedAt;
        Money ownHeld;
        std::int64_t ownCalls = 0;
    };

    Entry& entryFor(const std::string& key);

    std::unordered_map<std::string, Entry> entries_;
    std::size_t sizeAfterSweep_ = 0;
};

} // namespace headgate
