#pragma once

#include "core/http/exchange.h"
#include "core/net/sync.h"

#include <map>

namespace headgate {

/// Serves the connections of one loop.
class HttpServer {
public:
    using Handler = std::function<Task<>(Exchange&)>;

    /// Words the answer to a request that breaks the protocol or a limit.
    using ErrorFormat = Response (*)(const Exchange&, const BadHttp&);

    HttpServer(const Executor& executor, Handler handler, CallerTimeouts timeouts = {},
               ServerCapacity capacity = {}, ErrorFormat errorFormat = plainError)
        : executor_(executor), handler_(std::move(handler)), errorFormat_(errorFormat), timeouts_(timeouts),
          mostConnections_(capacity.connections), roomForBodies_(capacity.bodyBytes), progress_(executor),
          serving_(executor) {}

    /// Accepts connections and gives them to the servers in turn, until the listener is closed.
    static Task<> acceptAll(Listener& listener, std::vector<HttpServer*> servers);

    /// Closes idle connections, gives the others `grace` to finish, and then cuts them.
    Task<> stop(Duration grace);

private:
    static Response plainError(const Exchange& exchange, const BadHttp& error);

    Task<> waitForConnections(Duration longest);
    Task<> adopt(Stream stream);
    Task<> serve(Stream stream);
    Task<> serveRequests(Stream& stream, bool isWelcome);

    Executor executor_;
    Handler handler_;
    ErrorFormat errorFormat_;
    CallerTimeouts timeouts_;
    std::size_t mostConnections_;
    std::size_t roomForBodies_;
    std::size_t turnedAway_ = 0;               ///< Connections that are open only to be refused.
    std::map<Stream*, Exchange*> connections_; ///< The exchange is null between requests.
    bool stopping_ = false;
    Event progress_;
    TaskGroup serving_;
};

} // namespace headgate
