#include "core/http/exchange.h"

#include "core/http/content_coding.h"

#include <boost/algorithm/string/predicate.hpp>

namespace headgate {
namespace {

constexpr Duration whileAnswering = 24h; // The relay's own timeout governs this.

} // namespace

Response jsonResponse(int status, std::string json) {
    Response response{.status = status, .body = std::move(json)};
    response.headers.add("content-type", "application/json");
    return response;
}

ServerCapacity ServerCapacity::shareOf(std::size_t servers) const {
    return {(connections + servers - 1) / servers, std::max(bodyBytes / servers, Exchange::largestBody)};
}

Exchange::~Exchange() {
    roomForBodies_ += roomTaken_;
    stream_.watchForHangUp(nullptr);
}

std::string_view Exchange::path() const {
    const std::string_view target = request().target;
    return target.substr(0, target.find('?'));
}

std::string_view Exchange::apiKey() const {
    constexpr std::string_view scheme = "bearer ";
    const std::string_view authorization = request().headers["authorization"];
    return boost::istarts_with(authorization, scheme, std::locale::classic())
               ? authorization.substr(scheme.size())
               : request().headers["x-api-key"];
}

void Exchange::takeRoom(std::size_t bytes) {
    if (bytes > roomForBodies_ + roomTaken_) {
        throw BadHttp(503, "the gateway holds as many requests' bodies as it may");
    }
    roomForBodies_ = roomForBodies_ + std::exchange(roomTaken_, bytes) - bytes;
}

Task<std::string> Exchange::readBody() {
    reader_.checkLength(largestBody);
    takeRoom(reader_.announcedLength());
    stream_.expireAfter(timeouts_.upload);
    if (const std::string_view expect = request().headers["expect"]; !expect.empty() && request().isHttp11) {
        co_await stream_.write("HTTP/1.1 100 Continue\r\n\r\n");
    }
    const std::function<void(std::size_t)> onGrowth = [this](std::size_t size) {
        takeRoom(std::max(size, roomTaken_));
    };
    std::string body = co_await reader_.readAll(largestBody, onGrowth);
    body = decodedBody(std::move(body), request().headers["content-encoding"], largestBody, onGrowth);
    stream_.expireAfter(whileAnswering);
    stream_.watchForHangUp([this] { noteCallerLeft(); });
    co_return body;
}

std::string Exchange::headOf(const Response& response, std::string_view framing) {
    keepsAlive_ = mayKeepAlive_ && reader_.isDone() && reader_.keepsAlive() && request().isHttp11;
    std::string head = fmt::format("HTTP/1.1 {} {}\r\n{}{}", response.status, reasonPhrase(response.status),
                                   framing, keepsAlive_ ? "" : "connection: close\r\n");
    response.headers.appendTo(head);
    return head += "\r\n";
}

Task<> Exchange::send(std::string_view body) {
    try {
        if (!callerLeft_) {
            stream_.expireAfter(timeouts_.stalledWrite);
            co_await stream_.write(unsent_, body);
            stream_.expireAfter(whileAnswering);
        }
    } catch (const NetError&) {
        noteCallerLeft();
    }
    unsent_.clear();
}

Task<> Exchange::respond(const Response& response) {
    unsent_ = headOf(response, fmt::format("content-length: {}\r\n", response.body.size()));
    answered_ = true;
    return send(request().method == "HEAD" ? std::string_view() : response.body);
}

// HTTP/1.0, which is what nginx speaks to an upstream by default, has no chunks: the stream ends with the
// connection.
void Exchange::beginStream(const Response& head) {
    unsent_ = headOf(head, request().isHttp11 ? "transfer-encoding: chunked\r\n" : "");
}

void Exchange::appendChunk(std::string_view bytes) {
    if (!request().isHttp11) {
        unsent_ += bytes;
    } else if (!bytes.empty()) {
        unsent_.append(fmt::format("{:x}\r\n", bytes.size())).append(bytes).append("\r\n");
    }
}

Task<> Exchange::sendPiece(std::string_view bytes) {
    appendChunk(bytes);
    return send({});
}

Task<> Exchange::endStream(std::string_view lastBytes) {
    appendChunk(lastBytes);
    answered_ = true;
    return send(request().isHttp11 ? "0\r\n\r\n" : "");
}

void Exchange::noteCallerLeft() {
    callerLeft_ = true;
    if (onInterrupt) {
        onInterrupt();
    }
}

void Exchange::noteStopping() {
    serverIsStopping_ = true;
    mayKeepAlive_ = false;
    if (onInterrupt) {
        onInterrupt();
    }
}

void Exchange::cut() {
    cut_ = true;
    if (onInterrupt) {
        onInterrupt();
    }
}

void Exchange::hangUp() {
    stream_.close();
    noteCallerLeft();
}

} // namespace headgate
