#include "core/gateway/forwarding.h"

#include "core/net/log.h"
#include "core/relay/relay_notice.h"

#include <QScopeGuard>

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t largestReply = std::size_t{128} << 20U;
constexpr std::size_t longestRelayCallId = 100;
constexpr Duration longestWaitAfterEnd = 100ms;
constexpr Duration longestWaitForUsage = 2s;
/// A stream's head waits for its first event, which may be an error, but not for as long as proxies stay
/// patient.
constexpr Duration longestHeadKeptBack = 15s;

// The relay's other headers describe its own connection, or the account that all callers share.
constexpr std::array<std::string_view, 6> passedBack{"content-type", "retry-after", "retry-after-ms",
                                                     "x-request-id", "request-id",  "openai-processing-ms"};
constexpr std::array pushBackStatuses{429, 503, 529};
constexpr std::array passingStatuses{408, 429, 500, 502, 503, 529};
// Behind a proxy that has given up, the model may still be at work, and billing.
constexpr std::array gaveUpStatuses{504, 524};

/// Any other query is dropped, because callers put keys there.
std::string_view queryToPassOn(const HttpHead& head) {
    constexpr std::string_view beta = "?beta=true";
    return head.target.ends_with(beta) ? beta : "";
}

/// The ID that a provider's support asks for or, without one, the reply's own.
std::string_view relayCallIdIn(const Headers& headers, const ReplyReport& report) {
    for (const std::string_view id :
         {headers["x-request-id"], headers["request-id"], std::string_view(report.id)}) {
        if (!id.empty() && id.size() <= longestRelayCallId &&
            std::ranges::all_of(id, [](char each) { return each > ' ' && each <= '~'; })) {
            return id;
        }
    }
    return {};
}

} // namespace

Forwarding::Forwarding(Call& call)
    : call_(call), exchange_(call.exchange), request_(*call.apiRequest), target_(call.candidate().target),
      cap_(call), meter_(*request_.dialect) {}

Task<AttemptResult> Forwarding::run() {
    CallContext& context = call_.context;
    const Metrics::InFlight inFlight = context.metrics.inFlight();
    const auto watch = context.onNewRules.emplace(context.onNewRules.end(), [this](const Rules& rules) {
        if (const std::optional<ApiError> blocked = request_.streams ? call_.cutUnder(rules) : std::nullopt) {
            cut(*blocked);
        }
    });
    exchange_.onInterrupt = [this] { hangUpIfUnwanted(); };
    const auto stopListening = qScopeGuard([&] {
        context.onNewRules.erase(watch);
        exchange_.onInterrupt = nullptr;
    });

    const auto relay = context.relays.find(target_.model->relay);
    if (relay == context.relays.end()) {
        failure_ = ApiError(502, "relay_not_configured",
                            "This gateway has no relay named '{0}'; start it with --relay {0}=URL.",
                            target_.model->relay);
        setback_ = {Setback::Kind::RelayWont};
    }
    while (!failure_) {
        co_await send(relay->second);
        if (stage_ == Stage::Rejected && !failure_ && !retriesWithOtherCap()) {
            judgeRejection(relay->second);
            break;
        }
        if (stage_ != Stage::Unsent || exchange_.callerLeft()) {
            break;
        }
    }
    if (stage_ == Stage::Streaming || stage_ == Stage::Answered) {
        cap_.noteAccepted(target_);
    }
    if (!streamBegun_) { // A failed readmission may change the call before this try is answered.
        ownHeaders_ = call_.headers();
    }

    CallStory& story = call_.story;
    story.status = failure_ ? failure_->status : response_.status;
    story.errorCode = failure_ ? failure_->code : "";
    story.firstToken = signs_.firstToken;
    story.took = sinceStart_.elapsed();
    const bool wasAbandoned = request_.streams && (exchange_.callerLeft() || wasCut_);
    AttemptResult result{stage_, wasAbandoned, story.took, meter_.report()};
    story.relayCallId = relayCallIdIn(relayHeaders_, result.report);
    co_return result;
}

