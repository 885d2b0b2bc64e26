#pragma once

#include "core/http/exchange.h"
#include "core/limiter/limiter.h"
#include "core/relay/upstream.h"

namespace headgate {

class Estimator;
class Metrics;
class PageCounter;

constexpr const char* usualListenAddress = "127.0.0.1:8787";

struct GatewayOptions {
    Endpoint listen{.host = "127.0.0.1"};
    WorkspaceAddress workspace;
    std::map<std::string, ApiTarget> relays;
    std::size_t threads = 1;
    /// How long the relay may stay silent.
    Duration relayTimeout = 10min;
    /// How long calls in flight may go on once the gateway is told to stop.
    Duration grace{};
    /// A key that only this gateway accepts, for the console or command that runs it.
    std::string consoleKey;
    /// Where to serve Prometheus's /metrics, if at all.
    std::optional<Endpoint> metrics;
    Duration firstBackoff = 500ms;
    CallerTimeouts callerTimeouts;
    ServerCapacity capacity; ///< Of all its threads together.
    Duration redisTimeout = LimiterOptions().redisTimeout;
    OnOutage onOutage = OnOutage::Refuse;
};

/// The gateway, on threads of its own. Each thread has its own connections to Redis and to the relays; they
/// share only what they learn of models and conversations.
class Gateway {
public:
    /// Returns once it is serving. Throws Error if the port or the workspace cannot be had.
    explicit Gateway(const GatewayOptions& options);

    ~Gateway();
    Gateway(const Gateway&) = delete;
    Gateway& operator=(const Gateway&) = delete;

    /// Blocks until every call has ended and been settled, or the grace is over. Returns how many bookings
    /// had to be dropped because Redis was away.
    std::size_t stop();

    /// What an SDK's base URL should be.
    BaseUrl url() const { return {listener_->endpoint(), "/v1"}; }

    /// Only if it was asked to serve metrics.
    Endpoint metricsEndpoint() const;

private:
    struct Worker;
    struct MetricsServer;

    Task<> serveMetrics(Exchange& exchange);
    Task<> stopListening();

    std::unique_ptr<Metrics> metrics_;
    std::unique_ptr<Estimator> estimator_;
    std::unique_ptr<PageCounter> pageCounter_;
    std::vector<std::unique_ptr<Worker>> workers_;
    std::unique_ptr<Listener> listener_;
    std::unique_ptr<MetricsServer> metricsServer_;
    std::unique_ptr<TaskGroup> accepting_;
};

} // namespace headgate
