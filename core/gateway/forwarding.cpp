#include "core/gateway/forwarding.h"

#include "core/net/log.h"
#include "core/relay/event_stream.h"

#include <QScopeGuard>

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t largestReply = std::size_t{128} << 20U;
constexpr Duration longestWaitAfterEnd = 100ms;

// The relay's other headers describe its own connection, or the account that all callers share.
constexpr std::array<std::string_view, 7> passedBack{"content-type",        "retry-after",  "retry-after-ms",
                                                     "x-should-retry",      "x-request-id", "request-id",
                                                     "openai-processing-ms"};
constexpr std::array pushBackStatuses{429, 503, 529};
// Not 504 or 524: behind a proxy that has given up, the model may still be at work, and billing.
constexpr std::array passingStatuses{408, 429, 500, 502, 503, 529};

Headers headersToPassOn(const Headers& given, Vendor vendor) {
    Headers headers;
    for (const auto& [name, value] : given) {
        if (vendor == Vendor::Anthropic ? name.starts_with("anthropic-") : name == "openai-beta") {
            headers.add(name, value);
        }
    }
    if (vendor == Vendor::Anthropic && headers["anthropic-version"].empty()) {
        headers.add("anthropic-version", "2023-06-01");
    }
    return headers;
}

/// Any other query is dropped, because callers put keys there.
std::string_view queryToPassOn(const HttpHead& head) {
    constexpr std::string_view beta = "?beta=true";
    return head.target.ends_with(beta) ? beta : "";
}

} // namespace

// A plain call is billed whether or not anyone reads it, so it is left to finish and report its usage.
void Forwarding::hangUpIfUnwanted() {
    if (connection_ && (wasCut_ || exchange_.isCut() || (exchange_.callerLeft() && request_.streams))) {
        connection_->stream.close();
    }
}

void Forwarding::cut(const ApiError& reason) {
    if (stage_ != Stage::Answered && stage_ != Stage::Rejected) {
        failure_ = reason;
        wasCut_ = true;
        hangUpIfUnwanted();
    }
}

Task<> Forwarding::run(Trip trip) {
    if (trip.relay == nullptr) {
        failure_ =
            ApiError(502, "relay_not_configured",
                     "This gateway has no relay named '{0}'; start it with --relay {0}=URL.", trip.relayName);
        setback_ = {Setback::Kind::RelayWont};
        co_return;
    }
    isWithinCap_ = trip.mostOutput || request_.cap;
    exchange_.onInterrupt = [this] { hangUpIfUnwanted(); };
    const auto stopListening = qScopeGuard([this] { exchange_.onInterrupt = nullptr; });
    try {
        connection_ = co_await trip.relay->connect(trip.timeout);
        hangUpIfUnwanted();
        const Headers headers = headersToPassOn(exchange_.request().headers, request_.dialect->vendor);
        const std::string& body = trip.changedBody ? *trip.changedBody : request_.body;
        co_await trip.relay->post(*connection_, *request_.dialect, queryToPassOn(exchange_.request()),
                                  headers, body, trip.timeout);
        stage_ = Stage::Sent;
        trip.changedBody.reset();
        co_await readReply(trip);
        trip.relay->recycle(std::move(connection_));
    } catch (const Error& error) {
        connection_.reset();
        fail(*trip.relay, error);
    }
}

void Forwarding::adoptHead(const HttpHead& head) {
    response_.status = head.status;
    for (const auto& [name, value] : head.headers) {
        if (std::ranges::find(passedBack, name) != passedBack.end()) {
            response_.headers.add(name, value);
        }
    }
}

Task<> Forwarding::readReply(const Trip& trip) {
    co_await connection_->awaitResponse();
    const HttpHead& head = connection_->reader.head();
    stage_ = head.status < 300 ? Stage::Sent : Stage::Rejected;
    onHead(head.headers);
    // Neither is passed on: the first would blame the caller's key and may quote ours, and the second
    // would send the caller's key elsewhere.
    if (head.status == 401) {
        setback_ = {Setback::Kind::RelayWont};
        throw ApiError(
            502, "relay_key_rejected",
            "The relay rejected the gateway's own key; give the gateway a valid one (HEADGATE_RELAY_KEY, or "
            "the console's connection settings).");
    }
    if (head.status >= 300 && head.status < 400) {
        throw ApiError(502, "relay_failed",
                       "The relay answered with a redirect; give the gateway its final address.");
    }
    if (stage_ == Stage::Sent && head.headers["content-type"].starts_with("text/event-stream")) {
        adoptHead(head);
        co_await passStream(trip);
        co_return;
    }
    response_.body = co_await connection_->reader.readAll(largestReply);
    adoptHead(head);
    if (stage_ == Stage::Sent) {
        meter_.read(response_.body);
        stage_ = Stage::Answered;
    } else {
        judgeRejection(head, *trip.relay);
    }
}