Task<> Forwarding::send(Upstream& relay) {
    try {
        connection_ = co_await relay.connect(call_.context.relayTimeout);
        hangUpIfUnwanted();
        co_await post(relay);
        stage_ = Stage::Sent;
        co_await readReply();
        relay.recycle(std::move(connection_));
    } catch (const Error& error) {
        connection_.reset();
        fail(relay, error);
    }
}

Task<> Forwarding::post(const Upstream& relay) {
    const HttpHead& head = exchange_.request();
    const Headers headers = headersToPassOn(head.headers, request_.dialect->vendor);
    const std::optional<EditedJson> changed = request_.changedFor(cap_.changes());
    const std::string_view original = request_.body;
    const std::vector<std::string_view> body = changed ? changed->pieces() : std::vector{original};
    co_await relay.post(*connection_, *request_.dialect, queryToPassOn(head), headers, body,
                        call_.context.relayTimeout);
}

Task<> Forwarding::readReply() {
    co_await connection_->awaitResponse();
    const HttpHead& head = connection_->reader.head();
    const bool isRejected = head.status >= 300 && !std::ranges::contains(gaveUpStatuses, head.status);
    stage_ = isRejected ? Stage::Rejected : Stage::Sent;
    Limiter& limiter = call_.context.limiter;
    const Offer& offer = call_.offer;
    if (const auto hint =
            rateHintIn(head.headers, offer.input + offer.expectedOutput, limiter.workspace().now());
        hint && !request_.isFree) {
        limiter.slowDown(offer.model, hint->interval, hint->lasts, hint->pause);
    }
    if (head.status >= 300 && head.status < 400) { // To pass it on would send the caller's key elsewhere.
        throw ApiError(502, "relay_failed",
                       "The relay answered with a redirect; give the gateway its final address.");
    }
    response_.status = head.status;
    head.headers.forEach([&](std::string_view name, std::string_view value) {
        if (std::ranges::contains(passedBack, name) || (isRejected && name == "x-should-retry")) {
            relayHeaders_.add(name, value);
        }
    });
    if (head.status < 300 && head.headers["content-type"].starts_with("text/event-stream")) {
        co_await passStream();
        co_return;
    }
    response_.body = co_await connection_->reader.readAll(largestReply);
    if (head.status < 300) {
        meter_.read(response_.body);
        stage_ = Stage::Answered;
        if (isOnlyAnError()) {
            rejectAsItsStatus(response_.body);
        }
    }
}

bool Forwarding::isOnlyAnError() const {
    const ReplyReport& report = meter_.report();
    return report.hasError && report.visibleOutput == 0 && report.usage.value_or(Usage()) == Usage();
}

void Forwarding::rejectAsItsStatus(std::string_view error) {
    response_.status = Complaint::statusOf(error);
    response_.body = std::string(error);
    relayHeaders_.remove("content-type");
    relayHeaders_.add("content-type", "application/json");
    stage_ = std::ranges::contains(gaveUpStatuses, response_.status) ? Stage::Sent : Stage::Rejected;
    meter_ = ReplyMeter(*request_.dialect);
}

// Returns whether the relay objected only to the name or the size of the cap, and the call is ready to go
// again.
bool Forwarding::retriesWithOtherCap() {
    if (exchange_.callerLeft() || exchange_.isCut() || !cap_.correct({response_.status, response_.body})) {
        return false;
    }
    call_.story.setbacks.push_back(fmt::format("{}: {}", target_.name, response_.status));
    relayHeaders_ = {};
    response_ = {};
    stage_ = Stage::Unsent;
    return true;
}

