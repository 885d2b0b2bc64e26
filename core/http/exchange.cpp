#include "core/http/exchange.h"

#include "core/http/content_coding.h"

namespace headgate {
namespace {

constexpr Duration whileAnswering = 24h; // The handler has timeouts of its own.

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

void Exchange::takeRoom(std::size_t bytes) {
    if (bytes > roomForBodies_ + roomTaken_) {
        throw BadHttp(503, "the server holds as many requests' bodies as it may");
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

// HTTP/1.0, which is what nginx speaks to an upstream by default, has no chunks: the stream ends with the
// connection.
void Exchange::writeHead(const Response& response, std::optional<std::size_t> length) {
    constexpr std::size_t ownBytes = 100;
    hasBegunAnswer_ = true;
    keepsAlive_ = mayKeepAlive_ && reader_.isDone() && reader_.keepsAlive() && request().isHttp11;
    unsent_.reserve(response.headers.text().size() + ownBytes);
    unsent_.append("HTTP/1.1 ").append(std::to_string(response.status)).append(" ");
    unsent_.append(reasonPhrase(response.status)).append("\r\n");
    if (length) {
        unsent_.append("content-length: ").append(std::to_string(*length)).append("\r\n");
    } else if (request().isHttp11) {
        unsent_.append("transfer-encoding: chunked\r\n");
    }
    unsent_.append(keepsAlive_ ? "" : "connection: close\r\n").append(response.headers.text()).append("\r\n");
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
    writeHead(response, response.body.size());
    answered_ = true;
    return send(request().method == "HEAD" ? std::string_view() : response.body);
}

void Exchange::beginStream(const Response& head) {
    writeHead(head, std::nullopt);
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