void Forwarding::judgeRejection(const HttpHead& head, const Upstream& relay) {
    const Complaint complaint = complaintIn(head.status, response_.body);
    signs_.retryAfter = retryAfterIn(head.headers, systemNow());
    if (complaint == Complaint::QuotaSpent) {
        logEvent(Severity::Error, "relay_quota_spent",
                 fmt::format("The relay at {} says that its quota is spent; top up that account.",
                             relay.url().authority()),
                 {{"relay", relay.url().authority()}});
        signs_.quotaIsSpent = true;
        setback_ = {Setback::Kind::RelayWont};
        if (head.headers["x-should-retry"].empty()) {
            response_.headers.add("x-should-retry", "false");
        }
    } else if (complaint == Complaint::InputTooLong) {
        setback_ = {Setback::Kind::ModelWont};
    } else if (std::ranges::count(passingStatuses, head.status) > 0) {
        const bool isFinal = head.headers["x-should-retry"] == "false";
        setback_ = {isFinal ? Setback::Kind::ModelWont : Setback::Kind::Passing, signs_.retryAfter};
        if (std::ranges::count(pushBackStatuses, head.status) > 0) {
            signs_.pushedBackWith = head.status;
        }
    }
}

Task<> Forwarding::passStream(const Trip& trip) {
    stage_ = Stage::Streaming;
    streamBegun_ = true;
    response_.headers.add("cache-control", "no-cache");
    response_.headers.add("x-accel-buffering", "no");
    exchange_.beginStream(response_);

    EventSplitter events;
    std::string& unsent = response_.body;
    for (bool closed = false; !closed;) {
        connection_->stream.expireAfter(stage_ == Stage::Answered ? longestWaitAfterEnd : trip.timeout);
        const std::string_view piece = co_await connection_->reader.readSome();
        closed = piece.empty();
        events.feed(closed ? "\n\n" : piece); // The last event may lack its blank line.
        while (const auto event = events.next()) {
            const ReplyMeter::Event kind = meter_.read(event->data);
            if (kind == ReplyMeter::Event::Output && !signs_.firstToken) {
                signs_.firstToken = sinceStart_.elapsed();
            } else if (kind == ReplyMeter::Event::End) {
                stage_ = Stage::Answered;
            }
            const bool unasked = kind == ReplyMeter::Event::UsageOnly && !request_.wantsUsage;
            if (!unasked && !(closed && event->data.empty())) {
                unsent += event->raw;
            }
            if (stage_ == Stage::Streaming && trip.mostOutput && meter_.isPlainlyPast(*trip.mostOutput)) {
                isWithinCap_ = false;
                throw ApiError(
                    502, "cap_exceeded",
                    "The relay went on past the cap of {} tokens, so the stream was cut; check the "
                    "model's cap_field.",
                    *trip.mostOutput);
            }
        }
        if (stage_ == Stage::Streaming && !closed) {
            co_await exchange_.sendPiece(std::exchange(unsent, {}));
        }
    }
    stage_ = Stage::Answered;
}

void Forwarding::fail(const Upstream& relay, const Error& error) {
    if (stage_ == Stage::Answered || wasCut_ || (exchange_.callerLeft() && request_.streams)) {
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
    if (!exchange_.isCut()) {
        logEvent(Severity::Warning, failure_->code, failure_->what(),
                 {{"relay", where}, {"call", response_.headers["x-headgate-call-id"]}});
    }
}

Bill Forwarding::bill(const Model& model, const Offer& offer) const {
    const std::optional<Usage>& reported = meter_.reported();
    if (meter_.reportIsCurrent() && (stage_ == Stage::Answered || meter_.isComplete())) {
        return {Outcome::Reported, *reported, model.price.cost(*reported)};
    }
    if (stage_ == Stage::Unsent || stage_ == Stage::Rejected ||
        (meter_.sawError() && meter_.outputSoFar() == 0)) {
        return {Outcome::Failed};
    }
    const bool abandonedStream = request_.streams && (exchange_.callerLeft() || wasCut_);
    if ((stage_ == Stage::Sent && !abandonedStream) || (meter_.sawUnreadable() && !streamBegun_)) {
        return {Outcome::Unconfirmed};
    }
    // Usage that came in the middle of a stream is true as far as it goes.
    Usage usage = reported.value_or(Usage{.input = offer.input});
    const TokenCount most = isWithinCap_ ? offer.cap * request_.choices : mostTokensPerCall;
    usage.output = std::max(usage.output, std::min(meter_.outputSoFar(), most));
    return {Outcome::Estimated, usage, model.price.cost(usage)};
}

void Forwarding::addTo(CallStory& story) const {
    story.status = failure_ ? failure_->status : response_.status;
    story.errorCode = failure_ ? failure_->code : "";
    story.firstToken = signs_.firstToken;
    story.took = sinceStart_.elapsed();
}

Task<> Forwarding::finish(const Bill& bill) {
    if (streamBegun_) {
        return exchange_.endStream(failure_ ? response_.body + failure_->event(*request_.dialect)
                                            : response_.body);
    }
    if (failure_) {
        response_ = failure_->response(request_.dialect->vendor, response_.headers);
    }
    if (bill.outcome != Outcome::Unconfirmed) {
        response_.headers.add("x-headgate-cost-usd", bill.cost.decimal());
    } else if (failure_) {
        response_.headers.add("x-should-retry", "false"); // The relay may have billed it.
    }
    return exchange_.respond(response_);
}

} // namespace headgate
