#pragma once

#include "core/limiter/workspace.h"
#include "core/relay/upstream.h"

namespace headgate {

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
};

/// The OpenAI-compatible gateway, on threads of its own. Each thread has its own connections to Redis and
/// to the relays, and shares nothing with the others.
class Gateway {
public:
    /// Returns once it is serving. Throws Error if the port or the workspace cannot be had.
    explicit Gateway(const GatewayOptions& options);

    /// Blocks until every call has ended and been settled.
    ~Gateway();
    Gateway(const Gateway&) = delete;
    Gateway& operator=(const Gateway&) = delete;

    /// What an SDK's base URL should be.
    BaseUrl url() const { return {listener_->endpoint(), "/v1"}; }

private:
    struct Worker;

    std::vector<std::unique_ptr<Worker>> workers_;
    std::unique_ptr<Listener> listener_;
    std::unique_ptr<TaskGroup> dealing_;
};

} // namespace headgate
