#pragma once

#include "core/gateway/hold.h"
#include "core/gateway/retries.h"

namespace headgate {

/// A call's way to a hold, before its first try and before each later one.
class Admission {
public:
    explicit Admission(Call& call) : call_(call), limiter_(call.context.limiter), exchange_(call.exchange) {}

    /// Routes the call and waits for the limits. Returns nothing if the call has been refused and answered,
    /// or if its caller has left. Throws BadInput.
    Task<std::optional<Hold>> routeAndAdmit();
    /// After a setback, takes a hold for another try if there can be one. Does not throw.
    Task<std::optional<Hold>> readmit(const Retries& retries);

private:
    /// Which of the plan's offers to make, and in which order.
    using Arrange = std::function<std::vector<Offer>(const std::vector<Offer>&)>;

    struct Patience {
        Duration usual{};
        Duration forHolds{};
    };

    Task<Hold> waitForHold(Patience patience, Arrange arrange);
    Task<std::optional<Hold>> tryAdmit(const Arrange& arrange);
    /// Sets the offers that are to be made, and counts the first against its budgets meanwhile.
    BudgetBoard::Reservation prepare(const Arrange& arrange);
    bool goesUnchecked() const;
    bool offersHaveShrunk();
    Hold open(BudgetBoard::Reservation reservation);
    void throwIfOver() const;

    Call& call_;
    Limiter& limiter_;
    Exchange& exchange_;
    std::optional<WaitingRoom::Ticket> ticket_; ///< From when the call has been routed.
};

} // namespace headgate
