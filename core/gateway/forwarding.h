#pragma once

#include "core/gateway/cap_negotiation.h"
#include "core/gateway/retries.h"
#include "core/relay/event_stream.h"
#include "core/relay/reply_meter.h"

namespace headgate {

/// One try of an admitted call at the relay. The end of the reply is kept back until the call is settled, so
/// that a caller who has its answer also finds the call in the ledger, and no longer counted as in flight.
class Forwarding {
public:
    explicit Forwarding(Call& call);

    /// Passes on all but the end of the reply, and adds to the call's story. Does not throw.
    Task<AttemptResult> run();

    BillBasis billBasis() const;
    const RelaySigns& signs() const { return signs_; }
    /// Set if another try might do better, and this one cannot have been billed.
    const std::optional<Setback>& setback() const { return setback_; }

    Task<> finish(const Bill& bill);

private:
    using Stage = AttemptResult::Stage;

    Task<> send(Upstream& relay);
    Task<> post(const Upstream& relay);
    Task<> readReply();
    Task<> passStream();
    bool takeEvent(const EventSplitter::Event& event);
    void beginStream();
    void endStream();
    bool isOnlyAnError() const;
    void rejectAsItsStatus(std::string_view error);
    void judgeRejection(const Upstream& relay);
    bool retriesWithOtherCap();
    void cut(const ApiError& reason);
    void hangUpIfUnwanted();
    void fail(const Upstream& relay, const Error& error);

    Call& call_;
    Exchange& exchange_;
    const ApiRequest& request_;
    const Target target_;
    CapNegotiation cap_;

    Headers ownHeaders_;
    Headers relayHeaders_;
    Response response_;
    std::unique_ptr<Upstream::Connection> connection_;
    Stage stage_ = Stage::Unsent;
    bool streamBegun_ = false;
    bool wasCut_ = false;
    bool awaitsOnlyUsage_ = false; ///< The caller has left, with all of the answer.
    bool hasPassedCap_ = false;
    ReplyMeter meter_;
    std::optional<ApiError> failure_;
    std::optional<Setback> setback_;
    RelaySigns signs_;
    Stopwatch sinceStart_;
};

} // namespace headgate
