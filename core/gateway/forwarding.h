#pragma once

#include "core/gateway/api_error.h"
#include "core/gateway/retries.h"
#include "core/limiter/steps.h"
#include "core/relay/api_request.h"
#include "core/relay/relay_notice.h"
#include "core/relay/reply_meter.h"
#include "core/relay/upstream.h"

namespace headgate {

/// One try of an admitted call at the relay. The end of the reply is kept back until the call is settled, so
/// that a caller who has its answer also finds it in the ledger, and its place free.
class Forwarding {
public:
    struct Trip {
        Upstream* relay = nullptr; ///< Null if this gateway has none of that name.
        std::string relayName;
        std::optional<std::string> changedBody;
        std::optional<TokenCount> mostOutput; ///< Where money depends on it.
        Duration timeout{};
    };

    /// `headers` are added to the response.
    Forwarding(Exchange& exchange, const ApiRequest& request, Headers headers)
        : exchange_(exchange), request_(request), response_{.headers = std::move(headers)},
          meter_(*request.dialect) {}

    /// Is called with the relay's own headers, as soon as they have come.
    std::function<void(const Headers&)> onHead;

    /// Passes on all but the end of the reply. It does not throw.
    Task<> run(Trip trip);

    /// Ends the call with an error, unless the relay has finished.
    void cut(const ApiError& reason);

    /// `offer` bounds the bill where that has to be estimated.
    Bill bill(const Model& model, const Offer& offer) const;
    void addTo(CallStory& story) const;
    const RelaySigns& signs() const { return signs_; }

    /// Set if another try might do better, and this one cannot have been billed.
    const std::optional<Setback>& setback() const { return setback_; }

    Task<> finish(const Bill& bill);

private:
    /// How far the call got, which decides what it is charged.
    enum class Stage { Unsent, Sent, Rejected, Streaming, Answered };

    Task<> readReply(const Trip& trip);
    Task<> passStream(const Trip& trip);
    void hangUpIfUnwanted();
    void adoptHead(const HttpHead& head);
    void judgeRejection(const HttpHead& head, const Upstream& relay);
    void fail(const Upstream& relay, const Error& error);

    Exchange& exchange_;
    const ApiRequest& request_;
    Response response_;
    std::unique_ptr<Upstream::Connection> connection_;
    Stage stage_ = Stage::Unsent;
    bool streamBegun_ = false;
    bool wasCut_ = false;
    bool isWithinCap_ = false; ///< The relay was given one, and has not been seen to pass it.
    ReplyMeter meter_;
    std::optional<ApiError> failure_;
    std::optional<Setback> setback_;
    RelaySigns signs_;
    Stopwatch sinceStart_;
};

} // namespace headgate
