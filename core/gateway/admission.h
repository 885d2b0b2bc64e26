#pragma once

#include "core/gateway/call_context.h"
#include "core/gateway/retries.h"

namespace headgate {

/// One call's way to a hold: who is calling, where it may go, and its wait for the limits.
class Admission {
public:
    Admission(CallContext& context, Exchange& exchange, const Demand& demand, std::string_view endpoint);

    /// Returns whether the call was admitted. If not, it has been booked and answered.
    Task<bool> enter();

    /// After a setback, takes a hold for another try if there can be one. It does not throw.
    Task<bool> reenter(const Retries& retries);

    AdmitRequest& request() { return request_; }
    CallStory& story() { return story_; }
    const Verdict& verdict() const { return verdict_; }

    /// The model that the call went to, or came nearest to.
    const std::string& modelName() const { return offer_.model; }
    const Model& model() const { return *request_.rules->policy->models.find(offer_.model); }

    /// With the cap that it was admitted under.
    const Offer& offer() const { return offer_; }

    /// The cap, if money depends on the relay keeping to it.
    std::optional<TokenCount> bindingCap() const;

    /// The model as the relay is to be asked for it.
    std::string upstreamName() const;

    /// The headers of an answer to an admitted call.
    Headers headers() const;

    /// The error with which a block cuts the call's stream, if one does.
    std::optional<ApiError> cutUnder(const Rules& rules) const;

private:
    using Arrange = std::function<std::vector<Offer>(const std::vector<Offer>&)>;

    Task<> route();
    Task<> plan();
    void obeyBlocksOnModels();
    Task<> waitForHold(Duration patience, const Arrange& arrange);
    Task<Verdict> admitUnlessRedisIsAway();
    Task<bool> ask(const Arrange& arrange);
    Task<bool> tryAgain(Duration patience, Arrange arrange);
    Task<> refuse(const ApiError& error);
    Headers ownHeaders() const;

    CallContext& context_;
    Limiter& limiter_;
    Exchange& exchange_;
    const Demand& demand_;
    AdmitRequest request_;
    CallPlan plan_;
    CallStory story_;
    Verdict verdict_;
    Offer offer_;
    std::optional<WaitingRoom::Place> place_;
};

} // namespace headgate
