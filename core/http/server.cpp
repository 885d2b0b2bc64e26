#include "core/http/server.h"

#include <QScopeGuard>

namespace headgate {
namespace {

constexpr Duration lingerTime = 2s;
constexpr Duration timeToAnswerOnceCut = 1s;
constexpr std::size_t mostTurnedAway = 200;

// Closing with input unread would reset the connection, and the caller might lose the response.
Task<> closeGently(Stream& stream) {
    stream.stopSending();
    stream.expireAfter(lingerTime);
    for (bool isOpen = true; isOpen;) {
        stream.consume(stream.unread().size());
        isOpen = co_await stream.receive();
    }
}

} // namespace

Response HttpServer::plainError(const Exchange& /*exchange*/, const BadHttp& error) {
    return {.status = error.status, .body = fmt::format("The request was refused: {}.\n", error.what())};
}

Task<> HttpServer::acceptAll(Listener& listener, std::vector<HttpServer*> servers) {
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
        stream.expireAfter(isWelcome ? timeouts_.idle : lingerTime);
        co_await stream.acceptTls();
        co_await serveRequests(stream, isWelcome);
        if (!stopping_) {
            co_await closeGently(stream);
        }
    } catch (const NetError&) {
        co_return; // The caller has gone, or has been silent for too long.
    }
}

Task<> HttpServer::serveRequests(Stream& stream, bool isWelcome) {
    HttpReader reader(stream, HttpReader::Reads::Requests);
    Exchange*& current = connections_[&stream];
    for (bool usable = true; usable && !stopping_;) {
        Exchange exchange(stream, reader, timeouts_, roomForBodies_);
        const auto idleAgain = qScopeGuard([&] { current = nullptr; });
        std::optional<BadHttp> refusal;
        try {
            stream.expireAfter(isWelcome ? timeouts_.idle : lingerTime);
            if (const bool hasRequest = co_await reader.readHead(); !hasRequest) {
                co_return;
            }
            if (!isWelcome) {
                throw BadHttp(503, "the server has as many connections as it may");
            }
            current = &exchange;
            co_await handler_(exchange);
        } catch (const BadHttp& error) {
            refusal = error;
        } catch (const std::bad_alloc&) {
            refusal.emplace(503, "the server has no memory left for it");
        }
        if (refusal && !exchange.hasBegunAnswer()) {
            exchange.closeAfterwards();
            const Response response = errorFormat_(exchange, *refusal);
            co_await exchange.respond(response);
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
    const auto notifyAll = [this](void (Exchange::*news)()) {
        for (const auto& [stream, exchange] : connections_) {
            if (exchange != nullptr) {
                (exchange->*news)();
            }
        }
    };
    co_await waitForConnections(grace);
    notifyAll(&Exchange::cut);
    co_await waitForConnections(timeToAnswerOnceCut);
    notifyAll(&Exchange::hangUp);
    co_await serving_.join();
}

} // namespace headgate
