#pragma once

#include "core/gateway/http_server.h"
#include "core/net/event_loop.h"
#include "core/relay/chat_request.h"
#include "core/relay/upstream.h"

#include <set>

namespace headgate {

/// How the simulated relay answers one call.
struct RelayAnswer {
    int status = 200;
    Usage usage; ///< Each token of output is one word, and one chunk of a stream.
    Duration firstToken{};
    Duration betweenTokens{};

    bool reportsUsage = true;
    /// Waits for SimulatedRelay::release after this many chunks, or before answering at all if it is 0.
    std::optional<TokenCount> pausesAfter;
    /// Drops the connection after this many chunks.
    std::optional<TokenCount> breaksAfter;

    /// An answer without delay that keeps to the request's cap, counting input as the gateway estimates it.
    static RelayAnswer of(const ChatRequest& request, TokenCount output);
};

/// An OpenAI-compatible API that calls no model and costs nothing. It has a thread of its own.
class SimulatedRelay {
public:
    /// Every reply's id starts with this.
    static constexpr std::string_view replyId = "chatcmpl-simulated";

    /// Is called on the relay's thread.
    using Behaviour = std::function<RelayAnswer(const ChatRequest&, const HttpHead&)>;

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
    Task<> answer(Exchange& exchange, const ChatRequest& request);
    Task<> stop();

    EventLoop loop_;
    std::string key_;
    Behaviour behaviour_;
    Listener listener_;
    HttpServer server_;
    TaskGroup dealing_;
    std::set<Alarm*> paused_;
    bool released_ = false;
};

} // namespace headgate
