#pragma once

#include "core/policy/scope.h"

namespace headgate {

/// What a call would take if it went to one model.
struct Offer {
    std::string model;
    TokenCount input = 0; ///< An estimate, which token limits hold.
    TokenCount expectedOutput = 0;
    TokenCount cap = 0;
    /// The caller named no cap, so a budget may choose a lower one than `cap`.
    bool capIsOpen = false;
    Money inputAtWorst;
    Money inputEstimate;
    Money perCapToken; ///< For all of the call's choices together.
};

/// The limit that keeps a call out.
struct Obstacle {
    Subject subject;
    Owner owner;
    Limit limit;
    Quantity capacity;
    Quantity used;
    Quantity need;
    /// Until the call should fit or, if it never will, until the bucket is full.
    Duration wait{};

    std::string text() const { return limitTitle(owner, limit); }
};

/// What a caller has left of its tightest limit in one unit.
struct Headroom {
    std::int64_t capacity = 0;
    std::int64_t remaining = 0;
    Duration untilFull{};
};

struct Verdict {
    /// As in resources/lua/codes.lua. Zero, which is what a missing field reads as, must not admit.
    enum class Kind { StaleRules, KeyExpired, TooLarge, UsedUp, HeldByOthers, Admitted };

    Kind kind = Kind::StaleRules;
    /// The offer that was admitted or, failing that, came nearest.
    std::size_t offer = 0;

    std::optional<TokenCount> bindingCap; ///< Set if a budget depends on the relay keeping to it.
    Money held;
    std::int64_t limitsChecked = 0;
    std::optional<Headroom> requests;
    std::optional<Headroom> tokens;

    Obstacle obstacle;
};

} // namespace headgate
