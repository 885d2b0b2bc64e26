#include "core/demo/simulated_relay.h"

#include "core/demo/simulated_reply.h"
#include "core/gateway/api_error.h"

#include <QScopeGuard>

namespace headgate {
namespace {

Response plainReply(const ApiRequest& request, const RelayAnswer& answer) {
    Response response;
    if (answer.status == 200) {
        response = jsonResponse(200, SimulatedReply(request, answer.usage, answer.reportsUsage).whole());
    } else {
        const std::string_view usual = answer.status == 429 ? "rate_limit_exceeded" : "simulated_failure";
        response = ApiError(answer.status, answer.errorCode.empty() ? usual : answer.errorCode,
                            "The simulated relay turned this call down.")
                       .response(request.dialect->vendor);
    }
    response.headers.add(answer.headers);
    return response;
}

} // namespace

RelayAnswer RelayAnswer::of(const ApiRequest& request, TokenCount output) {
    return {.usage = {.input = request.input.text.likely() + request.input.tokens,
                      .output = request.hasOutput ? std::min(output, request.cap.value_or(output)) : 0}};
}

SimulatedRelay::SimulatedRelay(const Endpoint& listen, std::string key, Behaviour behaviour)
    : key_(std::move(key)), behaviour_(std::move(behaviour)), listener_(loop_.executor(), listen),
      server_(loop_.executor(), [this](Exchange& exchange) { return handle(exchange); }),
      accepting_(loop_.executor()) {
    loop_.post([this] { accepting_.spawn(HttpServer::acceptAll(listener_, {&server_})); });
}

SimulatedRelay::~SimulatedRelay() {
    loop_.wait(stop());
}

Task<> SimulatedRelay::stop() {
    listener_.close();
    co_await accepting_.join();
    co_await server_.stop(0s);
}

void SimulatedRelay::release() {
    loop_.post([this] {
        released_ = true;
        for (Event* wakeup : paused_) {
            wakeup->notify();
        }
    });
}

Task<> SimulatedRelay::handle(Exchange& exchange) {
    std::string body = co_await exchange.readBody();
    Response refusal;
    try {
        if (!key_.empty() && apiKeyIn(exchange.request().headers) != key_) {
            throw ApiError(401, "invalid_api_key", "The simulated relay does not know the key {}.",
                           apiKeyIn(exchange.request().headers));
        }
        const Dialect* dialect = Dialect::at(exchange.path());
        if (dialect == nullptr) {
            throw ApiError(404, "unknown_url", "The simulated relay does not serve this path.");
        }
        const ApiRequest request(std::move(body), *dialect);
        co_await answer(exchange, request);
        co_return;
    } catch (const ApiError& error) {
        refusal = error.response(vendorOf(exchange));
    } catch (const BadInput& error) {
        refusal = ApiError(400, "invalid_request", "{}", error.what()).response(vendorOf(exchange));
    }
    co_await exchange.respond(refusal);
}

Task<> SimulatedRelay::answer(Exchange& exchange, const ApiRequest& request) {
    const RelayAnswer plan = behaviour_(request, exchange.request());
    Event wakeup(loop_.executor());
    exchange.onInterrupt = [&wakeup] { wakeup.notify(); };
    const auto forget = qScopeGuard([&] {
        exchange.onInterrupt = nullptr;
        paused_.erase(&wakeup);
    });
    const SimulatedReply reply(request, plan.usage, plan.reportsUsage);
    if (plan.talksNonsense) {
        const Response page{.body = "<html>\xff Welcome to the proxy"};
        co_await exchange.respond(page);
        co_return;
    }
    std::string opening = request.streams ? reply.opening() : "";
    const bool streams = request.streams && plan.status == 200;
    if (streams) {
        Response head{.headers = plan.headers};
        head.headers.add("content-type", "text/event-stream");
        exchange.beginStream(head);
    }
    const Duration untilAnswer = plan.firstToken + (streams ? 0s : plan.betweenTokens * plan.usage.output);
    co_await wakeup.wait(untilAnswer);
    for (TokenCount sent = 0; !exchange.callerLeft() && !exchange.isCut() && sent != plan.breaksAfter;) {
        if (sent == plan.pausesAfter && !released_) {
            paused_.insert(&wakeup);
            co_await wakeup.wait();
        } else if (!streams) {
            const Response response = plainReply(request, plan);
            co_await exchange.respond(response);
            co_return;
        } else if (sent == plan.usage.output) {
            co_await exchange.endStream(opening + reply.closing());
            co_return;
        } else {
            co_await exchange.sendPiece(opening + reply.word(sent));
            opening.clear();
            ++sent;
            co_await wakeup.wait(plan.betweenTokens);
        }
    }
}

} // namespace headgate
