#pragma once

#include "core/gateway/api_error.h"
#include "core/limiter/limiter.h"
#include "core/relay/chat_request.h"
#include "core/relay/reply_meter.h"
#include "core/relay/upstream.h"

namespace headgate {

/// An admitted call's trip to the relay. The end of the reply is kept back until the call is settled, so
/// that a caller who has its answer also finds it in the ledger, and its place free.
class Forwarding {
public:
    /// `headers` are added to the response.
    Forwarding(Exchange& exchange, const ChatRequest& request, Headers headers)
        : exchange_(exchange), request_(request), response_{.headers = std::move(headers)} {}

    /// Passes on all but the end of the reply. It does not throw. `relay` is null if this gateway has no
    /// relay of the model's name.
    Task<> run(Upstream* relay, const Model& model, std::string body, Duration timeout);

    /// `offer` bounds the bill where that has to be estimated.
    Bill bill(const Model& model, const Offer& offer) const;
    void addTo(CallStory& story) const;

    Task<> finish(const Bill& bill);

private:
    /// How far the call got, which decides what it is charged.
    enum class Stage { Unsent, Sent, Rejected, Streaming, Answered };

    Task<> readReply(Duration timeout);
    Task<> passStream(Duration timeout);
    void adoptHead(const HttpHead& head);
    void fail(const Upstream& relay, const Error& error);

    Exchange& exchange_;
    const ChatRequest& request_;
    Response response_;
    std::unique_ptr<Upstream::Connection> connection_;
    Stage stage_ = Stage::Unsent;
    bool streamBegun_ = false;
    ReplyMeter meter_;
    std::optional<ApiError> failure_;
    Stopwatch sinceStart_;
    std::optional<Duration> firstToken_;
};

} // namespace headgate
