#include "core/gateway/gateway.h"

#include "core/gateway/admit_api.h"
#include "core/gateway/own_api.h"
#include "core/gateway/serve_call.h"
#include "core/http/server.h"
#include "core/net/event_loop.h"

#include <atomic>
#include <thread>

namespace headgate {
namespace {

Task<> serveHealth(CallContext& /*context*/, Exchange& exchange) {
    const Response response = jsonResponse(200, R"({"status":"ok"})");
    co_await exchange.respond(response);
}

Task<> serveReadiness(CallContext& context, Exchange& exchange) {
    try {
        if (!context.limiter.letsCallsThrough()) {
            co_await context.limiter.heartbeat();
        }
    } catch (const RedisError&) {
        if (!context.limiter.letsCallsThrough()) {
            throw;
        }
    }
    co_await serveHealth(context, exchange);
}

struct OwnEndpoint {
    std::string_view method;
    std::string_view path;
    Task<> (*serve)(CallContext&, Exchange&);
};

constexpr std::array<OwnEndpoint, 6> ownEndpoints{{{"GET", "/v1/models", serveModels},
                                                   {"GET", "/headgate/v1/limits", serveLimits},
                                                   {"POST", "/headgate/v1/admit", serveAdmit},
                                                   {"POST", "/headgate/v1/settle", serveSettle},
                                                   {"GET", "/healthz", serveHealth},
                                                   {"GET", "/readyz", serveReadiness}}};

Task<> dispatch(CallContext& context, Exchange& exchange) {
    const std::string_view path = exchange.path();
    const std::string_view method = exchange.request().method;
    if (const Dialect* dialect = Dialect::at(path); dialect != nullptr && method == "POST") {
        return serveCall(context, exchange, *dialect);
    }
    for (const OwnEndpoint& endpoint : ownEndpoints) {
        if (endpoint.method == method && endpoint.path == path) {
            return endpoint.serve(context, exchange);
        }
    }
    throw ApiError(
        404, "unknown_url",
        "This gateway serves POST /v1/chat/completions, /v1/embeddings, /v1/responses and /v1/messages, and "
        "GET /v1/models; the base URL ends in /v1 for OpenAI's SDKs, and before it for Anthropic's.");
}

Task<> handle(CallContext& context, Exchange& exchange) {
    std::optional<Response> response;
    try {
        co_await dispatch(context, exchange);
        co_return;
    } catch (const NetError&) {
        throw;
    } catch (const ApiError& error) {
        response = error.response(vendorOf(exchange));
    } catch (const BadInput& error) {
        response = ApiError(400, "invalid_request", "{}", error.what()).response(vendorOf(exchange));
    } catch (const Error&) {
        // The cause names addresses that are not every caller's business, and is in the log.
        response = ApiError(503, "limiter_unavailable",
                            "The gateway cannot use its Redis, so it cannot check limits; try again shortly.")
                       .response(vendorOf(exchange));
    }
    co_await exchange.respond(*response);
}

Response responseToBadHttp(const Exchange& exchange, const BadHttp& error) {
    return ApiError(error.status, error.status == 503 ? "gateway_full" : "bad_request",
                    "The request was refused: {}.", error.what())
        .response(vendorOf(exchange));
}

LimiterOptions limiterOptionsOf(const GatewayOptions& options, bool isFirstThread) {
    LimiterOptions limiter{
        .redisTimeout = options.redisTimeout, .onOutage = options.onOutage, .keepsHouse = isFirstThread};
    for (const auto& entry : options.relays) {
        limiter.relays.push_back(entry.first);
    }
    return limiter;
}

} // namespace

struct Gateway::Worker {
    Worker(const GatewayOptions& options, const std::string& writer, Gateway& gateway)
        : limiter(loop.executor(), options.workspace, writer,
                  limiterOptionsOf(options, gateway.workers_.empty())),
          context{limiter,
                  *gateway.estimator_,
                  *gateway.pageCounter_,
                  {options.relays.begin(), options.relays.end()},
                  options.relayTimeout,
                  options.firstBackoff,
                  options.consoleKey.empty() ? "" : hashOfSecret(options.consoleKey),
                  Metrics::Recorder(gateway.metrics_.get())},
          server(
              loop.executor(), [this](Exchange& exchange) { return handle(context, exchange); },
              options.callerTimeouts, options.capacity.shareOf(options.threads), responseToBadHttp),
          grace(options.grace) {
        limiter.onNewRules = [this](const Rules& rules) {
            for (auto watch = context.onNewRules.begin();
                 !rules.blocks.empty() && watch != context.onNewRules.end(); ++watch) {
                (*watch)(rules);
            }
        };
    }

