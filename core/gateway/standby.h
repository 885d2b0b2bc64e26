#pragma once

#include "core/http/server.h"
#include "core/net/event_loop.h"

namespace headgate {

/// Answers at a gateway's address until the gateway can start: /healthz with 200, and all else with 503.
class Standby {
public:
    /// Throws Error if the address cannot be had.
    Standby(const Endpoint& listen, std::string reason);
    ~Standby();
    Standby(const Standby&) = delete;
    Standby& operator=(const Standby&) = delete;

    const Endpoint& endpoint() const { return listener_.endpoint(); }
    void setReason(std::string reason);

private:
    Task<> answer(Exchange& exchange);
    Task<> stop();

    EventLoop loop_;
    std::string reason_; ///< Only the loop touches it.
    Listener listener_;
    HttpServer server_;
    TaskGroup accepting_;
};

} // namespace headgate
