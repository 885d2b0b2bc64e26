#include "core/gateway/forwarding.h"

#include "core/relay/event_stream.h"

#include <QScopeGuard>
#include <spdlog/spdlog.h>

#include <algorithm>

namespace headgate {
namespace {

constexpr std::size_t largestReply = std::size_t{128} << 20U;
constexpr Duration longestWaitAfterEnd = 100ms;

// The relay's other headers describe its own connection, or the account that all callers share.
constexpr std::array<std::string_view, 6> passedBack{"content-type",   "retry-after",
                                                     "retry-after-ms", "x-should-retry",
                                                     "x-request-id",   "openai-processing-ms"};

} // namespace

Task<> Forwarding::run(Upstream* relay, const Model& model, std::string body, Duration timeout) {
    if (relay == nullptr) {
        failure_ =
            ApiError(502, "relay_not_configured",
                     "This gateway has no relay named '{0}'; start it with --relay {0}=URL.", model.relay);
        co_return;
    }
    // A plain call is billed whether or not anyone reads it, so it is left to finish and report its usage.
    const auto hangUpIfUnwanted = [this] {
        if (connection_ && (exchange_.isCut() || (exchange_.callerLeft() && request_.streams))) {
            connection_->stream.close();
        }
    };
    exchange_.onInterrupt = hangUpIfUnwanted;
    const auto stopListening = qScopeGuard([this] { exchange_.onInterrupt = nullptr; });
    try {
        connection_ = co_await relay->connect(timeout);
        hangUpIfUnwanted();
        const Headers none;
        co_await relay->post(*connection_, "/chat/completions", none, body, timeout);
        stage_ = Stage::Sent;
        std::string().swap(body);
        co_await readReply(timeout);
        relay->recycle(std::move(connection_));
    } catch (const Error& error) {
        connection_.reset();
        fail(*relay, error);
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

Task<> Forwarding::readReply(Duration timeout) {
    co_await connection_->awaitResponse();
    const HttpHead& head = connection_->reader.head();
    stage_ = head.status < 300 ? Stage::Sent : Stage::Rejected;
    // Neither is passed on: the first would blame the caller's key and may quote ours, and the second
    // would send the caller's key elsewhere.
    if (head.status == 401) {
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
        co_await passStream(timeout);
        co_return;
    }
    response_.body = co_await connection_->reader.readAll(largestReply);
    adoptHead(head);
    if (stage_ == Stage::Sent) {
        meter_.read(response_.body);
        stage_ = Stage::Answered;
    }
}

Task<> Forwarding::passStream(Duration timeout) {
    stage_ = Stage::Streaming;
    streamBegun_ = true;
    response_.headers.add("cache-control", "no-cache");
    response_.headers.add("x-accel-buffering", "no");
    exchange_.beginStream(response_);

    EventSplitter events;
    std::string& unsent = response_.body;
    for (bool closed = false; !closed;) {
        connection_->stream.expireAfter(stage_ == Stage::Answered ? longestWaitAfterEnd : timeout);
        const std::string_view piece = co_await connection_->reader.readSome();
        closed = piece.empty();
        events.feed(closed ? "\n\n" : piece); // The last event may lack its blank line.
        while (const auto event = events.next()) {
            const ReplyMeter::Event kind = meter_.read(event->data);
            if (kind == ReplyMeter::Event::Output && !firstToken_) {
                firstToken_ = sinceStart_.elapsed();
            } else if (kind == ReplyMeter::Event::End) {
                stage_ = Stage::Answered;
            }
            const bool unasked = kind == ReplyMeter::Event::UsageOnly && !request_.wantsUsage;
            if (!unasked && !(closed && event->data.empty())) {
                unsent += event->raw;
            }
        }
        if (stage_ == Stage::Streaming && !closed) {
            co_await exchange_.sendPiece(std::exchange(unsent, {}));
        }
    }
    stage_ = Stage::Answered;
}

void Forwarding::fail(const Upstream& relay, const Error& error) {
    if (stage_ == Stage::Answered || (exchange_.callerLeft() && request_.streams)) {
        return;
    }
    const std::string where = relay.url().authority();
    if (const auto* stated = dynamic_cast<const ApiError*>(&error)) {
        failure_ = *stated;
        failure_->headers.add("x-should-retry", "false");
    } else if (stage_ == Stage::Unsent) {
        failure_ = ApiError(502, "relay_unreachable", "Cannot reach the relay at {} ({}); check its address.",
                            where, error.what());
    } else if (dynamic_cast<const NetTimeout*>(&error) != nullptr) {
        failure_ = ApiError(504, "relay_timeout", "The relay at {} gave {}.", where, error.what());
    } else {
        failure_ =
            ApiError(502, "relay_failed", "The relay at {} broke off its answer ({}).", where, error.what());
    }
    if (!exchange_.isCut()) {
        spdlog::warn("{}", failure_->what());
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
    const bool abandonedStream = request_.streams && exchange_.callerLeft();
    if ((stage_ == Stage::Sent && !abandonedStream) || (meter_.sawUnreadable() && !streamBegun_)) {
        return {Outcome::Unconfirmed};
    }
    // Usage that came in the middle of a stream is true as far as it goes.
    Usage usage = reported.value_or(Usage{.input = offer.input});
    usage.output = std::max(usage.output, std::min(meter_.outputSoFar(), offer.cap * request_.choices));
    return {Outcome::Estimated, usage, model.price.cost(usage)};
}

void Forwarding::addTo(CallStory& story) const {
    story.status = failure_ ? failure_->status : response_.status;
    story.errorCode = failure_ ? failure_->code : "";
    story.firstToken = firstToken_;
    story.took = sinceStart_.elapsed();
}

Task<> Forwarding::finish(const Bill& bill) {
    if (streamBegun_) {
        return exchange_.endStream(failure_ ? response_.body + failure_->event() : response_.body);
    }
    if (failure_) {
        response_ = failure_->response(response_.headers);
    }
    if (bill.outcome != Outcome::Unconfirmed) {
        response_.headers.add("x-headgate-cost-usd", bill.cost.decimal());
    } else if (failure_) {
        response_.headers.add("x-should-retry", "false"); // The relay may have billed it.
    }
    return exchange_.respond(response_);
}

} // namespace headgate
