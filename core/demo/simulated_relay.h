#pragma once

#include "core/http/server.h"
#include "core/net/event_loop.h"
#include "core/relay/api_request.h"
#include "core/relay/upstream.h"

#include <set>

namespace headgate {

/// How the simulated relay answers one call.
struct RelayAnswer {
    int status = 200;
    Usage usage; ///< Each token of output is one word, and one chunk of a stream.
    Duration firstToken{};
    Duration betweenTokens{};

    Headers headers;
    std::string_view errorCode; ///< Of a status other than 200, if it is to be an unusual one.
    bool reportsUsage = true;
    bool talksNonsense = false; ///< Its answer is a page of HTML, as from a broken proxy.
    /// Waits for SimulatedRelay::release after this many chunks, or before answering at all if it is 0.
    std::optional<TokenCount> pausesAfter;
    /// Drops the connection after this many chunks.
    std::optional<TokenCount> breaksAfter;

    /// An answer without delay that keeps to the request's cap, counting input as the gateway estimates it.
    static RelayAnswer of(const ApiRequest& request, TokenCount output);
};

/// An API in every dialect that calls no model and costs nothing. It has a thread of its own.
class SimulatedRelay {
public:
    /// Is called on the relay's thread.
    using Behaviour = std::function<RelayAnswer(const ApiRequest&, const HttpHead&)>;

    /// With an empty key, it takes any. Throws Error if the address cannot be had.
    SimulatedRelay(const Endpoint& listen, std::string key, Behaviour behaviour);
    ~SimulatedRelay();
    SimulatedRelay(const SimulatedRelay&) = delete;
    SimulatedRelay& operator=(const SimulatedRelay&) = delete;

    ApiTarget target() const { return {{listener_.endpoint(), "/v1"}, key_}; }

    /// Lets every paused answer go on, and no later one pause.
    void release();

private:
    Task<> handle(Exchange& exchange);
    Task<> answer(Exchange& exchange, const ApiRequest& request);
    Task<> stop();

    EventLoop loop_;
    std::string key_;
    Behaviour behaviour_;
    Listener listener_;
    HttpServer server_;
    TaskGroup accepting_;
    std::set<Event*> paused_;
    bool released_ = false;
};

} // namespace headgate
