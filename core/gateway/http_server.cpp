#include "core/gateway/http_server.h"

#include "core/gateway/api_error.h"

#include <QScopeGuard>

namespace headgate {
namespace {

constexpr Duration longestFarewell = 2s;
constexpr Duration longestLastWord = 1s;
constexpr std::size_t mostTurnedAway = 200;

// Closing with input unread would reset the connection, and the caller might lose the response.
Task<> closeGently(Stream& stream) {
    stream.stopSending();
    stream.expireAfter(longestFarewell);
    std::string discarded(std::size_t{16} << 10U, '\0');
    for (std::size_t count = 1; count > 0;) {
        count = co_await stream.readSome(discarded);
    }
}

} // namespace

Task<> HttpServer::deal(Listener& listener, std::vector<HttpServer*> servers) {
    for (std::size_t turn = 0;; ++turn) {
        HttpServer& server = *servers[turn % servers.size()];
        std::optional<Stream> stream = co_await listener.accept(server.executor_);
        if (!stream) {
            co_return;
        }
        co_await runOn(server.executor_, server.adopt(std::move(*stream)));
    }
}

Task<> HttpServer::adopt(Stream stream) {
    serving_.spawn(serve(std::move(stream)));
    co_return;
}

Task<> HttpServer::serve(Stream stream) {
    const bool isWelcome = connections_.size() - turnedAway_ < mostConnections_;
    if (!isWelcome && turnedAway_ >= mostTurnedAway) {
        co_return;
    }
    turnedAway_ += isWelcome ? 0 : 1;
    connections_[&stream] = nullptr;
    const auto forget = qScopeGuard([&] {
        turnedAway_ -= isWelcome ? 0 : 1;
        connections_.erase(&stream);
        progress_.notify();
    });
    try {
        stream.expireAfter(isWelcome ? timeouts_.idle : longestFarewell);
        co_await stream.acceptTls();
        co_await converse(stream, isWelcome);
        if (!stopping_) {
            co_await closeGently(stream);
        }
    } catch (const NetError&) {
        co_return; // The caller has gone, or has been silent for too long.
    }
}

Task<> HttpServer::converse(Stream& stream, bool isWelcome) {
    HttpReader reader(stream, HttpReader::Reads::Requests);
    Exchange*& current = connections_[&stream];
    for (bool usable = true; usable && !stopping_;) {
        Exchange exchange(stream, reader, timeouts_, roomForBodies_);
        const auto idleAgain = qScopeGuard([&] { current = nullptr; });
        std::optional<Response> objection;
        try {
            stream.expireAfter(isWelcome ? timeouts_.idle : longestFarewell);
            if (const bool asked = co_await reader.readHead(); !asked) {
                co_return;
            }
            if (!isWelcome) {
                throw BadHttp(503, "the gateway has as many connections as it may");
            }
            current = &exchange;
            co_await handler_(exchange);
        } catch (const BadHttp& error) {
            objection = ApiError(error.status, error.status == 503 ? "gateway_full" : "bad_request",
                                 "The request was refused: {}.", error.what())
                            .response(vendorOf(exchange));
            exchange.closeAfterwards();
        }
        if (objection) {
            co_await exchange.respond(*objection);
        }
        usable = exchange.leavesConnectionUsable();
    }
}

Task<> HttpServer::waitForConnections(Duration longest) {
    for (const Stopwatch waiting; !connections_.empty() && waiting.elapsed() < longest;) {
        co_await progress_.wait(longest - waiting.elapsed());
    }
}

Task<> HttpServer::stop(Duration grace) {
    stopping_ = true;
    for (const auto& [stream, exchange] : connections_) {
        if (exchange == nullptr) {
            stream->close();
        } else {
            exchange->noteStopping();
        }
    }
    const auto tellAll = [this](void (Exchange::*news)()) {
        for (const auto& [stream, exchange] : connections_) {
            if (exchange != nullptr) {
                (exchange->*news)();
            }
        }
    };
    co_await waitForConnections(grace);
    tellAll(&Exchange::cut);
    co_await waitForConnections(longestLastWord);
    tellAll(&Exchange::hangUp);
    co_await serving_.join();
}

} // namespace headgate
