#include "core/gateway/gateway.h"

#include "core/gateway/call.h"
#include "core/gateway/http_server.h"
#include "core/net/event_loop.h"
#include "core/relay/json.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>

namespace headgate {
namespace {

Task<Response> listModels(CallContext& context, const Exchange& exchange) {
    const RulesPtr rules = co_await context.limiter.workspace().loadRules();
    const Credential credential = co_await context.authenticate(exchange);
    if (credential.key.expiresAt.value_or(Instant::max()) <= context.limiter.workspace().now()) {
        throw ApiError::expiredKey();
    }
    const Policy& policy = *rules->policy;
    const Plan* plan =
        policy.plans.find(identifyCaller(policy, credential, exchange.request().headers, "").plan);
    const auto allowed = [&](const std::string& model) { return plan == nullptr || plan->allows(model); };

    std::vector<std::string> entries;
    const auto addIf = [&](bool usable, std::string_view name) {
        if (usable) {
            entries.push_back(fmt::format(R"({{"id":{},"object":"model","created":0,"owned_by":"headgate"}})",
                                          jsonString(name)));
        }
    };
    for (const auto& entry : policy.models) {
        addIf(allowed(entry.first), entry.first);
    }
    for (const auto& [name, tier] : policy.tiers) {
        addIf(std::ranges::any_of(tier, allowed), name);
    }
    addIf(!policy.routes.empty(), autoModel);
    co_return jsonResponse(200, fmt::format(R"({{"object":"list","data":[{}]}})", joined(entries, ",")));
}

Task<> dispatch(CallContext& context, Exchange& exchange) {
    const std::string_view path = exchange.path();
    const std::string_view method = exchange.request().method;
    if (method == "POST" && path == "/v1/chat/completions") {
        Call call(context, exchange);
        co_await call.run();
        co_return;
    }
    Response response = jsonResponse(200, R"({"status":"ok"})");
    if (method == "GET" && path == "/v1/models") {
        response = co_await listModels(context, exchange);
    } else if (method == "GET" && path == "/readyz") {
        co_await context.limiter.heartbeat();
    } else if (method != "GET" || path != "/healthz") {
        throw ApiError(
            404, "unknown_url",
            "This gateway serves POST /v1/chat/completions and GET /v1/models; check that the base URL "
            "ends in /v1.");
    }
    co_await exchange.respond(response);
}

Task<> handle(CallContext& context, Exchange& exchange) {
    Response response;
    try {
        co_await dispatch(context, exchange);
        co_return;
    } catch (const NetError&) {
        throw;
    } catch (const ApiError& error) {
        response = error.response();
    } catch (const BadInput& error) {
        response = ApiError(400, "invalid_request", "{}", error.what()).response();
    } catch (const Error& error) {
        // The cause names addresses that are not every caller's business, and is in the log.
        spdlog::debug("{}", error.what());
        response = ApiError(503, "limiter_unavailable",
                            "The gateway cannot use its Redis, so it cannot check limits; try again shortly.")
                       .response();
    }
    co_await exchange.respond(response);
}

Task<> stopDealing(Listener& listener, TaskGroup& dealing) {
    listener.close();
    co_await dealing.join();
}

} // namespace

struct Gateway::Worker {
    Worker(const GatewayOptions& options, const std::string& writer)
        : limiter(loop.executor(), options.workspace, writer),
          context{limiter,
                  {options.relays.begin(), options.relays.end()},
                  options.relayTimeout,
                  options.consoleKey.empty() ? "" : hashOfSecret(options.consoleKey)},
          server(loop.executor(), [this](Exchange& exchange) { return handle(context, exchange); }),
          grace(options.grace) {}

    ~Worker() { loop.wait(stop()); }
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    Task<> stop() {
        co_await server.stop(grace);
        co_await limiter.stop();
    }

    EventLoop loop;
    Limiter limiter;
    CallContext context;
    HttpServer server;
    Duration grace;
};

Gateway::Gateway(const GatewayOptions& options) {
    const std::string id = Limiter::newGatewayId();
    std::vector<HttpServer*> servers;
    for (std::size_t thread = 0; thread < options.threads; ++thread) {
        workers_.push_back(std::make_unique<Worker>(options, fmt::format("{}.{}", id, thread)));
        servers.push_back(&workers_.back()->server);
    }
    const EventLoop& first = workers_.at(0)->loop;
    listener_ = std::make_unique<Listener>(first.executor(), options.listen);
    for (const auto& worker : workers_) {
        worker->loop.wait(worker->limiter.start());
    }
    dealing_ = std::make_unique<TaskGroup>(first.executor());
    first.post([this, servers] { dealing_->spawn(HttpServer::deal(*listener_, servers)); });
}

Gateway::~Gateway() {
    workers_.front()->loop.wait(stopDealing(*listener_, *dealing_));
    dealing_.reset();
    listener_.reset();
    // Side by side, so that the grace is not multiplied by the threads.
    std::vector<std::jthread> stopping;
    for (auto& worker : workers_) {
        stopping.emplace_back([&worker] { worker.reset(); });
    }
}

} // namespace headgate
