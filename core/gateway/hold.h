#pragma once

#include "core/gateway/call.h"

namespace headgate {

/// What an admitted call has set aside. A hold ends exactly once. A hold that is dropped books itself:
/// as unconfirmed if the call may have reached the relay, and otherwise at no charge.
class Hold {
public:
    /// The call must outlive the hold.
    Hold(Call& call, BudgetBoard::Reservation reservation)
        : call_(call.demand.isFree ? nullptr : &call), reservation_(std::move(reservation)) {}
    Hold(Hold&& other) noexcept
        : call_(std::exchange(other.call_, nullptr)), reservation_(std::move(other.reservation_)),
          mayBeBilled_(other.mayBeBilled_) {}
    Hold& operator=(Hold&&) = delete;
    ~Hold();

    /// Is to be called before the call is sent.
    void markSent() { mayBeBilled_ = true; }

    /// Replaces the hold with the bill, and learns from the result.
    Task<> settle(const AttemptResult& result, Bill bill, const RelaySigns& signs);
    /// For a try that cost nothing, so that the call can be admitted again or booked as failed.
    Task<> giveBack(const RelaySigns& signs);
    /// Leaves the hold to the application, which will settle it by its receipt.
    void handOver() { release(); }

private:
    Call* release();

    Call* call_; ///< Null once the hold has ended, and for a free call, which holds nothing.
    BudgetBoard::Reservation reservation_;
    bool mayBeBilled_ = false;
};

/// Logs a call that cost more than it held.
void logOverHold(const std::string& callId, const Bill& bill, Money held);

/// Adds to a story what the reply and the bill show.
void noteBill(CallStory& story, const ReplyReport& report, const Bill& bill);

} // namespace headgate