    ~Worker() { loop.wait(stop()); }
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    Task<std::size_t> stop() {
        if (std::exchange(hasStopped, true)) {
            co_return 0;
        }
        const Stopwatch stopping;
        co_await server.stop(grace);
        co_return co_await limiter.stop(grace - stopping.elapsed());
    }

    Task<> countWaiting(std::int64_t& sum) {
        sum += limiter.waitingRoom().size();
        co_return;
    }

    EventLoop loop;
    Limiter limiter;
    CallContext context;
    HttpServer server;
    Duration grace;
    bool hasStopped = false;
};

struct Gateway::MetricsServer {
    MetricsServer(const Executor& executor, const Endpoint& endpoint, HttpServer::Handler handler)
        : listener(executor, endpoint), server(executor, std::move(handler)) {}

    Listener listener;
    HttpServer server;
};

Task<> Gateway::serveMetrics(Exchange& exchange) {
    Response response{.status = 404, .body = "The metrics are at /metrics.\n"};
    if (exchange.path() == "/metrics") {
        std::int64_t waiting = 0;
        for (const auto& worker : workers_) {
            co_await runOn(worker->loop.executor(), worker->countWaiting(waiting));
        }
        response = {.body = metrics_->text(waiting)};
    }
    response.headers.add("content-type", "text/plain; version=0.0.4; charset=utf-8");
    co_await exchange.respond(response);
}

Endpoint Gateway::metricsEndpoint() const {
    return metricsServer_->listener.endpoint();
}

Gateway::Gateway(const GatewayOptions& options)
    : metrics_(options.metrics ? std::make_unique<Metrics>() : nullptr),
      estimator_(std::make_unique<Estimator>()), pageCounter_(std::make_unique<PageCounter>()) {
    const std::string id = Limiter::newGatewayId();
    std::vector<HttpServer*> servers;
    for (std::size_t thread = 0; thread < options.threads; ++thread) {
        workers_.push_back(std::make_unique<Worker>(options, fmt::format("{}.{}", id, thread), *this));
        servers.push_back(&workers_.back()->server);
    }
    const EventLoop& first = workers_.at(0)->loop;
    listener_ = std::make_unique<Listener>(first.executor(), options.listen);
    if (options.metrics) {
        metricsServer_ =
            std::make_unique<MetricsServer>(first.executor(), *options.metrics,
                                            [this](Exchange& exchange) { return serveMetrics(exchange); });
    }
    for (const auto& worker : workers_) {
        worker->loop.wait(worker->limiter.start());
    }
    accepting_ = std::make_unique<TaskGroup>(first.executor());
    first.post([this, servers] {
        accepting_->spawn(HttpServer::acceptAll(*listener_, servers));
        if (metricsServer_) {
            accepting_->spawn(HttpServer::acceptAll(metricsServer_->listener, {&metricsServer_->server}));
        }
    });
}

Task<> Gateway::stopListening() {
    listener_->close();
    if (metricsServer_) {
        metricsServer_->listener.close();
    }
    co_await accepting_->join();
    if (metricsServer_) {
        co_await metricsServer_->server.stop(0s);
    }
}

Gateway::~Gateway() {
    stop();
}

std::size_t Gateway::stop() {
    if (workers_.empty()) {
        return 0;
    }
    workers_.front()->loop.wait(stopListening());
    metricsServer_.reset();
    accepting_.reset();
    listener_.reset();

    // Side by side, so that the grace is not multiplied by the threads.
    std::atomic<std::size_t> dropped = 0;
    std::vector<std::jthread> stopping;
    for (const auto& worker : workers_) {
        stopping.emplace_back([&] { dropped += worker->loop.wait(worker->stop()); });
    }
    stopping.clear();
    workers_.clear();
    return dropped;
}

} // namespace headgate