void Forwarding::judgeRejection(const Upstream& relay) {
    const int status = response_.status;
    const Complaint complaint(status, response_.body);
    signs_.retryAfter = retryAfterIn(relayHeaders_, systemNow());
    if (status == 401) { // The relay's own error would blame the caller's key, and may quote ours.
        setback_ = {Setback::Kind::RelayWont};
        fail(relay, ApiError(502, "relay_key_rejected",
                             "The relay rejected the gateway's own key; give the gateway a valid one "
                             "(HEADGATE_RELAY_KEY, or the console's connection settings)."));
    } else if (complaint.isQuotaSpent()) {
        logEvent(Severity::Error, "relay_quota_spent",
                 fmt::format("The relay at {} says that its quota is spent; top up that account.",
                             relay.url().authority()),
                 {{"relay", relay.url().authority()}});
        signs_.quotaIsSpent = true;
        setback_ = {Setback::Kind::RelayWont};
        if (relayHeaders_["x-should-retry"].empty()) {
            relayHeaders_.add("x-should-retry", "false");
        }
    } else if (complaint.isInputTooLong() || complaint.isModelUnknown()) {
        setback_ = {Setback::Kind::ModelWont};
    } else if (std::ranges::contains(passingStatuses, status)) {
        const bool isFinal = relayHeaders_["x-should-retry"] == "false";
        setback_ = {isFinal ? Setback::Kind::ModelWont : Setback::Kind::Passing, signs_.retryAfter};
        if (std::ranges::contains(pushBackStatuses, status)) {
            signs_.pushedBackWith = status;
        }
    }
}

void Forwarding::beginStream() {
    streamBegun_ = true;
    Response head{response_.status, call_.headers()};
    head.headers.add(relayHeaders_);
    head.headers.add("cache-control", "no-cache");
    head.headers.add("x-accel-buffering", "no");
    exchange_.beginStream(head);
}

// Returns false if the stream has turned out to be nothing but an error.
bool Forwarding::takeEvent(const EventSplitter::Event& event) {
    const ReplyMeter::Event kind = meter_.read(event.data);
    if (!event.data.empty() && isOnlyAnError()) {
        if (!streamBegun_) {
            rejectAsItsStatus(event.data);
            return false;
        }
        signs_.quotaIsSpent = signs_.quotaIsSpent || Complaint(response_.status, event.data).isQuotaSpent();
    }
    if (stage_ == Stage::Sent && !event.data.empty()) {
        stage_ = Stage::Streaming;
    }
    if (kind == ReplyMeter::Event::Output && !signs_.firstToken) {
        signs_.firstToken = sinceStart_.elapsed();
    } else if (kind == ReplyMeter::Event::End) {
        stage_ = Stage::Answered;
    }
    if (kind != ReplyMeter::Event::UsageOnly || request_.wantsUsage) {
        response_.body += event.raw;
    }
    // What the relay's own tools write does not count against the cap.
    const TokenCount most = call_.offer.cap * request_.choices;
    if (stage_ == Stage::Streaming && call_.offer.capBinds && request_.hostedTools.empty() &&
        meter_.isPlainlyPast(most)) {
        hasPassedCap_ = true;
        throw ApiError(
            502, "cap_exceeded",
            "The relay went on past the cap of {} tokens, so the stream was cut; check the model's "
            "cap_field.",
            most);
    }
    return true;
}

Task<> Forwarding::passStream() {
    EventSplitter events;
    for (bool closed = false; !closed;) {
        if (stage_ == Stage::Answered || !awaitsOnlyUsage_) {
            connection_->stream.expireAfter(stage_ == Stage::Answered ? longestWaitAfterEnd
                                                                      : call_.context.relayTimeout);
        }
        const std::string_view piece = co_await connection_->reader.readSome();
        closed = piece.empty();
        events.feed(closed ? "\n\n" : piece); // The last event may lack its blank line.
        while (const auto event = events.next()) {
            if (!(closed && event->data.empty()) && !takeEvent(*event)) {
                co_return;
            }
        }
        if (!streamBegun_ && (stage_ != Stage::Sent || sinceStart_.elapsed() > longestHeadKeptBack)) {
            beginStream();
        }
        if (streamBegun_ && stage_ != Stage::Answered && !closed) {
            co_await exchange_.sendPiece(std::exchange(response_.body, {}));
            hangUpIfUnwanted();
        }
    }
    endStream();
}

