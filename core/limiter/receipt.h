#pragma once

#include "core/limiter/admit_request.h"
#include "core/store/workspace.h"

namespace headgate {

/// The `hold` that an application is given. The token tells all about its admission, so that the call can be
/// booked even if Redis is away when it is settled, or has lost it.
struct HoldToken {
    std::string name; ///< Of its receipt.
    std::string callId;
    std::string owner;
    std::string user;
    std::optional<std::string> givenPlan;
    std::string model;
    Instant askedAt;
    Duration lifetime{};
    TokenCount input = 0;
    TokenCount expectedOutput = 0;
    Money held;
    std::optional<std::string> tag;

    static HoldToken of(const AdmitRequest& request, const Offer& offer);
    /// Only the name is set if the text tells no more, as those of the first release do not.
    static HoldToken parse(const std::string& text);
    std::string text() const;
    bool tellsAdmission() const { return !callId.empty(); }
};

/// How a call stood at its admission.
struct Quote {
    Price price;
    CallStory story;
    std::string token; ///< Empty if the receipt's name is all that the application was given.

    static Quote of(const AdmitRequest& request, const Offer& offer);
    std::string packed() const;
};

/// What any gateway needs in order to settle a call that an application makes to its provider itself.
struct Receipt {
    std::string callId;
    std::string owner; ///< The user of the service key that asked.
    std::string model;
    TokenCount cap = 0;
    Quote quote; ///< Blank once the call is settled.
    bool isSettled = false;
    bool hasLapsed = false;
};

Task<std::optional<Receipt>> findReceipt(Workspace& workspace, std::string name);

} // namespace headgate
