#pragma once

#include "core/gateway/bill.h"
#include "core/gateway/call_context.h"
#include "core/relay/api_request.h"

namespace headgate {

/// All that is known of one call, from its arrival to its booking. Each step of its path adds to this.
struct Call {
    /// A call that the gateway is to pass on.
    Call(CallContext& shared, Exchange& served, Credential proven, const ApiRequest& asked)
        : Call(shared, served, std::move(proven), asked, asked.dialect->path) {
        apiRequest = &asked;
    }
    Call(CallContext& shared, Exchange& served, Credential proven, const Demand& asked,
         std::string_view endpoint);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;

    CallContext& context;
    Exchange& exchange;
    Credential credential;
    const Demand& demand;
    const ApiRequest* apiRequest = nullptr; ///< Null if the application calls its provider itself.

    AdmitRequest request;
    KnownInput known;
    std::set<std::string> modelsCounted; ///< Those whose count was requested, whether or not it came.
    CallPlan plan;

    Offer offer; ///< The one that was admitted, or that came nearest.
    Verdict verdict;
    Money held;
    CallStory story;
    Stopwatch sinceRead;       ///< Since the end of the request.
    Duration redisRoundTrip{}; ///< Of the last admission.

    const Policy& policy() const { return *request.rules->policy; }
    const Candidate& candidate() const { return plan.candidate(offer.model); }

    /// The time at the gateway so far, without that which the caller took to send the request.
    Duration age() const { return credential.lookUpTook + sinceRead.elapsed(); }

    /// Makes an offer the call's own, and notes in the story how it was sized.
    void choose(const Offer& chosen);
    /// Lowers the cap below the one that was held for.
    void lowerCap(TokenCount cap, CapReason reason);

    /// Makes the story's wait all the time so far, if a distant Redis, say, has added noticeably to it.
    void noteWaitSoFar();
    /// Adds the wait for a booking, which cannot time itself, and is taken to last as long as the admission.
    void noteWaitForBooking();

    BillBasis billBasis() const;
    /// The headers of an answer to an admitted call.
    Headers headers() const;
    /// The error with which a block cuts the call's stream, if one does.
    std::optional<ApiError> cutUnder(const Rules& rules) const;

    /// Books the refusal, and answers with it.
    Task<> refuse(const ApiError& error);
    /// Books a call whose last try, at `model`, has been given back.
    Task<> bookFailure(const std::string& model);

private:
    Headers ownHeaders() const;
};

} // namespace headgate