// SDKs take a stream that just stops for a finished one.
void Forwarding::endStream() {
    const ReplyReport& report = meter_.report();
    if (stage_ != Stage::Answered && !meter_.hasStopReason() && !report.isComplete && !report.hasError) {
        throw NetError("it ended the stream early");
    }
    stage_ = Stage::Answered;
}

void Forwarding::cut(const ApiError& reason) {
    if (stage_ != Stage::Answered && stage_ != Stage::Rejected) {
        failure_ = reason;
        wasCut_ = true;
        hangUpIfUnwanted();
    }
}

// A plain call is billed whether or not anyone reads it, so it is left to finish and report its usage. So,
// for a moment, is a stream whose caller has left at the end of its answer.
void Forwarding::hangUpIfUnwanted() {
    const bool isUnread = exchange_.callerLeft() && request_.streams && stage_ != Stage::Answered;
    if (!connection_ || (!wasCut_ && !exchange_.isCut() && !isUnread)) {
        return;
    }
    if (wasCut_ || exchange_.isCut() || !meter_.isAtEndOfAnswer()) {
        connection_->stream.close();
    } else if (!std::exchange(awaitsOnlyUsage_, true)) {
        connection_->stream.expireAfter(longestWaitForUsage);
    }
}

void Forwarding::fail(const Upstream& relay, const Error& error) {
    if (stage_ == Stage::Answered || wasCut_ || (exchange_.callerLeft() && request_.streams)) {
        return;
    }
    if (exchange_.isCut()) {
        failure_ = ApiError(503, "gateway_stopping",
                            "The gateway has stopped before the relay had answered in full.");
        return;
    }
    const std::string where = relay.url().authority();
    if (const auto* stated = dynamic_cast<const ApiError*>(&error)) {
        failure_ = *stated;
        failure_->headers.add("x-should-retry", "false");
    } else if (stage_ == Stage::Unsent) {
        failure_ = ApiError(502, "relay_unreachable", "Cannot reach the relay at {} ({}); check its address.",
                            where, error.what());
        setback_ = {Setback::Kind::Passing};
    } else if (dynamic_cast<const NetTimeout*>(&error) != nullptr) {
        failure_ = ApiError(504, "relay_timeout", "The relay at {} gave {}.", where, error.what());
    } else {
        failure_ =
            ApiError(502, "relay_failed", "The relay at {} broke off its answer ({}).", where, error.what());
    }
    logEvent(Severity::Warning, failure_->code, failure_->what(),
             {{"relay", where}, {"call", call_.request.id}});
}

BillBasis Forwarding::billBasis() const {
    BillBasis basis = call_.billBasis();
    if (hasPassedCap_) {
        basis.mostOutput.reset();
    }
    return basis;
}

Task<> Forwarding::finish(const Bill& bill) {
    if (!streamBegun_ && failure_ && stage_ == Stage::Streaming) {
        beginStream();
    }
    if (streamBegun_) {
        return exchange_.endStream(failure_ ? response_.body + failure_->event(*request_.dialect)
                                            : response_.body);
    }
    if (failure_) {
        response_ = failure_->response(request_.dialect->vendor, ownHeaders_);
    } else {
        response_.headers = std::move(ownHeaders_);
        response_.headers.add(relayHeaders_);
    }
    if (bill.outcome != Outcome::Unconfirmed) {
        response_.headers.add("x-headgate-cost-usd", bill.cost.decimal());
    } else if (response_.status >= 300 && response_.headers["x-should-retry"].empty()) {
        response_.headers.add("x-should-retry", "false"); // The relay may have billed it.
    }
    return exchange_.respond(response_);
}

} // namespace headgate
