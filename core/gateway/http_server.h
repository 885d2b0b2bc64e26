#pragma once

#include "core/http/exchange.h"
#include "core/net/sync.h"

#include <map>

namespace headgate {

/// Serves the connections of one loop.
class HttpServer {
public:
    using Handler = std::function<Task<>(Exchange&)>;

    HttpServer(const Executor& executor, Handler handler, CallerTimeouts timeouts = {},
               ServerCapacity capacity = {})
        : executor_(executor), handler_(std::move(handler)), timeouts_(timeouts),
          mostConnections_(capacity.connections), roomForBodies_(capacity.bodyBytes), progress_(executor),
          serving_(executor) {}

    /// Deals a listener's connections out to the servers in turn, until it is closed.
    static Task<> deal(Listener& listener, std::vector<HttpServer*> servers);

    /// Closes idle connections, gives the others `grace` to finish, and then cuts them.
    Task<> stop(Duration grace);

private:
    Task<> waitForConnections(Duration longest);
    Task<> adopt(Stream stream);
    Task<> serve(Stream stream);
    Task<> converse(Stream& stream, bool isWelcome);

    Executor executor_;
    Handler handler_;
    CallerTimeouts timeouts_;
    std::size_t mostConnections_;
    std::size_t roomForBodies_;
    std::size_t turnedAway_ = 0;               ///< Connections that are only being told so.
    std::map<Stream*, Exchange*> connections_; ///< The exchange is null between requests.
    bool stopping_ = false;
    Event progress_;
    TaskGroup serving_;
};

} // namespace headgate
