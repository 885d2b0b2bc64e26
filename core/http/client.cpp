#include "core/http/client.h"

#include <algorithm>

namespace headgate {
namespace {

constexpr Duration connectTimeout = 10s;
// Common servers close after 5 s. Nobody could tell whether a request sent just then had arrived.
constexpr Duration longestIdle = 4s;

} // namespace

HttpClient::HttpClient(BaseUrl url, std::optional<Proxy> proxy)
    : url_(std::move(url)), proxy_(std::move(proxy)),
      commonHead_(fmt::format(" HTTP/1.1\r\nhost: {}\r\ncontent-type: application/json\r\n"
                              "accept-encoding: identity\r\nuser-agent: headgate\r\ncontent-length: ",
                              url_.authority())) {}

Task<> HttpClient::Connection::awaitResponse() {
    if (answeredEarly) {
        co_return;
    }
    do {
        if (const bool answered = co_await reader.readHead(); !answered) {
            throw NetError("it closed the connection");
        }
    } while (reader.head().status < 200);
}

std::unique_ptr<HttpClient::Connection> HttpClient::takeIdle() {
    while (!idle_.empty()) {
        std::unique_ptr<Connection> connection = std::move(idle_.back());
        idle_.pop_back();
        if (connection->idle.elapsed() < longestIdle && connection->stream.isReusable()) {
            return connection;
        }
    }
    return nullptr;
}

Task<std::unique_ptr<HttpClient::Connection>> HttpClient::connect(Duration timeout) {
    if (std::unique_ptr<Connection> kept = takeIdle()) {
        co_return kept;
    }
    timeout = std::min(timeout, connectTimeout);
    Task<Stream> connecting =
        proxy_ ? proxy_->connect(url_.endpoint, timeout) : Stream::connect(url_.endpoint, timeout);
    co_return std::make_unique<Connection>(co_await std::move(connecting));
}

std::string HttpClient::headOf(const Post& post) const {
    constexpr std::size_t usualBytes = 500;
    std::size_t length = 0;
    for (const std::string_view piece : post.json) {
        length += piece.size();
    }
    std::string head;
    head.reserve(usualBytes);
    head.append("POST ").append(url_.path).append(post.path).append(post.query);
    head.append(commonHead_).append(std::to_string(length)).append("\r\n");
    for (const Headers* headers : post.headers) {
        head.append(headers == nullptr ? "" : headers->text());
    }
    head.append("\r\n");
    return head;
}

Task<> HttpClient::send(Connection& connection, const Post& post, Duration timeout) const {
    const std::string head = headOf(post);
    connection.stream.expireAfter(timeout);
    std::string failure;
    try {
        co_await connection.stream.write(head, post.json.front());
        for (const std::string_view piece : post.json.subspan(1)) {
            co_await connection.stream.write(piece);
        }
        co_return;
    } catch (const NetError& error) {
        failure = error.what();
    }
    // A server that objects to the key or the size may say so and hang up before it has read the body.
    try {
        co_await connection.awaitResponse();
        connection.answeredEarly = true;
    } catch (const NetError&) {
        throw NetError("the request was cut off on its way: {}", failure);
    }
}

void HttpClient::recycle(std::unique_ptr<Connection> connection) {
    while (!idle_.empty() && idle_.front()->idle.elapsed() >= longestIdle) {
        idle_.pop_front();
    }
    if (connection && !connection->answeredEarly && connection->reader.isDone() &&
        connection->reader.keepsAlive()) {
        connection->idle = {};
        connection->stream.expireAfter(longestIdle);
        idle_.push_back(std::move(connection));
    }
}

} // namespace headgate
